"""ELF's symbol tables, wherever they are kept."""

from __future__ import annotations

import lzma
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from heedful.binary.formats.debug_files import BY_BUILD_ID, DebugFiles
from heedful.binary.formats.headers import (
    SYMTAB,
    Content,
    build_id,
    data_of,
    read_sections,
    section_named,
)
from heedful.files.decoding import MEGABYTE
from heedful.files.errors import HeedfulError

MAX_DEBUG_DATA, MAX_NAME = 256 * MEGABYTE, 16_384

RECORDS = {4: struct.Struct("<IIIBBH"), 8: struct.Struct("<IBBHQQ")}
_FUNCTIONS = (2, 10)


class Symbol(NamedTuple):
    name: str
    address: int
    size: int
    is_guess: bool = False


def functions_in(content: Content) -> Iterator[Symbol]:
    """Those of its own symbol table."""
    sections = read_sections(content)[0]
    if table := next((section for section in sections if section.kind == SYMTAB), None):
        strings = data_of(content, sections[table.link])
        for name, address, size in function_entries(data_of(content, table), 4 * content[4]):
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


def function_entries(table: bytes, word: int) -> Iterator[tuple[int, int, int]]:
    """Of each function that it defines: where its name is, its address and its size."""
    for entry in RECORDS[word].iter_unpack(table[: len(table) - len(table) % RECORDS[word].size]):
        name, kind, _, home, *place = entry if word == 8 else (entry[0], *entry[3:], *entry[1:3])
        if kind & 0xF in _FUNCTIONS and home:
            yield name, place[0], place[1]
