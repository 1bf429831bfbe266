"""The libraries of static programs: `python -m benchmarks.make_up WORK [--split validation]`.

A library counts if the linker's map gives it at least five functions. The project that stands for
the author's code is hidden from the memory, but its messages may still name it. The baseline lists
each library with one trusted match.
"""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import heedful
from benchmarks.linked import Linked, programs
from benchmarks.projects import print_row
from heedful.binary.formats.loading import load
from heedful.binary.labels import shown
from heedful.binary.overview.libraries import make_up
from heedful.binary.program import Program
from heedful.binary.reader import read_program
from heedful.binary.recognition.recogniser import TRUSTED, Likeness
from heedful.naming.metrics import percent

_LEAST_FUNCTIONS = 5


def truth_of(linked: Linked, program: Program) -> dict[int, str]:
    truth = {one.address: linked.project_at(one.address) for one in program.routines}
    for at, (symbol, *_) in load(linked.unstripped.read_bytes())[0].symbols.items():
        if at in truth and shown(symbol).startswith(("std::", "__gnu_cxx::")):
            truth[at] = "libstdc++"  # its templates are compiled with their user
    return truth


def scored(
    linked: Linked, truth: dict[int, str], program: Program, likenesses: Sequence[Likeness | None]
) -> tuple[Counter[str], list[str]]:
    """The counts, and a row of the table."""
    sizes = Counter(truth.values())
    there = {name for name, size in sizes.items() if size >= _LEAST_FUNCTIONS} - {linked.own}
    owners, evidence, versions = make_up(program, likenesses)
    matched = {
        at: one.library
        for at, one in zip(truth, likenesses, strict=True)
        if one and one.confidence >= TRUSTED
    }
    counts = Counter(libraries=len(there), own=sizes[linked.own], functions=len(truth))
    for way, said, listed in (("", owners, {*evidence}), ("plain ", matched, {*matched.values()})):
        kept = [at for at in truth if said.get(at, linked.own) == linked.own]
        counts[way + "found"] = len(there & listed)
        counts[way + "false"] = len(listed - sizes.keys())
        counts[way + "right"] = sum(said.get(at, linked.own) == truth[at] for at in truth)
        counts[way + "kept"] = len(kept)
        counts[way + "own kept"] = sum(truth[at] == linked.own for at in kept)
    found = (f"{name} {versions.get(name, '')}".strip() for name in sorted(there & {*evidence}))
    lists = found, sorted(there - {*evidence}), sorted({*evidence} - sizes.keys())
    return counts, [linked.own, linked.platform, *map(", ".join, lists)]


def shares(counts: Counter[str], way: str = "") -> list[float]:
    kept = counts[way + "own kept"]
    wholes = counts["functions"], counts["own"], counts[way + "kept"]
    return list(map(percent, (counts[way + "right"], kept, kept), wholes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--split", choices=("validation", "test"), default="test")
    parser.add_argument("--model", default="binary-namer")
    options = parser.parse_args()
    recogniser, total = heedful.load_model(options.model).recogniser, Counter[str]()
    columns = "Functions placed", "Own kept", "Of those kept, own"
    print_row("Own code", "Platform", "Found", "Missed", "False", *columns)
    for linked in programs(options.work.resolve(), options.split):
        program = read_program(linked.stripped.read_bytes())
        hidden = recogniser.memory.entries.sources_of(linked.own)
        likenesses = list(map(recogniser.likeness_of, recogniser.recognise(program, hidden)))
        counts, row = scored(linked, truth_of(linked, program), program, likenesses)
        print_row(*row, *shares(counts))
        total += counts
    for title, way in (("All", ""), ("Matches alone", "plain ")):
        found, false = total[way + "found"], total[way + "false"]
        print_row(title, "", found, total["libraries"] - found, false, *shares(total, way))


if __name__ == "__main__":
    main()
