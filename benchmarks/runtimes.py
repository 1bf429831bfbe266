"""Names in programs that are mostly runtime: `python -m benchmarks.runtimes WORK [MODEL...]`.

They are linked with Debian 13's glibc and libstdc++, and Rust is this machine's. The recipe keeps
those versions out of the memory. It needs what the recipe needs, and rustc.
"""

from __future__ import annotations

import argparse
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import heedful
from benchmarks.projects import print_row
from heedful.binary.answers import NamedRoutine
from heedful.binary.program import Program
from heedful.binary.reader import read_program
from heedful.naming.metrics import Tally, percent
from recipes.binary_namer.building import TARGETS
from recipes.binary_namer.registries import Registries
from recipes.common import run

HERE = Path(__file__).parent
RUNTIMES = dict.fromkeys(("libc6-dev", "libgcc-14-dev", "libstdc++-14-dev"), "")


def build(work: Path) -> Iterator[Path]:
    (folder := work / "runtimes").mkdir(parents=True, exist_ok=True)
    for platform in (one for one in TARGETS if one.startswith("elf")):
        for compiler, source in ("gcc", "static.c"), ("g++", "sample.cpp"):
            if not (program := folder / f"{source}, {platform}").exists():
                with tempfile.TemporaryDirectory() as name:
                    for file in Registries(work / "apt").download("trixie", platform, RUNTIMES):
                        run("dpkg-deb", "--extract", file, name)
                    places = [f"-B{one.parent}" for one in Path(name).rglob("crt[1b]*.o")]
                    for real in Path(name).rglob("libm-2*.a"):  # libm.a points to this machine's
                        shutil.copy(real, real.with_name("libm.a"))
                    flags = ["-O2", "-static", *places, *(f"-L{one[2:]}" for one in places)]
                    run(f"{TARGETS[platform]}-{compiler}", *flags, HERE / source, "-o", program)
            yield program
    if not (program := folder / "sample.rs, elf-x86-64").exists():
        run("rustc", "-O", "--edition=2021", HERE / "sample.rs", "-o", program)
    yield program


def figures(model: heedful.BinaryNamer, program: Program) -> list[object]:
    began = time.process_time()
    answers = list(model.name(program))
    seconds, whole, confident, right = time.process_time() - began, Tally(), Tally(), 0
    for routine, answer in zip(program.routines, answers, strict=True):
        named = NamedRoutine("", program, routine, answer, model.threshold)
        if case := named.case():
            right += answer.guesses[0].name in program.labels[routine.address]
            for tally in (whole, confident) if named.record(False).confident else (whole,):
                tally.add(*case.outcome[:2])
    shares = (percent(count, whole.functions) for count in (right, confident.functions))
    return [
        f"{whole.functions:,}",
        whole.f1,
        whole.exact_match,
        *shares,
        confident.precision,
        seconds,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("models", nargs="*", default=["binary-namer"])
    options = parser.parse_args()
    programs = {f.name: read_program(f.read_bytes(), labelled=True) for f in build(options.work)}
    for name in options.models:
        model, began = heedful.load_model(name, device="cpu"), time.process_time()
        entries = len(model.recogniser.memory.entries)
        print(f"\n{name}: {entries:,} functions, unpacked in {time.process_time() - began:.2f} s\n")
        columns = "Functions|F1|Exact|With its path|Confident|Their precision|Seconds of CPU"
        print_row("Program", *columns.split("|"))
        for title, program in programs.items():
            print_row(title, *figures(model, program))


if __name__ == "__main__":
    main()
