"""Bytes to text, however an editor saved them."""

from __future__ import annotations

import codecs
import gzip
import io
import os
import re
import stat
import zlib
from contextlib import suppress
from pathlib import Path
from typing import IO

from heedful.files.errors import HeedfulError

MEGABYTE = 1 << 20

# UTF-32 comes first, because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_DECLARED = re.compile(rb"""\A(?:.*\n)?[ \t]*(?:#|//|/\*|<\?xml).*?coding[:=][ \t"']*([-\w.]+)""")
_NOT_ASCII = re.compile("[^\x00-\x7f]")
# Not beside a Latin letter, where it is more likely an accented one misread.
_EAST_ASIAN = re.compile("(?<![a-zA-Z])[\u3000-\u30ff\u4e00-\u9fff]+(?![a-zA-Z])")
_LINE_END = re.compile(r"\r(?<!\r\r)\r*+\n")  # only from a run's start, so in linear time
_CONTROLS = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")


def read_bytes(path: str | Path, limit: int) -> bytes:
    """A regular file's content, gunzipped if need be. More than `limit` bytes is an error."""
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


def decode(content: bytes, lone_return: str = "\n") -> str:
    """Text whose lines end in a line feed. Binary content is an error.

    In a file that has line feeds, a carriage return on its own becomes `lone_return`.
    """
    text = _as_text(content).rstrip("\x00\x1a")  # padding, and DOS's end-of-file mark
    sample = text[:8192]
    # A stray control character inside a string literal does not make a file binary.
    if len(_CONTROLS.findall(sample)) > len(sample) / 50 or (content[:1] == b"\0" and not text):
        raise HeedfulError("a binary file, not text")
    if "\r" not in text:
        return text
    return _LINE_END.sub("\n", text).replace("\r", lone_return if "\n" in text else "\n")


def _as_text(content: bytes) -> str:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return content.decode(encoding, errors="replace")
    # Without a mark, UTF-16 shows as zeros in every other byte.
    even, odd = content[::2], content[1::2]
    for low, high, encoding in ((even, odd, "utf-16-le"), (odd, even, "utf-16-be")):
        if high.count(0) > max(1, len(high) / 20, 8 * low.count(0)):
            return content.decode(encoding, errors="replace")
    with suppress(UnicodeError):
        return content.decode()
    if declared := _DECLARED.match(content[:512]):
        with suppress(UnicodeError, LookupError):
            # Some codecs can give half of a surrogate pair, which nothing can write.
            return content.decode(declared[1].decode()).encode().decode()
    return _best_guess(content)


def _best_guess(content: bytes) -> str:
    text = content.decode(errors="replace")
    if 2 * text.count("\ufffd") <= len(_NOT_ASCII.findall(text)):
        return text  # UTF-8, but for a few stray bytes
    # In these, a character's second byte can be a backslash, which would swallow a line or a quote.
    for encoding in ("cp932", "gbk"):
        with suppress(UnicodeError):
            text = content.decode(encoding)
            if 2 * sum(map(len, _EAST_ASIAN.findall(text))) > len(_NOT_ASCII.findall(text)):
                return text
    return content.decode("cp1252", errors="replace")
