"""The decoder beside LLVM's, on every instruction of a C library."""

import random
import re
from dataclasses import replace
from pathlib import Path

import pytest

from heedful.binary.formats.image import Region
from heedful.binary.formats.loading import load
from heedful.binary.processors import instructions as ir
from heedful.binary.processors.aarch64 import AArch64
from tests.binary.toolchains import tool

CONTROL = {"bl": ir.CALL, "blr": ir.CALL, "b": ir.JUMP, "br": ir.JUMP, "ret": ir.STOP}
CONTROL |= dict.fromkeys(["cbz", "cbnz", "tbz", "tbnz"], ir.BRANCH)
CONTROL |= dict.fromkeys(["brk", "hlt"], ir.STOP)


@pytest.fixture(scope="module")
def library():
    path = Path(tool("aarch64-linux-gnu-gcc", "-print-file-name=libc.so.6").strip())
    return path, load(path.read_bytes())[0]


@pytest.fixture(scope="module")
def pairs(library):
    """Each distinct instruction as LLVM prints it, with its steps when decoded alone."""
    path, image = library
    listing = tool("llvm-objdump", "-d", "--no-show-raw-insn", "-j", ".text", path)
    rows = re.findall(r"(?m)^ +(\w+):\s+(\S+)\s*?([^<\n/]*)", listing)
    distinct = {(name, operands.strip()): int(at, 16) for at, name, operands in rows}
    processor = AArch64(image)
    assert len(distinct) > 50_000
    return [(*text, processor.decode(at, at + 4)[1]) for text, at in distinct.items()]


def number(register):
    return {"sp": 31, "xzr": ir.NONE, "wzr": ir.NONE}.get(register) or int(register[1:])


def test_control_and_destinations(pairs):
    for name, operands, (step, *_) in pairs:
        kind = ir.BRANCH if name.startswith("b.") else CONTROL.get(name)
        assert (step.kind if step.kind >= ir.CALL else None) == kind, (name, operands)
        if destination := (kind or name == "adrp") and re.search(r"(?<!#)0x\w+$", operands):
            assert step.value == int(destination[0], 16), (name, operands)


def test_constants(pairs):
    seen = 0
    for name, operands, (step, *_) in pairs:
        found = re.fullmatch(r"([wx])\d+, (?:[wx]\d+, )?#(-?\w+)", operands)
        if found and name in ("mov", "and", "orr", "eor", "tst", "cmp", "lsl", "lsr", "asr"):
            modulus, seen = 1 << (64 if found[1] == "x" else 32), seen + 1
            assert step.constant % modulus == int(found[2], 0) % modulus, (name, operands)
    assert seen > 3000


def test_loads_and_stores(pairs):
    seen = 0
    for name, operands, steps in pairs:
        found = re.fullmatch(r"([wx]\w+), (?:([wx]\w+), )?\[(\w+)(?:, #(-?\w+))?\]", operands)
        if found and re.fullmatch(r"(ld|st)(u?r(s?[bh]|sw)?|p)", name):
            first, second, base, offset = found.groups()
            moved = [(first, 0)] + [(second, 8 if first[0] == "x" else 4)] * bool(second)
            expected = {
                (ir.LOAD, number(register), number(base), int(offset or "0", 0) + more)
                if name.startswith("ld")
                else (ir.STORE, number(base), number(register), int(offset or "0", 0) + more)
                for register, more in moved
            }
            assert {step[:4] for step in steps} == expected, (name, operands)
            seen += 1
    assert seen > 10_000


def test_any_word_decodes(library):
    noise = random.Random(0).randbytes(200_000)
    image = replace(library[1], regions=[Region(0, len(noise), noise, False)])
    addresses, steps = AArch64(image).decode(0, len(noise))
    assert addresses == sorted(set(addresses)) and len(steps) >= len(noise) // 4
    assert all(-1 <= register < 32 for step in steps for register in (step.target, step.source))
