"""The language that a program was written in, by the runtime that it carries or imports."""

from __future__ import annotations

from itertools import chain

from heedful.binary.demangling import demangled
from heedful.binary.formats.image import CPP, RUST, C, Image

# Its standard library's panic locations, as rustup and as distributions build it.
_OF_RUST = (b"/rustc/", b"library/core/src/", b"library\\core\\src\\", b"src/libcore/")
# The type information of a runtime that is linked in, by Itanium's scheme and by MSVC's.
_OF_CPP = (b"N10__cxxabiv1", b".?AV", b".?AU")


def written_in(image: Image) -> str:
    """Any but Go, whose table of functions tells."""

    def holds(marks: tuple[bytes, ...]) -> bool:
        return any(mark in region.data for region in image.regions for mark in marks)

    # Each is demangled here, where a name that is made to expand without end meets the limits.
    mangled = list(filter(demangled, chain(image.imports.values(), *image.exports.values())))
    if holds(_OF_RUST) or any(name.startswith("_R") for name in mangled):
        return RUST
    if mangled or holds(_OF_CPP) or "__gxx_personality_v0" in image.imports.values():
        return CPP
    return C
