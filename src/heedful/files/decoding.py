"""Bytes to text, however an editor saved them."""

from __future__ import annotations

import codecs
import gzip
import io
import os
import re
import stat
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO

from heedful.files.errors import HeedfulError

MEGABYTE = 1 << 20
# Each is told of every file that this process reads whole, so that no output replaces one.
READ_WATCHERS: list[Callable[[str | Path], None]] = []

# ASCII with "+" or "~{" in it passes for the first two, and cp1252 with few accents for the rest.
_NEVER_GUESSED = """utf-7 hz cp437 cp775 cp857 cp860 cp861 cp863 cp865 hp-roman8 iso8859-3 iso8859-4
    iso8859-10 iso8859-14 mac-iceland mac-latin2 mac-turkish"""
_LINE_END = re.compile(r"\r(?<!\r\r)\r*+\n")  # only from a run's start, so in linear time


def read_bytes(path: str | Path, limit: int) -> bytes:
    """A regular file's content, gunzipped if need be. More than `limit` bytes is an error."""
    for watch in tuple(READ_WATCHERS):
        watch(path)
    with _open_regular(path) as file:
        if os.fstat(file.fileno()).st_size > limit:
            raise _too_large(limit)
        return read_stream(file, limit)


def read_start(path: str | Path, size: int) -> bytes:
    with _open_regular(path) as file:
        return file.read(size)


def read_stream(stream: IO[bytes], limit: int) -> bytes:
    content = stream.read(limit + 1)
    if content.startswith(b"\x1f\x8b") and len(content) <= limit:
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(limit + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise HeedfulError(f"damaged gzip file ({error})") from error
    if len(content) > limit:
        raise _too_large(limit)
    return content


def _open_regular(path: str | Path) -> IO[bytes]:
    if not stat.S_ISREG(Path(path).stat().st_mode):
        raise HeedfulError("not a regular file", path)  # opening a pipe could block for ever
    return Path(path).open("rb")


def _too_large(limit: int) -> HeedfulError:
    return HeedfulError(f"larger than the limit of {limit // MEGABYTE} MB")


def codec_named(name: str) -> str:
    try:
        "".encode(name)  # unlike a look-up, this refuses codecs such as base64
    except (LookupError, ValueError):
        raise HeedfulError(f"there is no encoding called {name!r}") from None
    return codecs.lookup(name).name


def encoding_of(content: bytes) -> str:
    """The name of a codec that reads the content, and writes its byte-order mark again."""
    import chardet  # slow, and many runs decode nothing

    found = chardet.detect(
        content,
        max_bytes=len(content) or 1,  # a file's only accent may be in its last line
        encoding_era=~chardet.EncodingEra.MAINFRAME,  # EBCDIC would turn even ASCII into noise
        exclude_encodings=_NEVER_GUESSED.split(),
        prefer_superset=True,
        compat_names=False,
    )
    if found["encoding"] is None:
        raise HeedfulError("a binary file, not text; if it is text, give --encoding")
    return found["encoding"]


def decode(content: bytes, encoding: str | None = None, lone_return: str = "\n") -> str:
    """Text whose lines end in a line feed. Without an `encoding`, binary content is an error.

    In a file that has line feeds, a carriage return on its own becomes `lone_return`.
    """
    try:
        text = content.decode(encoding or encoding_of(content))
    except (UnicodeError, LookupError) as error:
        raise HeedfulError(f"cannot be read as text ({error}); check --encoding") from error
    text = text.lstrip("\ufeff").rstrip("\x00\x1a")  # padding, and DOS's end-of-file mark
    if "\r" not in text:
        return text
    return _LINE_END.sub("\n", text).replace("\r", lone_return if "\n" in text else "\n")
