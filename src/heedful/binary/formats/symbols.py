"""ELF's symbol tables: read wherever they are kept, and written into a copy for other tools."""

from __future__ import annotations

import lzma
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from heedful.binary.formats.debug_files import BY_BUILD_ID, DebugFiles
from heedful.binary.formats.headers import (
    ALLOCATED,
    LOAD,
    STRTAB,
    SYMTAB,
    Content,
    Headers,
    Section,
    build_id,
    data_of,
    read_headers,
    read_sections,
    section_named,
    with_section_table,
)
from heedful.files.decoding import MEGABYTE
from heedful.files.errors import HeedfulError

MAX_DEBUG_DATA, MAX_NAME = 256 * MEGABYTE, 16_384

_SYMBOLS = {4: struct.Struct("<IIIBBH"), 8: struct.Struct("<IBBHQQ")}
_GLOBAL_FUNCTION, _FUNCTIONS = 0x12, (2, 10)
_PROGBITS, _CODE = 1, 0x6
_ABSOLUTE = 0xFFF1


class Symbol(NamedTuple):
    name: str
    address: int
    size: int


def functions_in(content: Content) -> Iterator[Symbol]:
    """Those of its own symbol table."""
    sections = read_sections(content)[0]
    if table := next((section for section in sections if section.kind == SYMTAB), None):
        strings = data_of(content, sections[table.link])
        for name, address, size in _function_entries(data_of(content, table), 4 * content[4]):
            end = strings.find(0, name, name + MAX_NAME)
            if end > name:
                yield Symbol(strings[name:end].decode(errors="replace"), address, size)


def functions_elsewhere(content: bytes, debug_files: DebugFiles) -> list[Symbol]:
    """Those of its debug file, or else the compressed ones that Fedora leaves in a program."""
    for path, other in debug_files.items():
        if _belongs(content, path, other) and (found := list(functions_in(other))):
            return found
    with suppress(lzma.LZMAError):
        unpacker = lzma.LZMADecompressor(memlimit=MAX_DEBUG_DATA)
        data = unpacker.decompress(section_named(content, ".gnu_debugdata"), MAX_DEBUG_DATA)
        return list(functions_in(data))
    return []


def _belongs(content: bytes, path: str, other: Content) -> bool:
    if f"/{BY_BUILD_ID}/" in path:
        with suppress(HeedfulError):
            return build_id(other) == build_id(content)
    return section_named(content, ".gnu_debuglink")[-4:] == zlib.crc32(other).to_bytes(4, "little")


def _function_entries(table: bytes, word: int) -> Iterator[tuple[int, int, int]]:
    """Of each function that it defines: where its name is, its address and its size."""
    for entry in _SYMBOLS[word].iter_unpack(table[: len(table) - len(table) % _SYMBOLS[word].size]):
        name, kind, _, home, *place = entry if word == 8 else (entry[0], *entry[3:], *entry[1:3])
        if kind & 0xF in _FUNCTIONS and home:
            yield name, place[0], place[1]


def with_symbols(content: bytes, symbols: Iterable[Symbol]) -> bytes:
    """Only appends: every byte that is loaded stays, except where the header finds the sections."""
    headers = read_headers(content)
    record, is_wide = _SYMBOLS[headers.word], headers.word == 8
    sections, names_index, section_names = _sections_of(content, headers)
    table_index = next((i for i, section in enumerate(sections) if section.kind == SYMTAB), None)
    if table_index is None:
        table_index = len(sections)
        table, strings = bytearray(record.size), bytearray(1)
        name = _append(section_names, ".symtab")
        sections.append(Section(name, SYMTAB, 0, 0, 0, 0, table_index + 1, 1, 8, record.size))
        sections.append(Section(_append(section_names, ".strtab"), STRTAB, alignment=1))
    else:
        table = bytearray(data_of(content, sections[table_index]))
        table = table[: len(table) - len(table) % record.size] or bytearray(record.size)
        shares_names = sections[table_index].link == names_index
        own = bytearray(data_of(content, sections[sections[table_index].link]))
        strings = section_names if shares_names else own

    present = {address for _, address, _ in _function_entries(bytes(table), headers.word)}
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
        names = bytearray(data_of(content, headers.sections[headers.names_index]))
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
