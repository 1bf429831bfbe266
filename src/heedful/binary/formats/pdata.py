"""Function ranges from `.pdata`, the unwind tables of 64-bit Windows."""

from __future__ import annotations

import struct
from typing import NamedTuple

from heedful.binary.formats import funclets
from heedful.binary.formats.image import Image

_HAS_HANDLER, _CHAINED = 0x3, 0x4
_PACKED_FRAGMENT = 2
_END, _END_OF_CHAINED = 0xE4, 0xE5
_CODE_SIZES = {**dict.fromkeys(range(0xC0, 0xE0), 2), 0xE0: 4, 0xE2: 2, 0xE7: 3}


class _UnwindEntry(NamedTuple):
    start: int
    end: int
    is_chained: bool = False  # it goes on with the frame of a function that starts elsewhere
    has_frame: bool = False
    handler: int = 0  # where the address of its exception handler lies, before the handler's data


def read(image: Image, table: bytes) -> None:
    layout, entry_of = ("<III", _x64) if image.processor == "x86-64" else ("<II", _arm64)
    rows = struct.iter_unpack(layout, table[: len(table) - len(table) % struct.calcsize(layout)])
    entries = [entry_of(image, row) for row in rows if image.is_code(image.base + row[0])]
    for start, end, is_chained, has_frame, _ in entries:
        if start < end:
            (image.interior if is_chained else image.unwind)[start] = end
        if has_frame:
            image.framed.add(start)
    funclets.move_to_interior(image, (entry.handler + 4 for entry in entries if entry.handler))


def _x64(image: Image, row: tuple[int, ...]) -> _UnwindEntry:
    start, end, at = (image.base + field for field in row)
    flags, prologue, codes = image.read(at, 3).ljust(3, b"\0")
    if row[2] & 1 or flags >> 3 & _CHAINED:  # an odd address is that of another entry
        return _UnwindEntry(start, end, is_chained=True)
    handler = at + 4 + 2 * (codes + codes % 2) if flags >> 3 & _HAS_HANDLER else 0
    return _UnwindEntry(start, end, False, codes > 0 and not prologue, handler)


def _arm64(image: Image, row: tuple[int, ...]) -> _UnwindEntry:
    start, packed = image.base + row[0], row[1]
    if packed & 3:
        return _UnwindEntry(
            start, start + 4 * (packed >> 2 & 0x7FF), packed & 3 == _PACKED_FRAGMENT
        )
    at = image.base + packed
    header, extension = struct.unpack("<II", image.read(at, 8).ljust(8, b"\0"))
    epilogues, words = header >> 22 & 0x1F, header >> 27
    if not header >> 22:
        epilogues, words, at = extension & 0xFFFF, extension >> 16 & 0xFF, at + 4
    at += 4 if header >> 21 & 1 else 4 + 4 * epilogues
    codes, index = image.read(at, 4 * words), 0
    while index < len(codes) and codes[index] not in (_END, _END_OF_CHAINED):
        index += _CODE_SIZES.get(codes[index], 1)
    is_chained = index < len(codes) and codes[index] == _END_OF_CHAINED
    handler = at + 4 * words if header >> 20 & 1 else 0
    return _UnwindEntry(start, start + 4 * (header & 0x3FFFF), is_chained, False, handler)
