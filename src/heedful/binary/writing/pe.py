"""Adds to PE's COFF symbol table, which is where MinGW and Go keep their symbols."""

from __future__ import annotations

import struct
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from heedful.binary.formats.guesses import note_on
from heedful.binary.formats.magic import PE_PROCESSORS
from heedful.binary.formats.symbols import Symbol
from heedful.binary.writing.common import Layout, NamedCopy, append

_SECTION = struct.Struct("<8xIIII16x")
_SYMBOL = struct.Struct("<IIIhHBB")
_FUNCTION, _EXTERNAL = 0x20, 2
_LOCALS_STRIPPED = 0x8
_CERTIFICATES = 4
_UNSIGNED = "its Authenticode signature would not hold for the copy, and is left out"


class FileHeader(NamedTuple):
    machine: int
    sections: int
    time: int
    symbols_at: int
    symbols: int
    optional_size: int
    flags: int


_HEADER = struct.Struct("<4xHHIIIHH")


def layouts(content: bytes) -> dict[str, Layout]:
    at, header = _header(content)
    optional, processor = at + _HEADER.size, PE_PROCESSORS[header.machine]
    (base,) = struct.unpack_from("<28xI" if processor == "x86" else "<24xQ", content, optional)
    table = content[optional + header.optional_size :][: _SECTION.size * header.sections]
    parts = [
        (base + address, content[offset : offset + min(stored, size or stored)])
        for size, address, stored, offset in _SECTION.iter_unpack(table)
    ]
    return {f"pe-{processor}": Layout(base, parts)}


def with_symbols(content: bytes, symbols: Iterable[Symbol], stamp: str) -> NamedCopy:
    at, header = _header(content)
    ((language, layout),) = layouts(content).items()
    table, strings = _tables(content, header)
    present, new = set(_functions(table)), []
    for symbol in symbols:
        if (index := layout.index_of(symbol.address)) is not None:
            place = symbol.address - layout.parts[index][0], index + 1
            if place not in present:  # debuggers take cdecl's underscore off again
                offset = append(strings, "_" * (language == "pe-x86") + symbol.name)
                table += _SYMBOL.pack(0, offset, *place, _FUNCTION, _EXTERNAL, 0)
                new.append(symbol)
    append(strings, note_on(new))
    append(strings, stamp)
    strings[:4] = len(strings).to_bytes(4, "little")

    result, optional = bytearray(content), at + _HEADER.size
    was_signed = _unsign(result, optional + (92 if language == "pe-x86" else 108))
    result += bytes(-len(result) % 8)
    header = header._replace(
        symbols_at=len(result),
        symbols=len(table) // _SYMBOL.size,
        flags=header.flags & ~_LOCALS_STRIPPED,
    )
    result[at + 4 : optional] = _HEADER.pack(*header)[4:]
    result += table + strings
    _update_checksum(result, optional + 64)
    return NamedCopy(bytes(result), _UNSIGNED if was_signed else None)


def _header(content: bytes) -> tuple[int, FileHeader]:
    at = int.from_bytes(content[60:64], "little")
    return at, FileHeader(*_HEADER.unpack_from(content, at))


def _tables(content: bytes, header: FileHeader) -> tuple[bytearray, bytearray]:
    """The symbols and their strings. Those also hold the long names of sections."""
    end = header.symbols_at + _SYMBOL.size * header.symbols
    if not header.symbols_at or end + 4 > len(content):  # some strippers leave the pointer
        return bytearray(), bytearray(4)
    size = int.from_bytes(content[end : end + 4], "little")
    return bytearray(content[header.symbols_at : end]), bytearray(4) + content[end + 4 : end + size]


def _functions(table: bytearray) -> Iterable[tuple[int, int]]:
    """The offset and the section of each."""
    records = _SYMBOL.iter_unpack(bytes(table))
    for _, _, offset, section, kind, _, auxiliaries in records:
        if kind:
            yield offset, section
        for _ in range(auxiliaries):
            next(records, None)


def _unsign(content: bytearray, directories: int) -> bool:
    entry = directories + 4 + 8 * _CERTIFICATES
    if struct.unpack_from("<I", content, directories)[0] <= _CERTIFICATES:
        return False
    offset, size = struct.unpack_from("<II", content, entry)
    content[entry : entry + 8] = bytes(8)
    if size and offset > entry and offset + size == len(content):
        del content[offset:]
    return bool(size)


def _update_checksum(content: bytearray, at: int) -> None:
    """Windows checks that of a driver. Most other files have none."""
    if any(content[at : at + 4]):
        content[at : at + 4] = bytes(4)
        total = int(np.frombuffer(content + bytes(len(content) % 2), "<u2").sum(dtype="u8"))
        struct.pack_into("<I", content, at, (total % 0xFFFF or 0xFFFF) + len(content))
