"""GNNs with and without a fully adjacent last layer.

`python -m benchmarks.adjacency folds TU_FOLDER` runs GIN on its ten folds, and
`... qm9 FOLDER` runs GINE on three targets, learning from the validation file.
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path
from statistics import mean, stdev
from typing import Any

import heedful
from benchmarks.projects import print_row
from heedful.cli.tuning import tune_process

# Each target's place, and the factor by which published errors are divided.
QM9 = {"mu": (0, 0.066513725), "alpha": (1, 0.012235489), "HOMO": (2, 0.071939046)}


def score(data: Path, test: Path | None, metric: str, **settings: Any) -> float:
    with tempfile.TemporaryDirectory() as out:
        found = heedful.train("graph", data, out=out, **settings)
        return [*(heedful.evaluate(test, model=out) if test else found)][-1].figures[metric]


def folds(folder: Path, steps: int) -> None:
    print_row("Set", "Fully adjacent", "Accuracy", "Standard deviation")
    for everywhere in (False, True):
        settings = {"model_type": "gin", "fully_adjacent": everywhere, "steps": steps}
        splits = (f"{folder / folder.name}_splits.json:{fold}" for fold in range(10))
        scores = [100 * score(folder, None, "accuracy", split=one, **settings) for one in splits]
        print_row(folder.name, everywhere, mean(scores), stdev(scores))


def qm9(folder: Path, steps: int) -> None:
    print_row("Target", "Error", "With +FA", "Change")
    files = folder / "valid.jsonl.gz", folder / "test.jsonl.gz"
    for name, (place, factor) in QM9.items():
        settings = {"model_type": "gine", "target": f"targets.{place}", "steps": steps}
        plain, full = (
            score(*files, "mae", fully_adjacent=fa, **settings) / factor for fa in (False, True)
        )
        print_row(name, f"{plain:.2f}", f"{full:.2f}", f"{full / plain - 1:+.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["folds", "qm9"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", type=int, default=1000)
    options = parser.parse_args()
    tune_process()
    (folds if options.measure == "folds" else qm9)(options.folder, options.steps)


if __name__ == "__main__":
    main()
