"""The readers of facts, on images whose data is damaged: wrong counts, cycles and stray pointers.

The analysis runs once for each program, so that nearly all the time goes to the facts.
"""

from __future__ import annotations

import struct
import subprocess
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

from heedful.binary.analysis.routines import analyse
from heedful.binary.demangling import declared
from heedful.binary.facts.gathering import read_facts
from heedful.binary.facts.go import go_functions
from heedful.binary.formats.image import CPP, RUST, Image, Region
from heedful.binary.formats.loading import load
from heedful.binary.labels import label, shown, words_of
from heedful.binary.program import Routine

SOURCE = Path(__file__).parents[2] / "tests/binary/facts.cpp"
EDIT = struct.Struct("<BHH")  # what to do, to which pointer, and with which other
TABLE = 0x7000_0000  # where the input itself is put, as data that something points to
GO_TABLE = struct.pack("<IxxBB8Q", 0xFFFFFFF1, 1, 8, 1, 0, 0x1100, 104, 0, 0, 104, 72)
GO_FUNCTION = struct.pack("<8I", 0, 16, 16, 0, 0, 0, 0, 0) + b"main.main\0"
SYMBOLS = (b"_ZN2ns3BoxIlED0Ev", b"??_GCircle@@UEAAPEAXI@Z", b"_RNvXs_Cs1_1aNtB4_1SNtB4_1T1f")


@cache
def program() -> tuple[Image, list[Routine]]:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "program")
        subprocess.run(["g++", "-O2", SOURCE, "-o", out], check=True)
        (image,) = load(out.read_bytes())
    return image, analyse(image)


def seeds() -> list[bytes]:
    return [bytes(32 * EDIT.size), GO_TABLE + GO_FUNCTION, *SYMBOLS]


def damaged(data: bytes) -> Image:
    image = program()[0]
    slots, pointers = sorted(image.pointers), {**image.pointers, TABLE - 8: TABLE}
    for action, first, second in EDIT.iter_unpack(data[: len(data) - len(data) % EDIT.size]):
        slot, other = slots[first % len(slots)] + 8 * (action >> 6), slots[second % len(slots)]
        targets = (pointers.get(slot), None, other, other - 8, pointers.get(other), TABLE + second)
        if (target := targets[action % len(targets)]) is None:
            pointers.pop(slot, None)
        else:
            pointers[slot] = target
    listed = range(slots[0], slots[-1])
    return replace(
        image,
        format=("elf", "pe", "macho")[len(data) % 3],
        regions=[*image.regions, Region(TABLE, TABLE + len(data), data, False)],
        pointers=pointers,
        imports={**image.imports, 0: "PyModule_Create2"},
        sections={"__objc_classlist": listed, "__objc_catlist": listed},
    )


def read(data: bytes) -> object:
    image, symbol = damaged(data), data[:200].decode(errors="replace")
    facts = read_facts(image, program()[1], (CPP, RUST)[len(data) % 2])
    return (
        facts,
        go_functions(image),
        shown(symbol),
        declared(symbol),
        words_of(label(symbol) or ""),
    )
