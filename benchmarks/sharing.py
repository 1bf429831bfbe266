"""One encoder for describing and finding, or two? `python -m benchmarks.sharing WORK`.

WORK is the describer recipe's. The shared model gets the CPU time of the other two together.
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

from benchmarks.clock import cpu_minutes
from benchmarks.projects import print_row
from heedful.source.describing.task import OBJECTIVES
from heedful.training.loop import Run
from recipes.source_describer import dataset, training

# Each run's objectives, and its multiple of --minutes.
RUNS = {
    "both": (OBJECTIVES, 2),
    "describing": (["describing"], 1),
    "finding": (["finding", "telling"], 1),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--minutes", type=float, default=1)
    options = parser.parse_args()
    functions = dataset.load(options.work / "documented")
    print_row("Trained for", "Updates", *(f"Loss in {name}" for name in OBJECTIVES))
    for title, (names, multiple) in RUNS.items():
        task = training.new_task(functions, {name: OBJECTIVES[name] for name in names})
        with tempfile.TemporaryDirectory() as out, cpu_minutes():
            progress = Run(task, training.schedule(multiple * options.minutes), Path(out)).train()
        losses = (progress.log[-1].get(f"{name}_loss") for name in OBJECTIVES)
        print_row(title, progress.step, *("" if loss is None else f"{loss:.3f}" for loss in losses))


if __name__ == "__main__":
    main()
