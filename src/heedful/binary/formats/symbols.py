"""Write names into a copy of an ELF file, as a symbol table that other tools read."""

from __future__ import annotations

import struct
from collections.abc import Iterable
from typing import NamedTuple

from heedful.binary.formats.headers import (
    ALLOCATED,
    LOAD,
    STRTAB,
    SYMTAB,
    Headers,
    Section,
    read_headers,
    with_section_table,
)

_SYMBOLS = {4: struct.Struct("<IIIBBH"), 8: struct.Struct("<IBBHQQ")}
_GLOBAL_FUNCTION = 0x12
_PROGBITS, _CODE = 1, 0x6
_ABSOLUTE = 0xFFF1


class Symbol(NamedTuple):
    name: str
    address: int
    size: int


def with_symbols(content: bytes, symbols: Iterable[Symbol]) -> bytes:
    """Only appends: every byte that is loaded stays, except where the header finds the sections."""
    headers = read_headers(content)
    record, is_wide = _SYMBOLS[headers.word], headers.word == 8
    sections, names_index, section_names = _sections_of(content, headers)

    def data_of(index: int) -> bytearray:
        return bytearray(content[sections[index].offset :][: sections[index].size])

    table_index = next((i for i, section in enumerate(sections) if section.kind == SYMTAB), None)
    if table_index is None:
        table_index = len(sections)
        table, strings = bytearray(record.size), bytearray(1)
        name = _append(section_names, ".symtab")
        sections.append(Section(name, SYMTAB, 0, 0, 0, 0, table_index + 1, 1, 8, record.size))
        sections.append(Section(_append(section_names, ".strtab"), STRTAB, alignment=1))
    else:
        table = data_of(table_index)
        table = table[: len(table) - len(table) % record.size] or bytearray(record.size)
        shares_names = sections[table_index].link == names_index
        strings = section_names if shares_names else data_of(sections[table_index].link)

    entries = (e if is_wide else (e[0], *e[3:], *e[1:3]) for e in record.iter_unpack(table))
    present = {at for _, kind, _, home, at, _ in entries if kind & 0xF in (2, 10) and home}
    for symbol in symbols:
        if symbol.address not in present:
            home = next((i for i, s in enumerate(sections) if _holds(s, symbol.address)), _ABSOLUTE)
            name = _append(strings, symbol.name)
            what, where = (_GLOBAL_FUNCTION, 0, home), (symbol.address, symbol.size)
            table += record.pack(name, *(what + where if is_wide else where + what))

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
        table = headers.sections[headers.names_index]
        names = bytearray(content[table.offset : table.offset + table.size])
        return list(headers.sections), headers.names_index, names
    names, sections = bytearray(1), [Section()]
    for kind, flags, offset, address, _, size, _, _ in headers.segments:
        if kind == LOAD and size:
            title = ".text" if flags & 1 else ".data" if flags & 2 else ".rodata"
            access = _CODE if flags & 1 else ALLOCATED | bool(flags & 2)
            name = _append(names, title)
            sections.append(Section(name, _PROGBITS, access, address, offset, size, alignment=1))
    sections.append(Section(_append(names, ".shstrtab"), STRTAB, alignment=1))
    return sections, len(sections) - 1, names


def _holds(section: Section, address: int) -> bool:
    return section.flags & _CODE == _CODE and 0 <= address - section.address < section.size


def _append(strings: bytearray, text: str) -> int:
    if not strings.endswith(b"\0"):  # a table may be empty, but offset 0 means no name
        strings.append(0)
    offset = len(strings)
    strings += text.encode() + b"\0"
    return offset
