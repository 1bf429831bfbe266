"""Executables, through the headers, the image, the analysis and the writing of symbols.

An input chooses a program and changes fields of it, since shifted bytes rarely pass the headers.
"""

from __future__ import annotations

import struct
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from heedful.binary.formats.headers import read_headers, with_section_table
from heedful.binary.formats.symbols import Symbol, with_symbols
from heedful.binary.program import call_text
from heedful.binary.reader import read_program
from heedful.papers.nero.paths import sample_calls

SOURCE = Path(__file__).parents[2] / "tests/binary/program.c"
COMPACT = "-Wl,-z,noseparate-code,-z,max-page-size=16,-z,common-page-size=16"
BUILDS = ("-O2", "-O0 -no-pie -fno-pie -fno-asynchronous-unwind-tables", "-Os -shared -fPIC")
EDIT = struct.Struct("<HBb")  # where, how, and by how much; zeros change nothing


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
    return found


def seeds() -> list[bytes]:
    return [bytes([number]) + bytes(32 * EDIT.size) for number in range(len(programs()))]


def damaged(data: bytes) -> bytes:
    content = bytearray(programs()[sum(data[:1]) % len(programs())])
    for at in range(1, len(data) - EDIT.size + 1, EDIT.size):
        place, how, amount = EDIT.unpack_from(data, at)
        size = 1 << how % 4
        field = slice(start := place * size % len(content), start + size)
        old, top = int.from_bytes(content[field], "little"), 1 << 8 * size
        new = (old + amount, amount, amount * top >> 8, old ^ 1 << amount % 64)[how // 4 % 4]
        content[field] = (new % top).to_bytes(size, "little")
    return bytes(content)


def read(data: bytes) -> object:
    content = damaged(data)
    program = read_program(content, paths=sample_calls)
    calls = [call_text(site, program.symbols) for one in program.routines for site in one.calls]
    names = [Symbol("named", one.address, one.size) for one in program.routines]
    if not read_headers(with_symbols(content, names)).sections:
        raise AssertionError("the copy with symbols has no readable section table")
    if len(program.symbols) > len(program.exports) and len(data) % 4 == 0:
        read_program(content, labelled=True)
    return calls
