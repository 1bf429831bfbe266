"""A separate debug file, a PDB and a dSYM, each beside its sound program."""

from __future__ import annotations

from functools import cache

from fuzz import edits
from heedful.binary.formats.loading import load


@cache
def pairs() -> tuple[list[bytes], list[bytes]]:
    programs, others = [], []
    for platform in "elf-x86", "elf-aarch64", "pe-x86", "macho-aarch64":
        with edits.built(platform) as (original, stripped, _):
            programs.append(stripped.read_bytes())
            others.append(original.with_suffix(".pdb" * platform.startswith("pe")).read_bytes())
    return programs, others


def seeds() -> list[bytes]:
    return edits.seeds(pairs()[0])


def read(data: bytes) -> object:
    programs, others = pairs()
    found = {"/.build-id/names": edits.damaged(others, data)}  # there, no CRC is checked
    return load(programs[edits.choice(programs, data)], found=found)[0].symbols
