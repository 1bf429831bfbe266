"""Adds to ELF's `.symtab`."""

from __future__ import annotations

from collections.abc import Iterable

from heedful.binary.formats.guesses import note_on
from heedful.binary.formats.headers import (
    ALLOCATED,
    LOAD,
    STRTAB,
    SYMTAB,
    Headers,
    Section,
    data_of,
    read_headers,
    with_section_table,
)
from heedful.binary.formats.symbols import RECORDS, Symbol, function_entries
from heedful.binary.writing.common import Layout, append

_GLOBAL_FUNCTION = 0x12
_PROGBITS, _CODE = 1, 0x6
_ABSOLUTE = 0xFFF1
_HEADER_BYTES = 64


def layouts(content: bytes) -> dict[str, Layout]:
    headers = read_headers(content)
    parts = [(s.address, data_of(content, s)) for s in headers.segments if s.kind == LOAD]
    return {f"elf-{headers.processor}": Layout(min((at for at, _ in parts), default=0), parts)}


def is_copy(content: bytes, other: bytes) -> bool:
    """A copy has all of the program, after a header of its own."""
    return other[_HEADER_BYTES : len(content)] == content[_HEADER_BYTES:] != b""


def with_symbols(content: bytes, symbols: Iterable[Symbol]) -> bytes:
    """Only appends: every byte that is loaded stays, except where the header finds the sections."""
    headers = read_headers(content)
    record, is_wide = RECORDS[headers.word], headers.word == 8
    sections, names_index, section_names = _sections_of(content, headers)
    table_index = next((i for i, section in enumerate(sections) if section.kind == SYMTAB), None)
    if table_index is None:
        table_index = len(sections)
        table, strings = bytearray(record.size), bytearray(1)
        name = append(section_names, ".symtab")
        sections.append(Section(name, SYMTAB, 0, 0, 0, 0, table_index + 1, 1, 8, record.size))
        sections.append(Section(append(section_names, ".strtab"), STRTAB, alignment=1))
    else:
        table = bytearray(data_of(content, sections[table_index]))
        table = table[: len(table) - len(table) % record.size] or bytearray(record.size)
        shares_names = sections[table_index].link == names_index
        own = bytearray(data_of(content, sections[sections[table_index].link]))
        strings = section_names if shares_names else own

    present = {address for _, address, _ in function_entries(bytes(table), headers.word)}
    new = [symbol for symbol in symbols if symbol.address not in present]
    for symbol in new:
        home = next((i for i, s in enumerate(sections) if _holds(s, symbol.address)), _ABSOLUTE)
        name = append(strings, symbol.name)
        what, where = (_GLOBAL_FUNCTION, 0, home), (symbol.address, symbol.size)
        table += record.pack(name, *(what + where if is_wide else where + what))
    append(strings, note_on(new))

    result = bytearray(content)
    written = {table_index: table, sections[table_index].link: strings, names_index: section_names}
    for index, data in written.items():
        result += bytes(-len(result) % 8)
        sections[index] = sections[index]._replace(offset=len(result), size=len(data))
        result += data
    return with_section_table(bytes(result), sections, names_index)


def _sections_of(content: bytes, headers: Headers) -> tuple[list[Section], int, bytearray]:
    """The sections, their names' index, and those names. A file without gets one a segment."""
    if headers.sections:
        names = bytearray(data_of(content, headers.sections[headers.names_index]))
        return list(headers.sections), headers.names_index, names
    names, sections = bytearray(1), [Section()]
    for kind, flags, offset, address, _, size, _, _ in headers.segments:
        if kind == LOAD and size:
            title = ".text" if flags & 1 else ".data" if flags & 2 else ".rodata"
            access = _CODE if flags & 1 else ALLOCATED | bool(flags & 2)
            name = append(names, title)
            sections.append(Section(name, _PROGBITS, access, address, offset, size, alignment=1))
    sections.append(Section(append(names, ".shstrtab"), STRTAB, alignment=1))
    return sections, len(sections) - 1, names


def _holds(section: Section, address: int) -> bool:
    return section.flags & _CODE == _CODE and 0 <= address - section.address < section.size
