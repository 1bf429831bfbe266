"""ELF files, through the headers, the image, the analysis and the writing of symbols."""

from __future__ import annotations

import subprocess
import tempfile
from functools import cache
from pathlib import Path

from fuzz import edits
from heedful.binary.formats.headers import read_headers, with_section_table
from heedful.binary.formats.symbols import Symbol
from heedful.binary.program import call_text
from heedful.binary.reader import read_program
from heedful.binary.writing.elf import with_symbols
from heedful.papers.nero.paths import sample_calls

SOURCE = Path(__file__).parents[2] / "tests/binary/program.c"
COMPACT = "-Wl,-z,noseparate-code,-z,max-page-size=16,-z,common-page-size=16"
BUILDS = ("-O2", "-O0 -no-pie -fno-pie -fno-asynchronous-unwind-tables", "-Os -shared -fPIC")


@cache
def programs() -> list[bytes]:
    found = []
    with tempfile.TemporaryDirectory() as folder:
        for flags in BUILDS:
            out = Path(folder, "program")
            # By its bare name, or `assert` would store the path and no finding could be replayed.
            command = ["gcc", *flags.split(), COMPACT, SOURCE.name, "-o", out]
            subprocess.run(command, check=True, cwd=SOURCE.parent)
            whole = out.read_bytes()
            subprocess.run(["strip", out], check=True)
            found += [whole, out.read_bytes(), with_section_table(whole, [], 0)]
    for platform in "elf-x86", "elf-aarch64":
        with edits.built(platform, "-Wl,--pack-dyn-relocs=android+relr") as built:
            found.append(built.original.read_bytes())
    return found


def seeds() -> list[bytes]:
    return edits.seeds(programs())


def read(data: bytes) -> object:
    content = edits.damaged(programs(), data)
    program = read_program(content, paths=sample_calls)
    calls = [call_text(site, program.symbols) for one in program.routines for site in one.calls]
    names = [Symbol("named", one.address, one.size) for one in program.routines]
    if not read_headers(with_symbols(content, names)).sections:
        raise AssertionError("the copy with symbols has no readable section table")
    if len(program.symbols) > len(program.exports) and len(data) % 4 == 0:
        read_program(content, labelled=True)
    return calls
