"""What a file is, by its first bytes. Every run imports this, so it imports no parser."""

from __future__ import annotations

import re

ELF_MAGIC = b"\x7fELF"
UNIVERSAL = (b"\xca\xfe\xba\xbe", b"\xca\xfe\xba\xbf")

_FORMATS = {
    "elf": re.compile(ELF_MAGIC),
    "pe": re.compile(rb"(?s)MZ.{0,61}\0"),  # text may begin with these letters too
    # Where a universal file counts its slices, a Java class has its version, which is at least 45.
    "macho": re.compile(
        rb"[\xce\xcf]\xfa\xed\xfe|\xfe\xed\xfa[\xce\xcf]|\xca\xfe\xba[\xbe\xbf]\0\0\0[\x01-\x2c]"
    ),
}
_OTHER_FORMATS = {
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
    return next((name for name, magic in _FORMATS.items() if magic.match(start)), None)


def other_format(start: bytes) -> str | None:
    """What a file is, if it is a kind of compiled code that cannot be read."""
    found = (what for magic, what in _OTHER_FORMATS.items() if start.startswith(magic))
    return None if format_of(start) else next(found, None)


def is_program(start: bytes) -> bool:
    """Whether a file begins like an executable or a library, for any processor."""
    match format_of(start):
        case "elf":
            return max(start[16:18], default=0) in _ELF_PROGRAMS
        case "macho" if not start.startswith(UNIVERSAL):
            return max(start[12:16], default=1) not in (_MACHO_OBJECT, _MACHO_CORE, _MACHO_DEBUG)
        case other:
            return other is not None
