"""ELF's fixed-size headers: checked before LIEF sees them, and edited without LIEF.

LIEF rebuilds a whole file to write it, and has lost exports doing so. Adding symbols only needs
the section table, so it is done here and leaves every loaded byte as it was.
"""

from __future__ import annotations

import mmap
import re
import struct
from typing import NamedTuple, TypeAlias

from heedful.binary.formats.magic import format_of, other_processor
from heedful.files.errors import HeedfulError

Content: TypeAlias = bytes | mmap.mmap

EXECUTABLE, SHARED = 2, 3
LOAD, _NOTES = 1, 4
SYMTAB, STRTAB, _NOTE, NOBITS = 2, 3, 7, 8
ALLOCATED, _COMPRESSED = 0x2, 0x800
MAX_SEGMENTS, MAX_SECTIONS = 256, 16_384

# By machine, class and byte order.
_PROCESSORS = {(62, 2, 1): "x86-64", (3, 1, 1): "x86", (183, 2, 1): "aarch64"}
_MACHINES = {2: "SPARC", 3: "x86", 4: "68000", 8: "MIPS", 20: "PowerPC", 21: "PowerPC"}
_MACHINES |= {22: "S/390", 40: "ARM", 42: "SuperH", 43: "SPARC", 50: "Itanium", 62: "x86-64"}
_MACHINES |= {83: "AVR", 94: "Xtensa", 183: "AArch64", 190: "CUDA", 224: "AMD GPUs"}
_MACHINES |= {243: "RISC-V", 247: "BPF", 258: "LoongArch"}
_BUILD_ID = re.compile(rb"(?s)\x04\0\0\0(.)\0\0\0\x03\0\0\0GNU\0(.*)")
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
    if format_of(content) != "elf":
        raise HeedfulError("not an ELF file")
    if len(content) < 64:
        raise HeedfulError("truncated: the ELF header is incomplete")
    machine = int.from_bytes(content[18:20], "big" if content[5] == 2 else "little")
    if (processor := _PROCESSORS.get((machine, content[4], content[5]))) is None:
        what = _MACHINES.get(machine, f"machine {machine}")
        what = "32-bit " * (content[4] == 1) + "big-endian " * (content[5] == 2) + what
        raise other_processor("an ELF file", what)
    word, header, segment, _ = _LAYOUTS[content[4]]
    kind, _, _, _, start, _, _, _, size, count, *_ = header.unpack_from(content)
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
    return Headers(kind, segments, *read_sections(content), processor, word)


def read_sections(content: Content) -> tuple[list[Section], int]:
    """With the index of their names. A debug file has these, though its segments are gone."""
    if len(content) < 64 or format_of(content[:4]) != "elf" or content[4] not in _LAYOUTS:
        return [], 0
    fields = _LAYOUTS[content[4]].header.unpack_from(content)
    return _sections(content, fields[5], *fields[-3:]), fields[-1]


def section_named(content: Content, name: str) -> bytes:
    sections, names_index = read_sections(content)
    wanted = name.encode() + b"\0"
    for section in sections:
        start = sections[names_index].offset + section.name
        if content[start : start + len(wanted)] == wanted and section.kind != NOBITS:
            return data_of(content, section)
    return b""


def data_of(content: Content, part: Section | Segment) -> bytes:
    return content[part.offset : part.offset + part.size]


def build_id(content: Content) -> bytes:
    notes: list[Section | Segment] = [s for s in read_sections(content)[0] if s.kind == _NOTE]
    if not notes and isinstance(content, bytes):
        notes += [segment for segment in read_headers(content).segments if segment.kind == _NOTES]
    found = (
        _BUILD_ID.search(data_of(content, one._replace(size=min(one.size, 1024)))) for one in notes
    )
    return next((note[2][: note[1][0]] for note in found if note), b"")


def _sections(content: Content, start: int, size: int, count: int, names: int) -> list[Section]:
    record = _LAYOUTS[content[4]].section
    fits = start and size == record.size and start + size * count <= len(content)
    if not fits or not names < count <= MAX_SECTIONS:
        return []
    sections = [Section(*record.unpack_from(content, start + size * i)) for i in range(count)]
    # An inactive one may hold anything, and tools that add a segment may write over the first.
    sections = [s if i and s.kind else Section() for i, s in enumerate(sections)]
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
