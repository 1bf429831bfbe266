"""ELF files to images."""

from __future__ import annotations

import io
from collections.abc import Iterable
from itertools import chain

import lief

from heedful.binary.formats import common, symbols, unwind
from heedful.binary.formats.common import by_address, text, word_at
from heedful.binary.formats.debug_files import DebugFiles
from heedful.binary.formats.guesses import guessed_in
from heedful.binary.formats.headers import (
    ALLOCATED,
    LOAD,
    SHARED,
    Headers,
    read_headers,
    with_section_table,
)
from heedful.binary.formats.image import Image, Names, Region
from heedful.files.errors import HeedfulError

_EXECUTE, _WRITE = 1, 2
_CODE_SECTION, _THREAD_LOCAL = 0x6, 0x400
_UNWIND_HEADER, _PROTECTED = 0x6474E550, 0x6474E552
_MAX_ARRAY = 1 << 16
_Relocation, _Tag, _Symbol = lief.ELF.Relocation.TYPE, lief.ELF.DynamicEntry.TAG, lief.ELF.Symbol
_FUNCTIONS = (_Symbol.TYPE.FUNC, _Symbol.TYPE.GNU_IFUNC)
_FOR_THE_LOADER = (lief.ELF.Relocation.PURPOSE.DYNAMIC, lief.ELF.Relocation.PURPOSE.PLTGOT)


def _relocations(*names: str) -> set[lief.ELF.Relocation.TYPE]:
    return {_Relocation[f"{one}_{name}"] for one in ("X86_64", "X86", "AARCH64") for name in names}


_TO_ADDRESSES = _relocations("RELATIVE", "IRELATIVE")
_LOADER_SLOTS = _relocations("GLOB_DAT", "JUMP_SLOT", "IRELATIVE")
_COPIES = _relocations("COPY")
_ABSOLUTE = {_Relocation.X86_64_64, _Relocation.X86_32, _Relocation.AARCH64_ABS64}
_TO_SYMBOLS = _relocations("GLOB_DAT", "JUMP_SLOT") | _COPIES | _ABSOLUTE


def load(content: bytes, debug_files: DebugFiles) -> list[Image]:
    headers = read_headers(content)
    loaded = [segment for segment in headers.segments if segment.kind == LOAD]
    common.refuse_overlap((segment.size for segment in loaded), content)
    bare = with_section_table(content, [], 0)  # the header is loaded too, and stripping changes it
    regions = [
        Region(
            s.address,
            s.address + max(s.size, s.memory_size),
            bare[s.offset : s.offset + s.size],
            bool(s.flags & _WRITE),
        )
        for s in loaded
    ]
    code = [(s.address, s.address + s.size) for s in loaded if s.flags & _EXECUTE and s.size]
    elf = _parse(with_section_table(content, headers.sections, headers.names_index))
    image = Image(
        "elf",
        headers.processor,
        regions,
        code,
        elf.entrypoint,
        is_relocatable=headers.kind == SHARED,
    )
    common.refuse_packed(image, content)

    image.exports = _functions(elf.dynamic_symbols)
    guessed = guessed_in(content)
    own = (one for one in symbols.functions_in(content) if one.address not in guessed)
    for found in own, symbols.functions_elsewhere(content, debug_files):
        image.symbols |= by_address((one.address, one.name.partition("@")[0]) for one in found)
    for section in elf.sections:
        if section.flags & (ALLOCATED | _THREAD_LOCAL) == ALLOCATED:
            span = range(section.virtual_address, section.virtual_address + section.size)
            image.sections.setdefault(text(section.name), span)
    if table := image.sections.get(".got.plt") or image.sections.get(".got"):
        image.global_table = table.start
    for entry in elf.dynamic_entries:
        if entry.tag in (_Tag.INIT, _Tag.FINI):
            image.initialisers.append(entry.value)
        elif entry.tag == _Tag.PLTGOT:
            image.global_table = entry.value
        elif isinstance(entry, lief.ELF.DynamicSharedObject):
            image.library_name = text(entry.name)
        elif isinstance(entry, lief.ELF.DynamicEntryLibrary):
            image.needed.append(text(entry.name))
    if comment := elf.get_section(".comment"):
        image.made_with = bytes(comment.content[:4096]).decode(errors="replace").split("\0")
    ranges = _unwind_ranges(elf, headers, image)
    image.code = _code_ranges(elf, image, [one[:2] for one in ranges])
    common.add_frames(image, ranges)
    if not image.is_relocatable:
        common.find_plain_pointers(image)
    for segment in headers.segments:
        if segment.kind == _PROTECTED:
            image.protected = range(segment.address, segment.address + segment.memory_size)
    _relocate(elf, image)
    image.constructors = _array(elf, image, "preinit") + _array(elf, image, "init")
    image.destructors = _array(elf, image, "fini")
    return [image]


def _array(elf: lief.ELF.Binary, image: Image, kind: str) -> list[int]:
    """A static program has only the section, and one without section headers only the tags."""
    start, size = (elf.get(_Tag[f"{kind.upper()}_ARRAY{end}"]) for end in ("", "SZ"))
    tagged = range(start.value, start.value + size.value) if start and size else range(0)
    slots = (tagged or image.sections.get(f".{kind}_array", tagged))[:: image.word]
    return [image.pointers[slot] for slot in slots[:_MAX_ARRAY] if slot in image.pointers]


def _parse(content: bytes) -> lief.ELF.Binary:
    lief.logging.disable()
    config = lief.ELF.ParserConfig()
    config.parse_notes = config.parse_overlay = config.parse_symbol_versions = False
    if (elf := lief.ELF.parse(io.BytesIO(content), config)) is None:
        raise HeedfulError("damaged: its ELF structures cannot be parsed")
    return elf


def _functions(table: Iterable[lief.ELF.Symbol]) -> Names:
    return by_address(
        (symbol.value, text(symbol.name).partition("@")[0])
        for symbol in table
        if symbol.type in _FUNCTIONS and symbol.shndx
    )


def _unwind_ranges(elf: lief.ELF.Binary, headers: Headers, image: Image) -> list[unwind.Range]:
    address, size = None, 1 << 30
    if section := elf.get_section(".eh_frame"):
        address, size = section.virtual_address, section.size
    elif header := next((s for s in headers.segments if s.kind == _UNWIND_HEADER), None):
        address = unwind.frames_address(image.read(header.address, 16), header.address, image.word)
    elif not headers.sections:  # a static executable has no header that points to its tables
        found = ((region.start, region.data.find(unwind.FIRST_RECORD)) for region in image.regions)
        address = next((start + at - 4 for start, at in found if at >= 4), None)
    return common.read_frames(image, address, size) if address else []


def _code_ranges(
    elf: lief.ELF.Binary, image: Image, functions: list[tuple[int, int]]
) -> list[tuple[int, int]]:
    spans = sorted(
        (section.virtual_address, section.virtual_address + section.size)
        for section in elf.sections
        if section.flags & _CODE_SECTION == _CODE_SECTION
        and not text(section.name).startswith((".plt", ".iplt"))
    )
    if spans := [span for span in spans if image.is_code(span[0]) and image.is_code(span[1] - 1)]:
        return spans
    # A segment that also loads the file's header holds tables and strings around its code.
    known = [*image.initialisers, *image.exports, *chain(*functions)]
    for start, end in image.code:
        inside = [address for address in known if start <= address <= end]
        if len(inside) > 1 and image.read(start, 4) == b"\x7fELF":
            # `_fini` comes last, and is 13 bytes long. The size of a last export is not known.
            start = min(inside)
            end = min(end, max(inside) + 13) if image.initialisers or functions else end
        spans.append((start, end))
    return spans


def _relocate(elf: lief.ELF.Binary, image: Image) -> None:
    for relocation in elf.relocations:
        kind, slot = relocation.type, relocation.address
        if kind in _LOADER_SLOTS:
            image.loader_slots.add(slot)
        if kind in _TO_ADDRESSES:
            image.pointers[slot] = _addend(relocation, image)
        elif relocation.purpose not in _FOR_THE_LOADER:
            continue  # `--emit-relocs` keeps the linker's own, which the loader never sees
        elif kind in _TO_SYMBOLS and (symbol := relocation.symbol):
            if symbol.shndx and kind not in _COPIES:  # one of its own exports
                image.pointers[slot] = symbol.value + (
                    kind in _ABSOLUTE and _addend(relocation, image)
                )
            else:
                image.imports[slot] = text(symbol.name).partition("@")[0]
                image.pointers.pop(slot, None)


def _addend(relocation: lief.ELF.Relocation, image: Image) -> int:
    """x86's relocations, and packed ones, leave it in the slot itself."""
    return relocation.addend or (0 if relocation.is_rela else word_at(image, relocation.address))
