"""Apple's Mach-O files to images, thin or universal."""

from __future__ import annotations

import io
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import lief

from heedful.binary.formats import common
from heedful.binary.formats.common import by_address, text, word_at
from heedful.binary.formats.debug_files import DebugFiles
from heedful.binary.formats.guesses import guessed_in
from heedful.binary.formats.image import Image, Region
from heedful.binary.formats.magic import (
    MACHO_PROCESSORS,
    UNIVERSAL,
    format_of,
    other_format,
    other_processor,
)
from heedful.files.errors import HeedfulError

_MACHINES = {12: "32-bit ARM", 0x200000C: "arm64_32", 18: "PowerPC", 0x1000012: "PowerPC"}
_KINDS = {
    1: "an object file; link it first",
    4: "a core dump",
    10: "debug information; give the program that it belongs to",
    12: "a kernel collection; extract a part of it first",
}
_EXECUTABLE, _POSITION_INDEPENDENT = 2, 0x200000
_WRITE = 2
_Flag = lief.MachO.Section.FLAGS
_INSTRUCTIONS = (_Flag.PURE_INSTRUCTIONS, _Flag.SOME_INSTRUCTIONS)
_STUBS, _INITIALISERS, _FINALISERS, _INITIALISER_OFFSETS = 0x8, 0x9, 0xA, 0x16
_SYMBOL_POINTERS = (0x6, 0x7, 0x10)
_OTHER_STUBS = ("__stub_helper", "__objc_stubs")
_STAB, _DEFINED = 0xE0, 0x0E
_REEXPORT = 0x8
_VARIANT = re.compile(r"(\$(INODE64|UNIX2003|NOCANCEL|DARWIN_EXTSN|1050))+$")


def load(content: bytes, debug_files: DebugFiles) -> list[Image]:
    return [_image(part, processor, debug_files) for processor, part in _slices(content).items()]


def _slices(content: bytes) -> dict[str, bytes]:
    """By processor. Of arm64 and arm64e, or x86-64 and x86-64h, the first stands for both."""
    found: dict[int, bytes] = {}
    for part in _parts(content) if content.startswith(UNIVERSAL) else [content]:
        if format_of(part) != "macho" or part.startswith(UNIVERSAL):
            what = other_format(part)
            raise HeedfulError(
                f"not supported: {what}" if what else "damaged: a slice is not Mach-O"
            )
        if len(part) < 32:
            raise HeedfulError("truncated: the Mach-O header is incomplete")
        found.setdefault(int.from_bytes(part[4:8], "big" if part[0] == 0xFE else "little"), part)
    if MACHO_PROCESSORS.keys().isdisjoint(found):
        names = dict.fromkeys(_MACHINES.get(one, f"machine {one:#x}") for one in found)
        raise other_processor("a Mach-O file", " and ".join(names))
    return {MACHO_PROCESSORS[one]: part for one, part in found.items() if one in MACHO_PROCESSORS}


def _parts(content: bytes) -> list[bytes]:
    row = struct.Struct(">8xII4x" if content.startswith(UNIVERSAL[0]) else ">8xQQ8x")
    table = content[8 : 8 + row.size * content[7]]
    places = list(row.iter_unpack(table.ljust(row.size * content[7], b"\xff")))
    if any(offset + size > len(content) for offset, size in places):
        raise HeedfulError("truncated: a slice lies past the end of the file")
    common.refuse_overlap((size for _, size in places), content)
    return [content[offset : offset + size] for offset, size in places]


def _parse(content: bytes) -> tuple[lief.MachO.Binary, object]:
    """With its owner, which must outlive it."""
    owner = lief.MachO.parse(io.BytesIO(content), lief.MachO.ParserConfig.deep)
    if owner is None or (macho := owner.at(0)) is None:
        raise HeedfulError("damaged: its Mach-O structures cannot be parsed")
    return macho, owner


def _image(content: bytes, processor: str, debug_files: DebugFiles) -> Image:
    kind, _, commands, flags = struct.unpack_from("<IIII", content, 12)
    if kind in _KINDS:
        raise HeedfulError(f"not supported: {_KINDS[kind]}")
    if 28 + commands > len(content):
        raise HeedfulError("truncated: its load commands lie past the end of the file")
    macho, _owner = _parse(content)
    if (encryption := macho.encryption_info) and encryption.crypt_id:
        raise HeedfulError("not supported: encrypted by the App Store; it needs a decrypted copy")
    is_relocatable = kind != _EXECUTABLE or bool(flags & _POSITION_INDEPENDENT)
    image = Image("macho", processor, [], [], 0, is_relocatable, base=macho.imagebase)
    _lay_out(macho, content, image)
    common.refuse_packed(image, content)

    if main := macho.main_command:
        image.entry = image.main = image.base + main.entrypoint
    elif thread := macho.thread_command:
        image.entry = thread.pc
    for library in macho.libraries:
        if library.command == lief.MachO.LoadCommand.TYPE.ID_DYLIB:
            image.library_name = _file_name(library)
        else:
            image.needed.append(_file_name(library))
    if target := macho.build_version or macho.version_min:
        image.made_with = [f"Apple SDK {'.'.join(map(str, target.sdk[:2]))}"] * any(target.sdk)
    exported = dict(_exports(macho, image.base))
    image.exports = by_address((at, name) for name, at in exported.items() if image.is_code(at))
    guessed = guessed_in(content)
    own = ((at, name) for at, name in _symbols(macho) if at not in guessed)
    symbols = chain(own, _dsym_symbols(macho, processor, debug_files))
    image.symbols = by_address((at, name) for at, name in symbols if image.is_code(at))
    if image.symbols == image.exports:  # Apple's `strip` leaves these in the table
        image.symbols = {}
    if not is_relocatable:
        common.find_plain_pointers(image)
    _fix_up(macho, image, exported)
    _read_tables(macho, image)
    return image


def _lay_out(macho: lief.MachO.Binary, content: bytes, image: Image) -> None:
    common.refuse_overlap((min(s.file_size, len(content)) for s in macho.segments), content)
    for segment in macho.segments:
        address, name = segment.virtual_address, text(segment.name)
        end = segment.file_offset + segment.file_size
        if name in ("__XHDR", "UPX_DATA"):
            raise common.packed_with("UPX")
        if name == "__DWARF":
            continue
        if end > len(content):
            raise HeedfulError(f"truncated: it has {len(content):,} bytes, but loads {end:,}")
        if (address + max(segment.virtual_size, segment.file_size)) >> 64:
            raise HeedfulError("damaged: a segment ends past the last address")
        whole = range(address, address + segment.virtual_size)
        sections = [section for section in segment.sections if section.virtual_address in whole]
        if not sections:
            continue  # the page at zero, and the loader's own tables
        # A segment also loads the header, or padding, and stripping changes both.
        start = min(section.virtual_address for section in sections)
        stop = min(whole.stop, max(section.virtual_address + section.size for section in sections))
        data = content[segment.file_offset + start - address : end][: stop - start]
        image.regions.append(Region(start, stop, data, bool(segment.init_protection & _WRITE)))
        for section in sections:
            span = range(at := section.virtual_address, min(at + section.size, stop))
            image.sections.setdefault(text(section.name), span)
            is_stub = _kind(section) == _STUBS or section.name in _OTHER_STUBS
            is_stored = at < span.stop <= start + len(data)
            if _has_instructions(section) and is_stored and not is_stub:
                image.code.append((span.start, span.stop))
            if (name, section.name) == ("__DATA", "__const") and not image.protected:
                image.protected = span
        if name == "__DATA_CONST":
            image.protected = range(start, stop)
    image.code.sort()


def _kind(section: lief.MachO.Section) -> int:
    return int(getattr(section.type, "value", section.type)) & 0xFF


def _has_instructions(section: lief.MachO.Section) -> bool:
    return any(map(section.has, _INSTRUCTIONS))


def _plain(name: str | bytes) -> str:
    """Without the underscore, and the variant of a system's function: `_stat$INODE64`."""
    return _VARIANT.sub("", text(name).removeprefix("_"))


def _file_name(library: lief.MachO.DylibCommand) -> str:
    """LIEF's own `name` fails on one that is not UTF-8."""
    command = bytes(library.data)
    path = command[int.from_bytes(command[8:12], "little") :].partition(b"\0")[0]
    return text(path).rpartition("/")[2]


def _exports(macho: lief.MachO.Binary, base: int) -> Iterator[tuple[str, int]]:
    if trie := macho.dyld_exports_trie or macho.dyld_info:
        for export in trie.exports:
            if (symbol := export.symbol) and not export.flags & _REEXPORT:
                yield _plain(symbol.name), base + export.address


def _symbols(macho: lief.MachO.Binary) -> Iterator[tuple[int, str]]:
    for symbol in macho.symbols:
        if symbol.raw_type & (_STAB | _DEFINED) == _DEFINED:
            yield symbol.value, _plain(symbol.name)


def _dsym_symbols(
    macho: lief.MachO.Binary, processor: str, files: DebugFiles
) -> Iterator[tuple[int, str]]:
    for content in files.values():
        with suppress(HeedfulError, KeyError):
            other, _owner = _parse(_slices(content[:])[processor])
            if macho.uuid and other.uuid and list(macho.uuid.uuid) == list(other.uuid.uuid):
                yield from _symbols(other)
                return


def _fix_up(macho: lief.MachO.Binary, image: Image, exported: dict[str, int]) -> None:
    for rebase in macho.relocations:
        if isinstance(rebase, lief.MachO.RelocationFixup):
            # LIEF adds the base to arm64e's plain targets, which have it already.
            is_twice = not image.region_of(rebase.target) and image.region_of(
                rebase.target - image.base
            )
            image.pointers[rebase.address] = rebase.target - image.base * bool(is_twice)
        elif isinstance(rebase, lief.MachO.RelocationDyld):
            image.pointers[rebase.address] = word_at(image, rebase.address)
    for binding in macho.bindings:
        if not (symbol := binding.symbol):
            continue
        slot, name = binding.address, _plain(symbol.name)
        if name in exported and binding.library_ordinal <= 0:  # its own, unless another overrides
            image.pointers[slot] = exported[name] + binding.addend
        else:
            image.imports[slot] = name
            image.pointers.pop(slot, None)


def _read_tables(macho: lief.MachO.Binary, image: Image) -> None:
    for section in macho.sections:
        kind, data = _kind(section), image.read(at := section.virtual_address, section.size)
        slots = range(at, at + len(data), image.word)
        if kind in _SYMBOL_POINTERS or section.name == "__objc_selrefs":
            image.loader_slots.update(slots)
        elif kind in (_INITIALISERS, _FINALISERS):
            image.initialisers += [image.pointers[s] for s in slots if s in image.pointers]
        elif kind == _INITIALISER_OFFSETS:
            offsets = struct.unpack_from(f"<{len(data) // 4}I", data)
            image.initialisers += [image.base + offset for offset in offsets]
    if table := macho.data_in_code:
        for entry in table.entries:
            image.interior[image.base + entry.offset] = image.base + entry.offset + entry.length
    if starts := macho.function_starts:
        image.starts = set(filter(image.is_code, (image.base + at for at in starts.functions)))
    if frames := image.sections.get("__eh_frame"):
        common.add_frames(
            image, common.read_frames(image, frames.start, frames.stop - frames.start)
        )
