"""Adds local symbols to Mach-O's table, at the end of `__LINKEDIT`, and signs the copy again."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from heedful.binary.formats.guesses import note_on
from heedful.binary.formats.magic import MACHO_PROCESSORS, UNIVERSAL
from heedful.binary.formats.symbols import Symbol
from heedful.binary.writing import signature
from heedful.binary.writing.common import Layout, NamedCopy, append
from heedful.files.errors import HeedfulError

_SEGMENTS, _SYMTAB, _DYSYMTAB, _SIGNATURE = (0x1, 0x19), 0x2, 0xB, 0x1D
_EXECUTABLE, _PAGE = 2, 0x4000
_STAB_OR_KIND, _IN_SECTION = 0xEE, 0x0E
_NO_INDEX, _SYMBOL_OF_RELOCATION = 0x40000000, 0xFFFFFF
_ZERO_FILLS = (0x1, 0xC, 0x12)
_SIGNED_AGAIN = (
    "its signature would not hold for the copy, which is signed ad hoc and has no entitlements"
)


class SegmentCommand(NamedTuple):
    at: int
    name: bytes
    address: int
    memory_size: int
    offset: int
    size: int
    sections: int


class Slice:
    """One processor's file. It is edited in place."""

    def __init__(self, content: bytes) -> None:
        self.content = bytearray(content)
        magic, machine, _, self.kind, count = struct.unpack_from("<5I", content)
        self.language = f"macho-{MACHO_PROCESSORS[machine]}"
        self.word, at = ("Q", 32) if magic & 1 else ("I", 28)
        self.segment = struct.Struct(f"<8x16s4{self.word}8xI4x")
        self.commands: dict[int, int] = {}
        self.segments: list[SegmentCommand] = []
        for _ in range(min(count, len(content) // 8)):
            kind, size = struct.unpack_from("<II", content, at)
            self.commands[kind] = at
            if kind in _SEGMENTS:
                name, *fields = self.segment.unpack_from(content, at)
                self.segments.append(SegmentCommand(at, name.rstrip(b"\0"), *fields))
            at += size

    def layout(self) -> Layout:
        """A part for each section, since symbols count those."""
        record = struct.Struct("<32xQQI12xI12x" if self.word == "Q" else "<32xIII12xI8x")
        parts = []
        for segment in self.segments:
            table = self._read(segment.at + self.segment.size, record.size * segment.sections)
            for address, size, offset, flags in record.iter_unpack(table):
                is_stored = flags & 0xFF not in _ZERO_FILLS and segment.name != b"__DWARF"
                parts.append((address, self._read(offset, size * is_stored)))
        return Layout(self._segment(b"__TEXT").address, parts)

    def add(self, symbols: Iterable[Symbol], stamp: str) -> None:
        record, layout = struct.Struct(f"<IBBH{self.word}"), self.layout()
        if not self.commands.keys() >= {_SYMTAB, _DYSYMTAB}:
            raise HeedfulError("not supported: it has no symbol table to add to")
        symtab, dysymtab = self.commands[_SYMTAB] + 8, self.commands[_DYSYMTAB] + 8
        # Where each table's offset and count are, and the size of an entry, in a linker's order.
        places = [(symtab, record.size), (dysymtab + 56, 8), (dysymtab + 48, 4), (symtab + 8, 1)]
        spans = [self._span(*place) for place in places]
        table, relocations, indirect, strings = (bytearray(self._read(*span)) for span in spans)

        entries = record.iter_unpack(bytes(table))
        present = {at for _, kind, _, _, at in entries if kind & _STAB_OR_KIND == _IN_SECTION}
        absent = [symbol for symbol in symbols if symbol.address not in present]
        new = [
            record.pack(append(strings, f"_{name}"), _IN_SECTION, index + 1, 0, address)
            for name, address, *_ in absent
            if (index := layout.index_of(address)) is not None
        ]
        append(strings, note_on(absent))
        append(strings, stamp)
        strings += bytes(-len(strings) % 8)

        # Local symbols come first, so all that counts the others moves up.
        first, count, defined, defined_count, undefined = self._numbers(dysymtab, 5)
        end = first + count
        table[end * record.size : end * record.size] = b"".join(new)
        defined, undefined = (one + len(new) * (one >= end) for one in (defined, undefined))
        counts = count + len(new), defined, defined_count, undefined
        struct.pack_into("<4I", self.content, dysymtab + 4, *counts)
        for at, (index,) in enumerate(struct.iter_unpack("<I", bytes(indirect))):
            struct.pack_into("<I", indirect, 4 * at, index + len(new) * (end <= index < _NO_INDEX))
        for at, (_, info) in enumerate(struct.iter_unpack("<II", bytes(relocations))):
            moves = info & _SYMBOL_OF_RELOCATION >= end
            struct.pack_into("<I", relocations, 8 * at + 4, info + len(new) * moves)

        identifier = self._cut(spans)
        for (at, size), data in zip(places, (table, relocations, indirect, strings), strict=True):
            if data:
                self.content += bytes(-len(self.content) % (8 if size > 4 else 4))
                struct.pack_into("<II", self.content, at, len(self.content), len(data) // size)
                self.content += data
        self._finish(identifier)

    def _cut(self, spans: list[tuple[int, int]]) -> bytes | None:
        """Removes the signature, and those tables that end the file. Gives its identifier."""
        identifier = None
        if at := self.commands.get(_SIGNATURE):
            spans = [*spans, span := self._span(at + 8, 1)]
            identifier = signature.identifier_of(self._read(*span))
        start = self._segment(b"__LINKEDIT").offset
        for offset, size in sorted(spans, reverse=True):
            if size and offset >= start and self._is_padding(offset + size):
                del self.content[offset:]
        return identifier

    def _finish(self, identifier: bytes | None) -> None:
        links, text = self._segment(b"__LINKEDIT"), self._segment(b"__TEXT")
        size = 0
        if identifier:
            self.content += bytes(-len(self.content) % 16)
            size = signature.size_of(len(self.content), identifier)
            at = self.commands[_SIGNATURE] + 8
            struct.pack_into("<II", self.content, at, len(self.content), size)
        size += len(self.content) - links.offset
        if any(
            s.size and (s.address > links.address or s.offset > links.offset) for s in self.segments
        ):
            raise HeedfulError("not supported: its __LINKEDIT is not last, and so cannot grow")
        sizes = size + -size % _PAGE, links.offset, size
        at = links.at + 24 + struct.calcsize(self.word)
        struct.pack_into(f"<3{self.word}", self.content, at, *sizes)
        if identifier:
            code, span = bytes(self.content), range(text.offset, text.offset + text.size)
            self.content += signature.sign(code, identifier, span, self.kind == _EXECUTABLE)

    def _segment(self, name: bytes) -> SegmentCommand:
        if found := next((segment for segment in self.segments if segment.name == name), None):
            return found
        raise HeedfulError(f"not supported: it has no segment {name.decode()}")

    def _span(self, at: int, entry_size: int) -> tuple[int, int]:
        offset, count = self._numbers(at, 2)
        if count and offset + count * entry_size > len(self.content):
            raise HeedfulError("truncated: a table lies past the end of the file")
        return offset, count * entry_size

    def _numbers(self, at: int, count: int) -> tuple[int, ...]:
        return struct.unpack_from(f"<{count}I", self.content, at)

    def _read(self, offset: int, size: int) -> bytes:
        return bytes(self.content[offset : offset + size])

    def _is_padding(self, offset: int) -> bool:
        return len(self.content) - offset < 16 and not any(self.content[offset:])


def layouts(content: bytes) -> dict[str, Layout]:
    return {one.language: one.layout() for _, one in _slices(_parts(content))}


def with_symbols(content: bytes, symbols: Mapping[str, Iterable[Symbol]], stamp: str) -> NamedCopy:
    """`symbols` are by language."""
    parts, was_signed = _parts(content), False
    for index, one in _slices(parts):
        one.add(symbols.get(one.language, ()), stamp)
        parts[index] = bytes(one.content)
        was_signed |= _SIGNATURE in one.commands
    joined = _joined(content, parts) if content.startswith(UNIVERSAL) else parts[0]
    return NamedCopy(joined, _SIGNED_AGAIN if was_signed else None)


def _slices(parts: list[bytes]) -> Iterator[tuple[int, Slice]]:
    """Those that `name` reads: the first for each processor that it knows."""
    unseen = set(MACHO_PROCESSORS)
    for index, part in enumerate(parts):
        if (machine := int.from_bytes(part[4:8], "little")) in unseen:
            unseen.remove(machine)
            yield index, Slice(part)


def _rows(content: bytes) -> tuple[struct.Struct, list[tuple[int, ...]]]:
    """Of a universal file: each slice's machine and model, offset, size and alignment."""
    row = struct.Struct(">QIII" if content.startswith(UNIVERSAL[0]) else ">QQQI4x")
    return row, list(row.iter_unpack(content[8 : 8 + row.size * content[7]]))


def _parts(content: bytes) -> list[bytes]:
    if not content.startswith(UNIVERSAL):
        return [content]
    return [content[offset : offset + size] for _, offset, size, _ in _rows(content)[1]]


def _joined(content: bytes, parts: list[bytes]) -> bytes:
    row, rows = _rows(content)
    result = bytearray(content[: 8 + row.size * len(rows)])
    for index, ((machine, _, _, alignment), part) in enumerate(zip(rows, parts, strict=True)):
        result += bytes(-len(result) % (1 << min(alignment, 16)))
        row.pack_into(result, 8 + row.size * index, machine, len(result), len(part), alignment)
        result += part
    return bytes(result)
