"""PE files for each processor, through the image and the analysis."""

from __future__ import annotations

from functools import cache

from fuzz import edits
from heedful.binary.reader import read_program
from heedful.binary.writing.copies import with_symbols


@cache
def programs() -> list[bytes]:
    found = []
    for platform in "pe-x86-64", "pe-x86", "pe-aarch64":
        with edits.built(platform, "-Wl,/export:exported_sum") as built:
            found.append(built.original.read_bytes())
    for platform in "pe-x86-64", "pe-x86":  # with COFF symbols, handlers and .eh_frame
        with edits.built(platform, "-Wl,--strip-debug", "gcc") as built:
            found.append(built.original.read_bytes())
    return found


def seeds() -> list[bytes]:
    return edits.seeds(programs())


def read(data: bytes) -> object:
    content = edits.damaged(programs(), data)
    return read_program(content).routines, with_symbols(content, "", {})
