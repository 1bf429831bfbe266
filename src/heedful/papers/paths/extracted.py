"""The authors' `.c2s` and `.c2v` files: a line is a name, then contexts as `left,path,right`."""

from __future__ import annotations

import codecs
import gzip
import re
import shutil
import tempfile
import zlib
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from heedful.files.decoding import MEGABYTE, read_start
from heedful.files.errors import HeedfulError, cause_of
from heedful.naming.features import MASK
from heedful.naming.words import Words
from heedful.papers.paths.extractor import BLANK
from heedful.source.reading.contexts import MAX_CONTEXTS, MAX_SUBTOKENS, Contexts, PathExample

MAX_LINE_BYTES, MAX_PATH_NODES = 64 * MEGABYTE, 32
_SHAPE = "a line is a name, then contexts written as left,path,right"
_LINE = re.compile(rb"\s*+[^\s,]++(?:\s++[^\s,]*+,[^\s,]*+,[^\s,]*+)++\s*+")
_WIDE = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class ExtractedFile:
    """Its examples are read when asked for, so that a file may be far larger than the memory."""

    def __init__(self, path: str, file: IO[bytes]) -> None:
        self.path, self._file = path, file
        self.starts, self.lines, self.sizes = array("Q"), array("L"), array("H")
        self.bad_lines: list[int] = []
        offset = file.seek(3 if file.read(3) == codecs.BOM_UTF8 else 0)
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), start=1):
            if len(line) == MAX_LINE_BYTES:
                raise HeedfulError(f"line {number} is over {MAX_LINE_BYTES // MEGABYTE} MB", path)
            fields = line.split()
            if len(fields) > 1 and _LINE.fullmatch(line):
                self.starts.append(offset)
                self.lines.append(number)
                self.sizes.append(min(len(fields) - 1, MAX_CONTEXTS))
            elif fields:
                self.bad_lines.append(number)
            offset += len(line)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, index: int) -> PathExample:
        self._file.seek(self.starts[index])
        return _example(self._file.readline())

    def complaint(self) -> str | None:
        if not self.bad_lines:
            return None if len(self) else f"has no examples: {_SHAPE}"
        more = f" and {len(self.bad_lines) - 1:,} more" * (len(self.bad_lines) > 1)
        return f"line {self.bad_lines[0]}{more} left out: {_SHAPE}"


@contextmanager
def open_extracted(path: str) -> Iterator[ExtractedFile]:
    try:
        file = _seekable(path)
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        raise HeedfulError(cause_of(error), path) from error
    with file:
        yield ExtractedFile(path, file)


def _seekable(path: str) -> IO[bytes]:
    """The file itself or, if it is gzipped or in UTF-16, a plain copy."""
    start = read_start(path, 2)
    if start != b"\x1f\x8b" and start not in _WIDE:
        return Path(path).open("rb")
    copy = tempfile.TemporaryFile()  # noqa: SIM115 (the caller closes it)
    if start in _WIDE:
        with Path(path).open(encoding="utf-16") as text:
            copy.writelines(line.encode() for line in text)
    else:
        with gzip.open(path) as packed:
            shutil.copyfileobj(packed, copy)
    copy.seek(0)
    return copy


def _example(line: bytes) -> PathExample:
    name, *fields = (field.decode(errors="replace") for field in line.split())
    kept = min(len(fields), MAX_CONTEXTS)
    tokens: dict[str, int] = {}
    labels = {"": 0}
    ends, paths = [], []
    for index in range(kept):
        left, _, rest = fields[index * len(fields) // kept].partition(",")
        path, _, right = rest.partition(",")
        ends.append((tokens.setdefault(left, len(tokens)), tokens.setdefault(right, len(tokens))))
        nodes = path.split("|")[:MAX_PATH_NODES]
        paths.append([labels.setdefault(node or BLANK, len(labels)) for node in nodes])
    longest = max(map(len, paths))
    contexts = Contexts(
        tuple(_subtokens(token)[:MAX_SUBTOKENS] for token in tokens),
        tuple(labels),
        np.array(ends, np.uint16),
        np.array([path + [0] * (longest - len(path)) for path in paths], np.uint16),
        np.zeros(kept, np.uint8),
    )
    return PathExample(contexts, _subtokens(name))


def _subtokens(token: str) -> Words:
    if token == "METHOD_NAME":
        return (MASK,)
    return tuple(filter(None, token.lower().split("|"))) or (BLANK,)
