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
_SHORTEST_IN_CODE = 6


class Strings:
    def __init__(self, image: Image, boundaries: Iterable[int] | None = None) -> None:
        """Strings with a length run into each other, and need the addresses that are mentioned."""
        self._image = image
        self._boundaries = None if boundaries is None else sorted(boundaries)

    @property
    def have_lengths(self) -> bool:
        return self._boundaries is not None

    def at(self, address: int, lengths: Sequence[int] = ()) -> str | None:
        """The start of a read-only string. `lengths` are the numbers near its mention."""
        region = self._image.region_of(address)
        if region is None or (region.writable and address not in self._image.protected):
            return None
        data, offset = region.data, address - region.start
        if self._boundaries is not None:
            text = self._counted(address, data, offset, lengths, self._boundaries)
        else:
            text = self._wide(data, offset) if data[offset + 1 : offset + 2] < b"\5" else None
            if text is None and (match := _TERMINATED.match(data, offset)):
                text = match[0][:-1].decode()
        if text and self._image.is_code(address):  # where a Windows driver keeps them
            is_text = len(text) >= _SHORTEST_IN_CODE and text.isascii() and not text.isupper()
            return text[:MAX_STRING] if is_text and self._image.is_windows else None
        return text and text[:MAX_STRING]

    def _wide(self, data: bytes, offset: int) -> str | None:
        if offset % 2 or not (match := _WIDE.match(data, offset)):
            return None
        text = match[0][:-2].decode("utf-16-le")
        if self._image.is_windows and text.isascii():
            return text
        # Elsewhere, linkers pack strings of one letter so that they look like a wide one.
        return text if len(text) > 4 and _WORD.search(text) and len(set(text)) > 3 else None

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
        # A number that ends it where the next one begins is surely its length.
        sure = (length for length in fitting if length in stops or length == size)
        limit = min([size, *stops[:1]])
        if (length := next(sure, None)) is None:
            is_ended = data[offset + size : offset + size + 1] == b"\0"
            if is_ended and limit == size and not data[offset - 1]:
                length = size  # C's, which is linked with it
            elif (length := next((n for n in fitting if 1 < n < limit), limit)) < 4:
                return None
        return run[0][:length].decode(errors="ignore")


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
