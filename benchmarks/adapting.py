"""Adapt to four fifths of a project's files and score the rest: `python -m benchmarks.adapting`."""

from __future__ import annotations

import argparse
import random
import tempfile
import time
from pathlib import Path

import heedful
from benchmarks.projects import print_row, read_files


def f1(paths: list[str], model: str) -> float:
    *_, overall = heedful.evaluate(paths, model=model)
    return overall.figures["f1"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", type=Path, nargs="+", help="each named after its language")
    parser.add_argument("--model", default="source-namer")
    options = parser.parse_args()
    print_row("Language", "Functions to learn from", "Seconds", "F1 before", "F1 after", "Gain")
    for project in options.projects:
        files = read_files(project, groups=())
        paths = random.Random(0).sample(list(files), len(files))
        unseen, learned = paths[: len(paths) // 5], paths[len(paths) // 5 :]
        with tempfile.TemporaryDirectory() as out:
            began = time.monotonic()
            heedful.train("name", learned, out=out, start_from=options.model, minutes=5)
            seconds = round(time.monotonic() - began)
            before, after = f1(unseen, options.model), f1(unseen, out)
        functions = sum(len(files[path]) for path in learned)
        print_row(project.name, f"{functions:,}", seconds, before, after, after - before)


if __name__ == "__main__":
    main()
