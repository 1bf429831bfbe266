"""Two installs of heedful side by side: `python -m benchmarks.installs OLD NEW PATH...`.

OLD and NEW are virtual environments. Each one's size, its time for one small file, its rate on a
sample of the source files under the paths, and its F1 on them.
"""

from __future__ import annotations

import argparse
import json
import subprocess
from pathlib import Path
from statistics import median

from benchmarks.processes import measure, samples
from benchmarks.projects import print_row
from benchmarks.speed import SMALL_FILE, name, sizes


def f1_of(python: str, folder: Path) -> float:
    command = [python, "-m", "heedful", "evaluate", str(folder), "--format", "jsonl"]
    lines = subprocess.run(command, capture_output=True, check=False).stdout.splitlines()
    return json.loads(lines[-1])["f1"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("installs", nargs=2, type=Path)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--files", type=int, default=2000)
    options = parser.parse_args()
    pythons = [str(install / "bin/python") for install in options.installs]

    def in_turns(path: Path, repeats: int) -> list[tuple[float, float]]:
        """Each install's median seconds, and its functions."""
        runs = [[measure(name(path), python=one) for one in pythons] for _ in range(repeats)]
        return [(median(u.seconds for u in own), own[0].lines) for own in zip(*runs, strict=True)]

    with samples(options.paths, options.files) as (tree, _):
        on_tree = in_turns(tree, 3)
        rows = {
            "Environment, MB": [sum(sizes(one / "lib").values()) / 1e6 for one in options.installs],
            "One small file, seconds": [seconds for seconds, _ in in_turns(SMALL_FILE, 9)],
            "Functions of the tree": [functions for _, functions in on_tree],
            "Functions a second": [functions / seconds for seconds, functions in on_tree],
            "F1": [f1_of(python, tree) for python in pythons],
        }
    print_row("", "Old", "New", "Ratio")
    for title, (old, new) in rows.items():
        print_row(title, f"{old:,.2f}", f"{new:,.2f}", f"{new / old:.2f}")


if __name__ == "__main__":
    main()
