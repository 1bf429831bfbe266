"""Change names in a file, and keep every other byte."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from heedful.files.decoding import encoding_of
from heedful.files.errors import HeedfulError
from heedful.source.reading.parsing import normalised

# How a mention is rewritten. The last three keep a property's or a module's name as it was.
FORMS = PLAIN, SHORTHAND, IMPORTED, EXPORTED = (
    "{new}",
    "{old}:{new}",
    "{old} as {new}",
    "{new} as {old}",
)

_LINE_END = re.compile(rb"\r(?<!\r\r)\r*+\n|[\r\n]")
_LONE_RETURN = re.compile(rb"\r(?![\r\n])")
_WORD = re.compile(r"[\w$]*")
_WORD_AND_REST = re.compile(r"([\w$]*)([^\w$]*)")


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class SavedText:
    """A file's text in UTF-8, with the line ends and the accents that it was saved with."""

    def __init__(self, content: bytes, encoding: str | None) -> None:
        self._text, self._encoding = _decoded(content, encoding or encoding_of(content))
        marked = self._text.startswith("\ufeff".encode())
        self._start = 3 * marked
        # For a grammar, at the same offsets.
        self.code = b" " * self._start + self._text[self._start :].rstrip(b"\x00\x1a")
        self.code = _LONE_RETURN.sub(b"\n", self.code)

    def places(self, offsets: Iterable[int]) -> Iterator[tuple[int, int]]:
        """The line and column that records give for each of these ascending offsets."""
        done, line, column = self._start, 1, 1
        for offset in offsets:
            for line_end in _LINE_END.finditer(self._text, done, offset):
                done, line, column = line_end.end(), line + 1, 1
            column += len(normalised(self._text[done:offset].decode()))
            done = offset
            yield line, column

    def edited(self, edits: Iterable[Edit]) -> bytes:
        pieces, done = [], 0
        for start, end, text in sorted(edits):
            pieces += [self._text[done:start], text.encode()]
            done = end
        return b"".join([*pieces, self._text[done:]]).decode().encode(self._encoding)


def _decoded(content: bytes, encoding: str) -> tuple[bytes, str]:
    """Python writes UTF-16 and UTF-32 in this machine's byte order, unless it is told another."""
    for codec in (encoding, f"{encoding}-be", f"{encoding}-le"):
        with suppress(UnicodeError, LookupError):
            if (text := content.decode(codec)).encode(codec) == content:
                return text.encode(), codec
    raise HeedfulError(f"cannot be written back as {encoding} without changes; save it as UTF-8")


def is_renamed(original: str, other: str, is_new: Callable[[str], bool]) -> bool:
    """Whether `other` is `original`, but for names that have been replaced by new ones."""
    at = 0
    for match in _WORD_AND_REST.finditer(original):
        (old, rest), piece = match.groups(), match[0]
        if not other.startswith(piece, at):
            starts = (at + len(form.partition("{new}")[0].format(old=old)) for form in FORMS)
            words = (word[0] for start in starts if (word := _WORD.match(other, start)))
            pieces = (
                form.format(old=old, new=new) + rest
                for form, new in zip(FORMS, words, strict=True)
                if new and is_new(new)
            )
            if not (piece := next((one for one in pieces if other.startswith(one, at)), "")):
                return False
        at += len(piece)
    return at == len(other)
