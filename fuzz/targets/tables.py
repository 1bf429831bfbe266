"""Decoding, gzip, tables, JSON lines and numbers, as labelled, plain and parallel text."""

from __future__ import annotations

import gzip
from contextlib import suppress

from fuzz.saving import saved
from heedful.files.errors import HeedfulError
from heedful.files.numbers import values_in
from heedful.text.corpus import TextOptions, read_examples, read_parallel, read_texts

_TABLE = 'text,label\n"a fine, dry day",1.0\n"say ""no""\nto rain",0\ncafé au lait,1\n'
_SEEDS = (
    ("a.csv", _TABLE.encode()),
    ("a.csv", _TABLE.replace("\n", "\r\n").encode("utf-16")),
    ("a.csv", b"sep=;\nMy notes\n\nid;note;class\n1;so far so good;1,5\n2;not at all;1,5\n"),
    ("a.csv.gz", gzip.compress(_TABLE.encode("cp1252"), mtime=0)),
    ("a.tsv", "1 234,5\t晴れの日です\n-2e3\t雨の日です\n".encode("cp932")),
    ("a.txt", b"# coding: latin-1\n__label__up a fine day\n__label__down a caf\xe9 shut\n"),
    ("a.jsonl", b'{"text": "a \\u00e9 day", "label": 1}\n{"text": "rain", "label": [null]}\n'),
    ("a.json", b'[{"review": "a fine day", "class": "up", "more": {"n": 1.5}}]'),
)


def seeds() -> list[bytes]:
    return [bytes([number]) + content for number, (_, content) in enumerate(_SEEDS)]


def read(data: bytes) -> object:
    """The first byte chooses the file's ending."""
    name, _ = _SEEDS[sum(data[:1]) % len(_SEEDS)]
    with saved({name: data[1:], "other.txt": b"one\ntwo\n"}) as folder:
        path = str(folder / name)
        with suppress(HeedfulError):
            read_parallel([path, str(folder / "other.txt")], TextOptions())
        with suppress(HeedfulError):
            read_texts(path)
        lines, _ = read_examples([path], TextOptions())
    values_in([line.label or "" for line in lines], ";")
    return [f"{line.text}{line.label}".encode() for line in lines]  # as a tokenizer needs them
