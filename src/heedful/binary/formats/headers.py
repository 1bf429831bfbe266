"""ELF's fixed-size headers: checked before LIEF sees them, and edited without LIEF.

LIEF rebuilds a whole file to write it, and has lost exports doing so. Stripping and adding symbols
only need the section table, so they are done here and leave every loaded byte as it was.
"""

from __future__ import annotations

import struct
from typing import NamedTuple

from heedful.binary.formats.common import other_processor
from heedful.files.errors import HeedfulError

EXECUTABLE, SHARED = 2, 3
LOAD = 1
SYMTAB, STRTAB, NOBITS = 2, 3, 8
ALLOCATED, _COMPRESSED = 0x2, 0x800
MAX_SEGMENTS, MAX_SECTIONS = 256, 16_384

# By machine, class and byte order.
_PROCESSORS = {(62, 2, 1): "x86-64", (3, 1, 1): "x86", (183, 2, 1): "aarch64"}
_MACHINES = {2: "SPARC", 3: "x86", 4: "68000", 8: "MIPS", 20: "PowerPC", 21: "PowerPC"}
_MACHINES |= {22: "S/390", 40: "ARM", 42: "SuperH", 43: "SPARC", 50: "Itanium", 62: "x86-64"}
_MACHINES |= {83: "AVR", 94: "Xtensa", 183: "AArch64", 190: "CUDA", 224: "AMD GPUs"}
_MACHINES |= {243: "RISC-V", 247: "BPF", 258: "LoongArch"}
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


class ElfClass(NamedTuple):
    """The records, which differ between 32 and 64 bits."""

    word: int
    header: struct.Struct
    segment: struct.Struct
    section: struct.Struct


_LAYOUTS = {
    1: ElfClass(4, *map(struct.Struct, ("<16xHHIIIIIHHHHHH", "<IIIIIIII", "<IIIIIIIIII"))),
    2: ElfClass(8, *map(struct.Struct, ("<16xHHIQQQIHHHHHH", "<IIQQQQQQ", "<IIQQQQIIQQ"))),
}


class Headers(NamedTuple):
    kind: int
    segments: list[Segment]
    sections: list[Section]  # empty if absent or damaged: segments suffice
    names_index: int  # of the section that holds the sections' names
    processor: str
    word: int


def read_headers(content: bytes) -> Headers:
    if len(content) < 64:
        raise HeedfulError("truncated: the ELF header is incomplete")
    machine = int.from_bytes(content[18:20], "big" if content[5] == 2 else "little")
    if (processor := _PROCESSORS.get((machine, content[4], content[5]))) is None:
        what = _MACHINES.get(machine, f"machine {machine}")
        what = "32-bit " * (content[4] == 1) + "big-endian " * (content[5] == 2) + what
        raise other_processor("an ELF file", what)
    word, header, segment, _ = _LAYOUTS[content[4]]
    kind, _, _, _, start, table, _, _, size, count, *section_fields = header.unpack_from(content)
    if kind not in (EXECUTABLE, SHARED):
        raise HeedfulError(f"not supported: {_KINDS.get(kind, f'an ELF file of type {kind}')}")
    if size != segment.size or not 0 < count <= MAX_SEGMENTS:
        raise HeedfulError(f"damaged: it claims {count:,} program headers of {size} bytes")
    if start + size * count > len(content):
        raise HeedfulError("truncated: its program headers lie past the end of the file")
    rows = segment.iter_unpack(content[start : start + size * count])
    segments = [Segment(*(r if word == 8 else (r[0], r[6], *r[1:6], r[7]))) for r in rows]
    end = max((s.offset + s.size for s in segments if s.kind == LOAD and s.size), default=0)
    if end > len(content):
        raise HeedfulError(f"truncated: it has {len(content):,} bytes, but loads {end:,}")
    if any(
        s.kind == LOAD and (s.address + max(s.size, s.memory_size)) >> 8 * word for s in segments
    ):
        raise HeedfulError("damaged: a segment ends past the last address")
    sections = _sections(content, table, *section_fields)
    return Headers(kind, segments, sections, section_fields[2], processor, word)


def _sections(content: bytes, start: int, size: int, count: int, names: int) -> list[Section]:
    record = _LAYOUTS[content[4]].section
    fits = start and size == record.size and start + size * count <= len(content)
    if not fits or not names < count <= MAX_SECTIONS:
        return []
    sections = [Section(*record.unpack_from(content, start + size * i)) for i in range(count)]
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
    word, header, _, record = _LAYOUTS[content[4]]
    result = bytearray(content)
    if sections:
        result += bytes(-len(result) % 8)
    result[24 + 2 * word : 24 + 3 * word] = (len(result) if sections else 0).to_bytes(
        word, "little"
    )
    struct.pack_into("<HHH", result, header.size - 6, record.size, len(sections), names_index)
    return b"".join([result, *(record.pack(*section) for section in sections)])


def stripped(content: bytes) -> bytes:
    """A copy whose symbol table and its names are wiped."""
    _, _, sections, names_index, _, _ = read_headers(content)
    result = bytearray(content)
    for index, section in enumerate(sections):
        if section.kind == SYMTAB:
            for wiped in {index, section.link} - {names_index}:
                if not (table := sections[wiped]).flags & ALLOCATED:
                    result[table.offset : table.offset + table.size] = bytes(table.size)
                    sections[wiped] = Section()
    return with_section_table(bytes(result), sections, names_index if sections else 0)
