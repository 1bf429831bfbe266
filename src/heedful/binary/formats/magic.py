"""What a file is, by its first bytes. Every run imports this, so it imports no parser."""

from __future__ import annotations

from heedful.files.errors import HeedfulError
from heedful.files.inputs import PROGRAM_STARTS

UNIVERSAL = (b"\xca\xfe\xba\xbe", b"\xca\xfe\xba\xbf")
PE_PROCESSORS = {0x8664: "x86-64", 0x14C: "x86", 0xAA64: "aarch64"}
MACHO_PROCESSORS = {0x1000007: "x86-64", 7: "x86", 0x100000C: "aarch64"}

_OTHER_FORMATS = {
    b"!<arch>\ndebian-binary": "a Debian package; unpack it with `dpkg-deb -x`",
    b"!<arch>\n": "a static archive; link it into an executable first",
    b"!<thin>\n": "a static archive; link it into an executable first",
    b"\xca\xfe\xba\xbe": "a Java class",
    b"\x00asm": "a WebAssembly module",
    b"dex\n0": "Android's Dalvik bytecode",
    b"BC\xc0\xde": "LLVM bitcode; compile and link it first",
    b"Microsoft C/C++ MSF": "a PDB file; give the program that it belongs to",
    b"dyld_v1 ": "a dyld shared cache; extract a library from it first",
}
_ELF_PROGRAMS = (2, 3)
_MACHO_OBJECT, _MACHO_CORE, _MACHO_DEBUG = 1, 4, 10


def format_of(start: bytes) -> str | None:
    return next((name for name, magic in PROGRAM_STARTS.items() if magic.match(start)), None)


def other_format(start: bytes) -> str | None:
    """What a file is, if it is a kind of compiled code that cannot be read."""
    found = (what for magic, what in _OTHER_FORMATS.items() if start.startswith(magic))
    return None if format_of(start) else next(found, None)


def other_processor(file: str, processor: str) -> HeedfulError:
    return HeedfulError(
        f"not supported: {file} for {processor}; only x86-64, x86 and AArch64 are read"
    )


def is_program(start: bytes) -> bool:
    """Whether a file begins like an executable or a library, for any processor."""
    match format_of(start):
        case "elf":
            return max(start[16:18], default=0) in _ELF_PROGRAMS
        case "macho" if not start.startswith(UNIVERSAL):
            return max(start[12:16], default=1) not in (_MACHO_OBJECT, _MACHO_CORE, _MACHO_DEBUG)
        case other:
            return other is not None
