"""ELF's fixed-size headers: checked before LIEF sees them, and edited without LIEF.

LIEF rebuilds a whole file to write it, and has lost exports doing so. Stripping and adding symbols
only need the section table, so they are done here and leave every loaded byte as it was.
"""

from __future__ import annotations

import struct
from typing import NamedTuple

from heedful.files.errors import HeedfulError
from heedful.files.inputs import ELF_MAGIC

EXECUTABLE, SHARED = 2, 3
LOAD = 1
SYMTAB, STRTAB, NOBITS = 2, 3, 8
ALLOCATED, _COMPRESSED = 0x2, 0x800
MAX_SEGMENTS, MAX_SECTIONS = 256, 16_384

_OTHER_FORMATS = {
    b"!<arch>\n": "a static archive; link it into an executable first",
    b"!<thin>\n": "a static archive; link it into an executable first",
    b"\xcf\xfa\xed\xfe": "a Mach-O file",
    b"\xce\xfa\xed\xfe": "a Mach-O file",
    b"\xca\xfe\xba\xbe": "a Mach-O bundle or a Java class",
    b"\x00asm": "a WebAssembly module",
}
_MACHINES = {3: "x86", 8: "MIPS", 20: "PowerPC", 21: "PowerPC", 22: "S/390", 40: "ARM"}
_MACHINES |= {62: "x86-64", 183: "AArch64", 243: "RISC-V", 258: "LoongArch"}
_KINDS = {1: "an object file; link it first", 4: "a core dump"}


class Segment(NamedTuple):
    kind: int
    flags: int
    offset: int
    address: int
    physical: int
    size: int
    memory_size: int
    alignment: int


class Section(NamedTuple):
    name: int = 0
    kind: int = 0
    flags: int = 0
    address: int = 0
    offset: int = 0
    size: int = 0
    link: int = 0
    info: int = 0
    alignment: int = 0
    entry_size: int = 0


SEGMENT, SECTION = struct.Struct("<IIQQQQQQ"), struct.Struct("<IIQQQQIIQQ")
_HEADER = struct.Struct("<16xHHIQQQIHHHHHH")


class Headers(NamedTuple):
    kind: int
    segments: list[Segment]
    sections: list[Section]  # empty if absent or damaged: segments suffice
    names_index: int  # of the section that holds the sections' names


def other_format(start: bytes) -> str | None:
    """What a file is, if it is a kind of machine code that cannot be read."""
    if start.startswith(b"MZ") and b"\0" in start[:64]:
        return "a Windows PE file"
    return next((what for magic, what in _OTHER_FORMATS.items() if start.startswith(magic)), None)


def is_program(start: bytes) -> bool:
    """Whether a file begins like an ELF executable or library, of any machine."""
    return start.startswith(ELF_MAGIC) and max(start[16:18], default=0) in (EXECUTABLE, SHARED)


def read_headers(content: bytes) -> Headers:
    if not content.startswith(ELF_MAGIC):
        raise HeedfulError(f"not supported: {other_format(content) or 'not an ELF file'}")
    if len(content) < _HEADER.size:
        raise HeedfulError("truncated: the ELF header is incomplete")
    machine = int.from_bytes(content[18:20], "big" if content[5] == 2 else "little")
    if (machine, content[4], content[5]) != (62, 2, 1):
        what = _MACHINES.get(machine, f"machine {machine}")
        bits = "32-bit " if content[4] == 1 else ""
        raise HeedfulError(f"not supported: an ELF file for {bits}{what}; only x86-64 is")
    kind, _, _, _, start, table, _, _, size, count, *section_fields = _HEADER.unpack_from(content)
    if kind not in (EXECUTABLE, SHARED):
        raise HeedfulError(f"not supported: {_KINDS.get(kind, f'an ELF file of type {kind}')}")
    if size != SEGMENT.size or not 0 < count <= MAX_SEGMENTS:
        raise HeedfulError(f"damaged: it claims {count:,} program headers of {size} bytes")
    if start + size * count > len(content):
        raise HeedfulError("truncated: its program headers lie past the end of the file")
    segments = [Segment(*SEGMENT.unpack_from(content, start + size * i)) for i in range(count)]
    end = max((s.offset + s.size for s in segments if s.kind == LOAD and s.size), default=0)
    if end > len(content):
        raise HeedfulError(f"truncated: it has {len(content):,} bytes, but loads {end:,}")
    if any(s.kind == LOAD and (s.address + max(s.size, s.memory_size)) >> 64 for s in segments):
        raise HeedfulError("damaged: a segment ends past the last address")
    return Headers(kind, segments, _sections(content, table, *section_fields), section_fields[2])


def _sections(content: bytes, start: int, size: int, count: int, names: int) -> list[Section]:
    fits = start and size == SECTION.size and start + size * count <= len(content)
    if not fits or not names < count <= MAX_SECTIONS:
        return []
    sections = [Section(*SECTION.unpack_from(content, start + size * i)) for i in range(count)]
    sections = [s if s.kind else Section() for s in sections]  # an inactive one may hold anything
    sound = all(s.kind == NOBITS or s.offset + s.size <= len(content) for s in sections)
    linked = all(s.link < count and (s.link != i or not i) for i, s in enumerate(sections))
    return sections if sound and linked and _has_plain_tables(sections, names) else []


def _has_plain_tables(sections: list[Section], names: int) -> bool:
    """Whether the symbols and all names are stored so that they can be read and added to."""
    symbols = [section for section in sections if section.kind == SYMTAB]
    strings = [sections[names], *(sections[table.link] for table in symbols)]
    is_compressed = any(table.flags & _COMPRESSED for table in symbols + strings)
    return not is_compressed and all(table.kind == STRTAB for table in strings)


def with_section_table(content: bytes, sections: list[Section], names_index: int) -> bytes:
    """`content` with a new section table at its end, or with none."""
    result = bytearray(content)
    if sections:
        result += bytes(-len(result) % 8)
    struct.pack_into("<Q", result, 40, len(result) if sections else 0)
    struct.pack_into("<HHH", result, 58, SECTION.size, len(sections), names_index)
    return b"".join([result, *(SECTION.pack(*section) for section in sections)])


def stripped(content: bytes) -> bytes:
    """A copy whose symbol table and its names are wiped."""
    _, _, sections, names_index = read_headers(content)
    result = bytearray(content)
    for index, section in enumerate(sections):
        if section.kind == SYMTAB:
            for wiped in {index, section.link} - {names_index}:
                if not (table := sections[wiped]).flags & ALLOCATED:
                    result[table.offset : table.offset + table.size] = bytes(table.size)
                    sections[wiped] = Section()
    return with_section_table(bytes(result), sections, names_index if sections else 0)
