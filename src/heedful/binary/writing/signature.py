"""An ad hoc code signature, as linkers make one. Apple's processors run no code that has none."""

from __future__ import annotations

import hashlib
import struct

_PAGE_BITS, _HASH_BYTES, _SHA_256 = 12, 32, 2
_EMBEDDED, _CODE_DIRECTORY = 0xFADE0CC0, 0xFADE0C02
_VERSION, _AD_HOC_BY_LINKER = 0x20400, 0x20002
_INDEX = struct.Struct(">IIIII4x")  # with its one entry
_DIRECTORY = struct.Struct(">IIIIIIIIIBBxB24xQQQ")


def size_of(code_size: int, identifier: bytes) -> int:
    return _hashes_at(identifier) + _HASH_BYTES * len(_pages(code_size))


def sign(code: bytes, identifier: bytes, text: range, is_program: bool) -> bytes:
    """`code` is all that precedes the signature, and `text` is where it has its `__TEXT`."""
    size, hashes_at, pages = (
        size_of(len(code), identifier),
        _hashes_at(identifier),
        _pages(len(code)),
    )
    index = _INDEX.pack(_EMBEDDED, size, 1, 0, _INDEX.size)
    directory = _DIRECTORY.pack(
        *(_CODE_DIRECTORY, size - len(index), _VERSION, _AD_HOC_BY_LINKER),
        *(hashes_at - len(index), _DIRECTORY.size, 0, len(pages), len(code)),
        *(_HASH_BYTES, _SHA_256, _PAGE_BITS, text.start, text.stop - text.start, is_program),
    )
    hashes = (hashlib.sha256(code[at : at + pages.step]).digest() for at in pages)
    return b"".join([(index + directory + identifier).ljust(hashes_at, b"\0"), *hashes])


def identifier_of(signature: bytes) -> bytes:
    """From its code directory, which comes first."""
    directory = signature[int.from_bytes(signature[16:20]) :]
    return directory[int.from_bytes(directory[20:24]) :][:1024].partition(b"\0")[0] or b"a.out"


def _pages(size: int) -> range:
    return range(0, size, 1 << _PAGE_BITS)


def _hashes_at(identifier: bytes) -> int:
    return (_INDEX.size + _DIRECTORY.size + len(identifier) + 16) & ~15
