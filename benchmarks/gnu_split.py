"""Train on four fifths of the GNU executables and score the rest, as Nero's first setting does.

`python -m benchmarks.gnu_split CORPUS OUT TYPE...`, where CORPUS is the binary recipe's.
"""

from __future__ import annotations

import argparse
import random
from pathlib import Path

import heedful
from benchmarks.clock import cpu_minutes
from benchmarks.projects import print_row

GNU = "bash bc bison coreutils findutils grep gzip m4 make nano patch readline sed tar"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("types", nargs="+")
    parser.add_argument("--minutes", type=float, default=4)
    options = parser.parse_args()
    files = sorted(f for name in GNU.split() for f in options.corpus.glob(f"{name}_*_elf-x86-64/*"))
    random.Random(0).shuffle(files)
    unseen, learned = files[: len(files) // 5], files[len(files) // 5 :]
    print_row("Model", "Functions", "Precision", "Recall", "F1")
    for kind in options.types:
        with cpu_minutes():
            heedful.train(
                "name",
                learned,
                out=options.out / kind,
                model_type=kind,
                minutes=options.minutes,
                overwrite=True,
            )
        *_, overall = heedful.evaluate(unseen, model=options.out / kind)
        print_row(kind, *map(overall.figures.get, ("functions", "precision", "recall", "f1")))


if __name__ == "__main__":
    main()
