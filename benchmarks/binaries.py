"""Names in unseen programs: `python -m benchmarks.binaries PROJECTS`.

PROJECTS has a folder of unstripped programs for each project.
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import mean

import heedful
from benchmarks.projects import print_row, projects
from heedful.binary.answers import is_scored, true_words
from heedful.binary.formats.loading import load
from heedful.binary.reader import read_program
from heedful.naming.metrics import Tally, percent
from heedful.naming.words import split_words
from heedful.papers.nero.paths import sample_calls


def trained_names(folder: Path) -> set[str]:
    files = (file for file in folder.glob("*/*") if file.suffix != ".pdb")
    tables = (load(file.read_bytes(), str(file))[0].symbols.values() for file in files)
    return {name.partition(".")[0] for table in tables for names in table for name in names}


def tally(files: list[Path], model: object, known: set[str]) -> dict[str, Tally]:
    tallies: dict[str, Tally] = defaultdict(Tally)
    seen = set()
    for file in files:
        program = read_program(
            file.read_bytes(),
            labelled=True,
            paths=sample_calls if isinstance(model, heedful.Nero) else None,
        )
        nearest = nearest_names(model, program)
        for routine, ((best,), _), neighbour in zip(
            program.routines, model.name(program), nearest, strict=True
        ):
            labels = program.labels.get(routine.address, ())
            if is_scored(program, routine) and (labels, routine.shape) not in seen:
                seen.add((labels, routine.shape))
                true = true_words(labels, best.words)
                groups = ["all", *["new"] * known.isdisjoint(labels)]
                groups += ["confident"] * (round(best.confidence, 3) >= (model.threshold or 2))
                for group in groups:
                    tallies[group].add(best.words, true)
                tallies["nearest"].add(neighbour, true_words(labels, neighbour))
    return tallies


def nearest_names(model: object, program: object) -> list[tuple[str, ...]]:
    """The baseline: each function's best match in the memory, however poor."""
    if not isinstance(model, heedful.BinaryNamer):
        return [()] * len(program.routines)
    entries, found = model.recogniser.memory.entries, model.recogniser.recognise(program)
    return [split_words(entries[matches[0].entry].name) if matches else () for matches in found]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", type=Path)
    parser.add_argument("--model", default="binary-namer")
    parser.add_argument("--corpus", type=Path, help="the recipe's, to tell which names are new")
    options = parser.parse_args()
    groups = {project.name: sorted(project.iterdir()) for project in projects(options.projects)}
    model, rows, pooled = heedful.load_model(options.model), [], []
    known = trained_names(options.corpus) if options.corpus else set()
    print_row(
        "Project",
        "Functions",
        "Nearest neighbour F1",
        "Precision",
        "Recall",
        "F1",
        "Exact",
        "F1 on new names",
        "Confident",
        "Their precision",
    )
    for name, files in groups.items():
        t = tally(files, model, known)
        whole, confident = t["all"], t["confident"]
        rows.append(
            [
                t["nearest"].f1,
                whole.precision,
                whole.recall,
                whole.f1,
                whole.exact_match,
                t["new"].f1,
            ]
        )
        pooled.append((confident.functions, whole.functions, confident.hits, confident.suggested))
        print_row(
            name, f"{whole.functions:,}", *rows[-1], percent(*pooled[-1][:2]), confident.precision
        )
    sure, functions, hits, said = map(sum, zip(*pooled, strict=True))
    means = map(mean, zip(*rows, strict=True))
    print_row(
        "Mean; the last two pooled",
        f"{functions:,}",
        *means,
        percent(sure, functions),
        percent(hits, said),
    )


if __name__ == "__main__":
    main()
