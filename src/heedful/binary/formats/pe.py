"""Windows' PE files to images: programs, DLLs and drivers."""

from __future__ import annotations

import io
import re
import struct
from collections.abc import Iterator
from functools import cache
from itertools import chain
from pathlib import Path

import lief

from heedful.binary.formats import common, pdata, pdb
from heedful.binary.formats.common import by_address, text, word_at
from heedful.binary.formats.debug_files import DebugFiles
from heedful.binary.formats.guesses import guessed_in
from heedful.binary.formats.image import Image, Region
from heedful.binary.formats.magic import PE_PROCESSORS, other_processor
from heedful.files.errors import HeedfulError

MAX_SECTIONS = 1024

_MACHINES = {0x166: "MIPS", 0x1C0: "32-bit ARM", 0x1C2: "32-bit ARM", 0x1C4: "32-bit ARM"}
_MACHINES |= {0x1F0: "PowerPC", 0x1F2: "PowerPC", 0x200: "Itanium", 0xEBC: "EFI byte code"}
_MACHINES |= {0x5032: "RISC-V", 0x5064: "RISC-V", 0x6264: "LoongArch"}
_OLDER = {b"NE": "a 16-bit Windows program", b"LE": "a VxD driver", b"LX": "an OS/2 program"}
_PACKERS = {"UPX0": "UPX", ".aspack": "ASPack", ".MPRESS1": "MPRESS", ".petite": "Petite"}
_PACKERS |= {".themida": "Themida", ".vmp0": "VMProtect", ".nsp0": "NsPack", ".enigma1": "Enigma"}
_DISCARDABLE, _EXECUTE, _WRITE = 0x2000000, 0x20000000, 0x80000000
_EXPORTS, _EXCEPTIONS, _CERTIFICATES, _DOT_NET = 0, 3, 4, 14
_TO_ADDRESSES = (
    lief.PE.RelocationEntry.BASE_TYPES.HIGHLOW,
    lief.PE.RelocationEntry.BASE_TYPES.DIR64,
)
_FUNCTION, _GO_SYMBOL = 0x20, 0x8
# cdecl's `_name`, stdcall's `_name@8`, fastcall's `@name@8` and vectorcall's `name@@8`.
_ARGUMENT_BYTES = re.compile(r"^[_@]?([^?@][^@]*)@@?\d+$")


def load(content: bytes, debug_files: DebugFiles) -> list[Image]:
    processor = _processor(content)
    pe = _parse(content)
    base = pe.optional_header.imagebase
    if base >> (32 if processor == "x86" else 63):
        raise HeedfulError("damaged: its base lies past the last address")
    entry = pe.optional_header.addressof_entrypoint
    image = Image("pe", processor, [], [], entry and base + entry, processor != "x86", base=base)
    _lay_out(pe, content, image)
    common.refuse_packed(image, content)

    _relocate(pe, image)
    _read_imports(pe, image)
    if exported := pe.get_export():
        image.library_name = text(exported.name)
        image.exports = by_address(_exports(exported, image))
    if tls := pe.tls:
        image.initialisers = list(filter(image.is_code, tls.callbacks))
    if pe.rich_header:  # which only Microsoft's linker writes
        header = pe.optional_header
        image.made_with = [f"MSVC {header.major_linker_version}.{header.minor_linker_version}"]
    _read_tables(pe, image)
    guessed = guessed_in(content)
    own = ((at, name) for at, name in _coff_symbols(pe, image) if at not in guessed)
    symbols = chain(own, _pdb_symbols(pe, image, debug_files))
    image.symbols = by_address(
        (at, name) for at, name in symbols if image.is_code(at) and at not in image.interior
    )
    return [image]


def _undecorated(symbol: str, processor: str) -> str:
    """Without the marks of the calling convention, which no other platform's symbols have."""
    if match := _ARGUMENT_BYTES.match(symbol):
        return match[1]
    return symbol.removeprefix("_") if processor == "x86" else symbol


def _processor(content: bytes) -> str:
    start = int.from_bytes(content[60:64], "little")
    header = content[start : start + 24]
    if not header.startswith(b"PE\0\0") or len(header) < 24:
        if len(content) < 64 or len(content) - 24 < start < 4096:
            raise HeedfulError("truncated: the PE header is incomplete")
        raise HeedfulError(f"not supported: {_OLDER.get(header[:2], 'a DOS program')}")
    machine, count, size = struct.unpack_from("<4xHH12xH", header)
    if count > MAX_SECTIONS:
        raise HeedfulError(f"damaged: it claims {count:,} sections")
    if start + 24 + size + 40 * count > len(content):
        raise HeedfulError("truncated: its section headers lie past the end of the file")
    optional = content[start + 24 : start + 24 + size]
    is_wide = optional.startswith(b"\x0b\x02")
    # Before the processor, since .NET's native images for other systems disguise theirs.
    if any(optional[(112 if is_wide else 96) + 8 * _DOT_NET :][:4]):
        raise HeedfulError("not supported: a .NET assembly; ILSpy shows its code and its names")
    if machine not in PE_PROCESSORS:
        raise other_processor("a PE file", _MACHINES.get(machine, f"machine {machine:#x}"))
    if is_wide == (PE_PROCESSORS[machine] == "x86"):
        raise HeedfulError("damaged: its headers disagree on the size of an address")
    return PE_PROCESSORS[machine]


def _parse(content: bytes) -> lief.PE.Binary:
    config = lief.PE.ParserConfig()
    config.parse_rsrc = config.parse_signature = False
    if (pe := lief.PE.parse(io.BytesIO(content), config)) is None:
        raise HeedfulError("damaged: its PE structures cannot be parsed")
    if pe.is_arm64ec:  # its header says x86-64
        raise other_processor("a PE file", "ARM64EC")
    return pe


def _lay_out(pe: lief.PE.Binary, content: bytes, image: Image) -> None:
    common.refuse_overlap((min(s.sizeof_raw_data, len(content)) for s in pe.sections), content)
    for section in pe.sections:
        name = text(long.string if (long := section.coff_string) else section.name)
        flags = section.characteristics
        if name in _PACKERS:
            raise common.packed_with(_PACKERS[name])
        if flags & (_DISCARDABLE | _EXECUTE) == _DISCARDABLE:
            continue  # relocations, and the debug information that stripping removes
        start, size = image.base + section.virtual_address, section.virtual_size
        stored = min(section.sizeof_raw_data, size := size or section.sizeof_raw_data)
        offset = section.pointerto_raw_data
        if stored and offset + stored > len(content):
            raise HeedfulError(
                f"truncated: it has {len(content):,} bytes, but loads {offset + stored:,}"
            )
        data = content[offset : offset + stored] if offset else b""
        image.regions.append(Region(start, start + size, data, bool(flags & _WRITE)))
        # Only eight letters fit in the header, and the rest go with the symbols.
        name = ".eh_frame" if name == ".eh_fram" else name
        image.sections.setdefault(name, range(start, start + size))
        if flags & _EXECUTE and data:
            image.code.append((start, start + len(data)))
    image.code.sort()


def _relocate(pe: lief.PE.Binary, image: Image) -> None:
    for block in pe.relocations:
        page = image.base + block.virtual_address
        for entry in block.entries:
            if entry.type in _TO_ADDRESSES and (target := word_at(image, page + entry.position)):
                image.pointers[page + entry.position] = target
    if not image.pointers:
        common.find_plain_pointers(image)


def _read_imports(pe: lief.PE.Binary, image: Image) -> None:
    libraries: list[lief.PE.Import | lief.PE.DelayImport] = [*pe.imports, *pe.delay_imports]
    for one in libraries:
        image.needed.append(text(one.name))
        table = one.iat if isinstance(one, lief.PE.DelayImport) else one.import_address_table_rva
        entries: list[lief.PE.ImportEntry | lief.PE.DelayImportEntry] = [*one.entries]
        for index, entry in enumerate(entries):
            slot = image.base + table + index * image.word
            name = _by_ordinal(text(one.name), entry.ordinal) if entry.is_ordinal else entry.name
            image.imports[slot] = _ARGUMENT_BYTES.sub(r"\1", text(name))
            image.loader_slots.add(slot)
            image.pointers.pop(slot, None)


def _by_ordinal(library: str, ordinal: int) -> str:
    name = f"{library.lower().removesuffix('.dll')}#{ordinal}"
    return _known_ordinals().get(name, name)


@cache
def _known_ordinals() -> dict[str, str]:
    lines = Path(__file__).with_name("ordinals.txt").read_text(encoding="ascii").splitlines()
    return dict(line.split() for line in lines if not line.startswith("#"))


def _exports(exported: lief.PE.Export, image: Image) -> Iterator[tuple[int, str]]:
    for entry in exported.entries:
        if not entry.is_forwarded and image.is_code(address := image.base + entry.address):
            if not entry.name:
                image.starts.add(address)
            yield address, _ARGUMENT_BYTES.sub(r"\1", text(entry.name))


def _read_tables(pe: lief.PE.Binary, image: Image) -> None:
    for index, table in enumerate(pe.data_directories):
        start = image.base + table.rva
        if index == _EXCEPTIONS and image.processor != "x86":
            pdata.read(image, image.read(start, table.size))
        if index != _CERTIFICATES and table.size and image.is_code(start):
            image.interior[start] = start + table.size  # the linker merged data into the code
    if frames := image.sections.get(".eh_frame"):
        common.add_frames(image, common.read_frames(image, frames.start, len(frames)))
    if configuration := pe.load_configuration:
        targets = (image.base + target.rva for target in configuration.guard_cf_functions)
        image.starts |= set(filter(image.is_code, targets)) - image.interior.keys()
        # Each indirect call goes through this slot, which the loader points at its own check.
        image.pointers.pop(configuration.guard_cf_dispatch_function_pointer or 0, None)


def _coff_symbols(pe: lief.PE.Binary, image: Image) -> Iterator[tuple[int, str]]:
    starts = [image.base + section.virtual_address for section in pe.sections]
    for symbol in pe.symbols:
        is_function = symbol.type & 0xF0 == _FUNCTION or symbol.type & 0xFF == _GO_SYMBOL
        if is_function and 0 < symbol.section_idx <= len(starts):
            address = starts[symbol.section_idx - 1] + symbol.value
            yield address, _undecorated(text(symbol.name), image.processor)


def _pdb_symbols(pe: lief.PE.Binary, image: Image, files: DebugFiles) -> Iterator[tuple[int, str]]:
    record = bytes(codeview.payload) if (codeview := pe.codeview_pdb) else b""
    found = (pdb.functions_in(content, record) for content in files.values())
    for offset, name, is_decorated in next(filter(None, found), []):
        yield image.base + offset, _undecorated(name, image.processor) if is_decorated else name
