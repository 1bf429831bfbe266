"""ELF files to images, with LIEF. Call this in a worker: LIEF can crash on damaged files."""

from __future__ import annotations

import io
import zlib
from collections.abc import Iterable
from itertools import chain

import lief
import numpy as np

from heedful.binary.formats import unwind
from heedful.binary.formats.headers import LOAD, SHARED, Headers, read_headers, with_section_table
from heedful.binary.formats.image import Image, Region
from heedful.files.errors import HeedfulError

lief.disable_leak_warning()  # the command skips the last collection, which LIEF takes for a leak

_EXECUTE, _WRITE = 1, 2
_CODE_SECTION = 0x6
_UNWIND_HEADER, _PROTECTED = 0x6474E550, 0x6474E552
_Relocation, _Tag, _Symbol = lief.ELF.Relocation.TYPE, lief.ELF.DynamicEntry.TAG, lief.ELF.Symbol
_FUNCTIONS = (_Symbol.TYPE.FUNC, _Symbol.TYPE.GNU_IFUNC)
_TO_ADDRESSES = (_Relocation.X86_64_RELATIVE, _Relocation.X86_64_IRELATIVE)
_FOR_THE_LOADER = (lief.ELF.Relocation.PURPOSE.DYNAMIC, lief.ELF.Relocation.PURPOSE.PLTGOT)
_LOADER_SLOTS = (
    _Relocation.X86_64_GLOB_DAT,
    _Relocation.X86_64_JUMP_SLOT,
    _Relocation.X86_64_IRELATIVE,
)
_TO_SYMBOLS = (
    *(_Relocation.X86_64_64, _Relocation.X86_64_GLOB_DAT),
    *(_Relocation.X86_64_JUMP_SLOT, _Relocation.X86_64_COPY),
)


def load(content: bytes) -> Image:
    headers = read_headers(content)
    loaded = [segment for segment in headers.segments if segment.kind == LOAD]
    if sum(segment.size for segment in loaded) > 2 * len(content):
        raise HeedfulError("damaged: its segments overlap")
    regions = [
        Region(
            s.address,
            s.address + max(s.size, s.memory_size),
            content[s.offset : s.offset + s.size],
            bool(s.flags & _WRITE),
        )
        for s in loaded
    ]
    code = [(s.address, s.address + s.size) for s in loaded if s.flags & _EXECUTE and s.size]
    elf = _parse(content if headers.sections else with_section_table(content, [], 0))
    image = Image(
        "elf", "x86-64", regions, code, elf.entrypoint, is_relocatable=headers.kind == SHARED
    )
    _refuse_packed(image, content)

    image.exports = _functions(elf.dynamic_symbols)
    image.symbols = _functions(elf.symtab_symbols)
    for entry in elf.dynamic_entries:
        if entry.tag in (_Tag.INIT, _Tag.FINI):
            image.initialisers.append(entry.value)
        elif isinstance(entry, lief.ELF.DynamicSharedObject):
            image.library_name = _text(entry.name)
    ranges = _unwind_ranges(elf, headers, image)
    image.code = _code_ranges(elf, image, [one[:2] for one in ranges])
    image.unwind = {start: end for start, end, _ in ranges if start < end and image.is_code(start)}
    image.framed = {one.start for one in ranges if one.has_frame}
    if not image.is_relocatable:
        _find_plain_pointers(image)
    for segment in headers.segments:
        if segment.kind == _PROTECTED:
            image.protected = range(segment.address, segment.address + segment.memory_size)
    _relocate(elf, image)
    return image


def symbol_table(content: bytes) -> dict[int, list[str]]:
    """The function names that stripping would remove, by address."""
    if not read_headers(content).sections:
        return {}
    elf = _parse(content)  # it must outlive the loop: LIEF's iterators may not keep it alive
    return _functions(elf.symtab_symbols)


def demangled(name: str) -> str:
    symbol = _Symbol()
    symbol.name = name
    return _text(symbol.demangled_name) or name


def _parse(content: bytes) -> lief.ELF.Binary:
    lief.logging.disable()
    config = lief.ELF.ParserConfig()
    config.parse_notes = config.parse_overlay = config.parse_symbol_versions = False
    if (elf := lief.ELF.parse(io.BytesIO(content), config)) is None:
        raise HeedfulError("damaged: its ELF structures cannot be parsed")
    return elf


def _text(name: str | bytes) -> str:
    return name if isinstance(name, str) else name.decode(errors="replace")


def _functions(symbols: Iterable[lief.ELF.Symbol]) -> dict[int, list[str]]:
    names: dict[int, list[str]] = {}
    for symbol in symbols:
        if symbol.type in _FUNCTIONS and symbol.shndx and symbol.name:
            names.setdefault(symbol.value, []).append(_text(symbol.name).partition("@")[0])
    return names


def _refuse_packed(image: Image, content: bytes) -> None:
    if not image.code:
        raise HeedfulError("it holds no machine code (a file of debug information, perhaps)")
    if b"UPX!" in content[:1024]:
        raise HeedfulError("not supported: packed with UPX; unpack it with `upx -d`")
    start, end = max(image.code, key=lambda span: span[1] - span[0])
    places = range(start, end, max(4096, (end - start) // 64))
    sample = b"".join(image.read(place, min(4096, end - place)) for place in places)
    # Machine code shrinks by half. What does not shrink is compressed or encrypted already.
    if len(sample) >= 4096 and len(zlib.compress(sample, 1)) > 0.9 * len(sample):
        raise HeedfulError("not supported: its code is packed or encrypted; unpack it first")


def _unwind_ranges(elf: lief.ELF.Binary, headers: Headers, image: Image) -> list[unwind.Range]:
    address, size = None, 1 << 30
    if section := elf.get_section(".eh_frame"):
        address, size = section.virtual_address, section.size
    elif header := next((s for s in headers.segments if s.kind == _UNWIND_HEADER), None):
        address = unwind.frames_address(image.read(header.address, 16), header.address)
    elif not headers.sections:  # a static executable has no header that points to its tables
        found = ((region.start, region.data.find(unwind.FIRST_RECORD)) for region in image.regions)
        address = next((start + at - 4 for start, at in found if at >= 4), None)
    return list(unwind.function_ranges(image.read(address, size), address)) if address else []


def _code_ranges(
    elf: lief.ELF.Binary, image: Image, functions: list[tuple[int, int]]
) -> list[tuple[int, int]]:
    spans = sorted(
        (section.virtual_address, section.virtual_address + section.size)
        for section in elf.sections
        if section.flags & _CODE_SECTION == _CODE_SECTION
        and not _text(section.name).startswith((".plt", ".iplt"))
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


def _find_plain_pointers(image: Image) -> None:
    """Without relocations, any aligned word that falls inside the program may be a pointer."""
    low = min(region.start for region in image.regions)
    high = min(max(region.end for region in image.regions), 1 << 63)
    for start, _, data, _ in image.regions:
        skip = min(-start % 8, len(data))
        words = np.frombuffer(data, "<u8", (len(data) - skip) // 8, skip)
        for index in np.flatnonzero((words >= low) & (words < high)).tolist():
            if not image.is_code(address := start + skip + 8 * index):
                image.pointers[address] = int(words[index])


def _relocate(elf: lief.ELF.Binary, image: Image) -> None:
    for relocation in elf.relocations:
        kind, slot = relocation.type, relocation.address
        if kind in _LOADER_SLOTS:
            image.loader_slots.add(slot)
        if kind in _TO_ADDRESSES:
            # Packed relocations leave the addend in the slot itself.
            target = relocation.addend or int.from_bytes(image.read(slot, 8), "little")
            image.pointers[slot] = target
        elif relocation.purpose not in _FOR_THE_LOADER:
            continue  # `--emit-relocs` keeps the linker's own, which the loader never sees
        elif kind in _TO_SYMBOLS and (symbol := relocation.symbol):
            if symbol.shndx and kind != _Relocation.X86_64_COPY:
                image.pointers[slot] = symbol.value + relocation.addend  # one of its own exports
            else:
                image.imports[slot] = _text(symbol.name).partition("@")[0]
                image.pointers.pop(slot, None)
