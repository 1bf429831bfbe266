"""Mach-O files, thin and universal, through the image and the analysis."""

from __future__ import annotations

from contextlib import suppress
from functools import cache

from fuzz import edits
from heedful.binary.reader import read_program
from heedful.binary.writing.copies import with_symbols
from heedful.files.errors import HeedfulError
from tests.binary.test_formats import universal
from tests.binary.test_formats_macho import chained


@cache
def programs() -> list[bytes]:
    found = []
    for platform in "macho-x86-64", "macho-aarch64":
        with edits.built(platform) as built:
            found.append(built.original.read_bytes())
    return [*found, universal(*found), chained(6, [2 << 51 | 0x1000, 1 << 63])]


def seeds() -> list[bytes]:
    return edits.seeds(programs())


def read(data: bytes) -> object:
    content = edits.damaged(programs(), data)
    program = read_program(content)
    with suppress(HeedfulError):  # it may have no table to add to
        with_symbols(content, "", {})
    return program
