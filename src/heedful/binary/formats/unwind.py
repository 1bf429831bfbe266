"""Function ranges from `.eh_frame`, the unwind tables that survive stripping."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

# DWARF's pointer encodings: the low half of the byte is the format, the high half the base.
_FORMATS = {2: "<H", 3: "<I", 4: "<Q", 10: "<h", 11: "<i", 12: "<q"}
_RELATIVE = 0x10
# How the tables begin, after the first record's length.
FIRST_RECORD = b"\0\0\0\0\x01zR\0"
_DEFINE_FRAME = (b"\x0c", b"\x0e")  # DW_CFA_def_cfa and DW_CFA_def_cfa_offset


class Range(NamedTuple):
    start: int
    end: int
    has_frame: bool  # before its first instruction, as only a part of another function can


def frames_address(header: bytes, address: int, word: int) -> int | None:
    """Where the `.eh_frame_hdr` at `address` says that `.eh_frame` is."""
    with suppress(struct.error, KeyError, IndexError):
        return _pointer(header, 4, header[1], address, word)[0]
    return None


def function_ranges(frames: bytes, address: int, word: int) -> Iterator[Range]:
    """Each entry, up to the table's end or the first damage."""
    encodings: dict[int, int] = {}
    for_signals: set[int] = set()
    offset = 0
    with suppress(struct.error, KeyError, IndexError, ValueError):
        while (length := struct.unpack_from("<I", frames, offset)[0]) not in (0, 0xFFFFFFFF):
            (parent,) = struct.unpack_from("<I", frames, offset + 4)
            if parent == 0:
                encodings[offset] = _address_encoding(frames, offset + 8, word)
                if b"S" in frames[offset + 9 : frames.index(0, offset + 9)]:
                    for_signals.add(offset)
            else:
                encoding = encodings[common := offset + 4 - parent]
                start, after = _pointer(frames, offset + 8, encoding, address, word)
                size, after = _pointer(frames, after, encoding & 0xF, address, word)
                rules = frames[after + 1 : offset + 4 + length][frames[after] :]
                # Unwinders look a byte before a return address, even that of a signal's handler.
                is_early = common in for_signals and start % 2
                yield Range(start + is_early, start + size, rules[:1] in _DEFINE_FRAME)
            offset += 4 + length


def _address_encoding(frames: bytes, offset: int, word: int) -> int:
    """How the entries that share this common record write their addresses."""
    end = frames.index(0, offset + 1)
    augmentation, offset = frames[offset + 1 : end], end + 1
    for _ in range(4):  # two alignments, the return register, and the augmentation's length
        while frames[offset] & 0x80:
            offset += 1
        offset += 1
    for letter in augmentation[1:].decode():
        if letter == "R":
            return frames[offset]
        if letter == "P":
            offset = _pointer(frames, offset + 1, frames[offset], 0, word)[1]
        offset += letter == "L"
    return 0


def _pointer(data: bytes, offset: int, encoding: int, address: int, word: int) -> tuple[int, int]:
    """The value at `offset` of data loaded at `address`, and the offset after it."""
    layout = _FORMATS[encoding & 0xF] if encoding & 0xF else "<i" if word == 4 else "<q"
    (value,) = struct.unpack_from(layout, data, offset)
    base = address + offset if encoding & 0x70 == _RELATIVE else 0
    return (base + value) % (1 << 8 * word), offset + struct.calcsize(layout)
