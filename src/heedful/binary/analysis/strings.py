"""The text at an address: C's strings, wide ones, and Rust's and Go's, which have a length."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence

from heedful.binary.formats.image import RUST, Image

MAX_STRING = 200
_TEXT = rb"(?:[\t\n\r\x1b\x20-\x7e]|[\xc2-\xdf][\x80-\xbf]|[\xe1-\xec][\x80-\xbf]{2})"
_TERMINATED = re.compile(_TEXT + rb"{1,4096}\0")
_RUN = re.compile(_TEXT + rb"{1,%d}" % (4 * MAX_STRING))
# Beyond Latin, Greek and Cyrillic, any table of numbers would read as text.
_WIDE = re.compile(
    rb"(?:[\t\n\r\x20-\x7e\xc0-\xff]\0|[\x00-\x7f][\x01\x04]|[\x91-\xce]\x03){1,2048}\0\0"
)
_WORD = re.compile(r"[^\W\d_]{3}")
# The bytes of a number may be printable by chance, but seldom so.
_NO_NUMBER = re.compile(r"[A-Za-z]{3}|%[-.\d]*[cdlsux]|\d\.\d|[ -~]{5}")
_SHORTEST_IN_CODE, _LONGEST_COUNTED = 6, 4096


class Strings:
    def __init__(
        self, image: Image, boundaries: Iterable[int] | None = None, emptied: Iterable[int] = ()
    ) -> None:
        """Strings with a length run into each other, and need the addresses that are mentioned.

        Rust's empty slices take no room, and so have the address of whatever follows. The code
        mentions those in `emptied` with a length of zero.
        """
        self._image = image
        self._boundaries = None if boundaries is None else sorted(boundaries)
        pointers = image.pointers.items() if image.written_in == RUST else ()
        slices = [(target, self.length_after(slot)) for slot, target in pointers]
        self.may_be_empty = {*emptied, *(target for target, length in slices if not length)}
        self._measured = {target for target, length in slices if 0 < length <= _LONGEST_COUNTED}

    @property
    def have_lengths(self) -> bool:
        return self._boundaries is not None

    def length_after(self, slot: int) -> int:
        return int.from_bytes(self._image.read(slot + self._image.word, self._image.word), "little")

    def at(self, address: int, lengths: Sequence[int] = ()) -> str | None:
        """The start of a literal. `lengths` are the numbers near its mention."""
        if (region := self._image.region_of(address)) is None:
            return None
        if region.writable and address not in self._image.protected:
            # Unless it pools them, MSVC keeps its literals among the variables.
            has_literals = self._image.is_windows and not self.have_lengths
            initial = initial_text(self._image, address) if has_literals else ""
            return initial[:MAX_STRING] if is_no_number(initial) else None
        data, offset = region.data, address - region.start
        if self._boundaries is not None:
            text = self._counted(address, data, offset, lengths, self._boundaries)
        else:
            text = _terminated(self._image, data, offset)[0]
        if text and self._image.is_code(address):  # where a Windows driver keeps them
            is_text = len(text) >= _SHORTEST_IN_CODE and text.isascii() and not text.isupper()
            return text[:MAX_STRING] if is_text and self._image.is_windows else None
        return text[:MAX_STRING] if text else None

    def _counted(
        self, address: int, data: bytes, offset: int, lengths: Sequence[int], boundaries: list[int]
    ) -> str | None:
        following = bisect_right(boundaries, address)
        stops = [stop - address for stop in boundaries[following : following + 8]]
        if self._image.written_in == RUST and (template := _template(data, offset)):
            return template
        if not (run := _RUN.match(data, offset)):
            return None
        size = len(run[0])
        fitting = [length for length in lengths if 0 < length <= size]
        # Newer Rust shifts the length of a message without placeholders, and sets its lowest bit.
        is_rust = self._image.written_in == RUST
        shifted = [n >> 1 for n in lengths if is_rust and n % 2 and 4 <= n >> 1 <= size]
        # A number that ends it where the next one begins is surely its length.
        sure = (length for length in fitting + shifted if length == size or length in stops)
        limit = min([size, *stops[:1]])
        if (length := next(sure, None)) is None:
            is_ended = data[offset + size : offset + size + 1] == b"\0"
            is_c = is_ended and limit == size and not data[offset - 1]  # which is linked with it
            if address in self.may_be_empty and (address in self._measured or not is_c):
                return None
            if is_c:
                length = size
            elif (length := next((n for n in fitting if 1 < n < limit), limit)) < 4:
                return None
        return run[0][:length].decode(errors="ignore")


def initial_text(image: Image, address: int) -> str:
    """What a variable starts with, if that can be read as text. It may yet be a number."""
    if (region := image.region_of(address)) is None or address in image.imports:
        return ""
    text, size = _terminated(image, region.data, address - region.start)
    covered = range(address - image.word + 1, address + size)
    return text if len(text) > 1 and image.pointers.keys().isdisjoint(covered) else ""


def is_no_number(text: str) -> bool:
    return bool(_NO_NUMBER.search(text)) and len(set(text)) > 1


def _terminated(image: Image, data: bytes, offset: int) -> tuple[str, int]:
    """A wide or a narrow string, and its size in bytes."""
    may_be_wide = not offset % 2 and data[offset + 1 : offset + 2] < b"\5"
    if may_be_wide and (match := _WIDE.match(data, offset)):
        text = match[0][:-2].decode("utf-16-le")
        # Except on Windows, linkers pack strings of one letter so that they look like a wide one.
        has_words = len(text) > 4 and _WORD.search(text) and len(set(text)) > 3
        if has_words or (image.is_windows and text.isascii()):
            return text, len(match[0])
    match = _TERMINATED.match(data, offset)
    return (match[0][:-1].decode(), len(match[0])) if match else ("", 0)


def _template(data: bytes, offset: int) -> str | None:
    """Newer Rust packs a format string as counted pieces and placeholders, ended by a zero."""
    pieces: list[str] = []
    while len(pieces) < 64 and (code := data[offset] if offset < len(data) else 0):
        if code >= 0xC0:  # its low bits tell which of flags, width, precision and position follow
            pieces.append("{}")
            offset += 1 + 4 * (code & 1) + 2 * (code & 14).bit_count()
        elif code < 0x80 and (run := _RUN.fullmatch(data, offset + 1, offset + 1 + code)):
            pieces.append(run[0].decode())
            offset = run.end()
        else:
            return None
    return "".join(pieces) if "{}" in pieces and set(pieces) != {"{}"} and not code else None
