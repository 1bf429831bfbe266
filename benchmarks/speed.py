"""`heedful name` as a whole process: `python -m benchmarks.speed PATH... [--files N]`.

Its start-up beside torch's; its rate beside a plain pipeline's; a second run; and ten times the
input.
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

from benchmarks.processes import in_turns, measure, print_rates, samples
from benchmarks.projects import print_row

SMALL_FILE = Path(__file__).parents[1] / "tests/samples/store.go"


def name(*paths: Path) -> list[str]:
    options = ["--top", "3", "--format", "jsonl", "--quiet"]
    return ["-m", "heedful", "name", *map(str, paths), *options]


def sizes(folder: Path) -> dict[Path, int]:
    return {file: file.stat().st_size for file in folder.rglob("*") if file.is_file()}


def start_up() -> None:
    commands = {
        "`import torch`": ["-c", "import torch"],
        "`name` on one small file": name(SMALL_FILE),
        "`--help`": ["-m", "heedful", "--help"],
    }
    usages = in_turns(commands, repeats=9)
    print_row("Process", "Seconds", "Times the first")
    for title, usage in usages.items():
        ratio = usage.seconds / usages["`import torch`"].seconds
        print_row(title, f"{usage.seconds:.2f}", f"{ratio:.2f}")


def rates(paths: list[str], files: int | None) -> None:
    with samples(paths, files) as (whole, tenth), tempfile.TemporaryDirectory() as cache:
        small, large = measure(name(tenth)), measure(name(whole), cache)
        some, every = sizes(tenth), sizes(whole)
        largest = max(every, key=every.__getitem__)
        usages = {
            "plain": measure(["-m", "benchmarks.plain", str(whole)]),
            "heedful": large,
            "heedful, again": measure(name(whole), cache),
            "heedful, on a tenth": small,
            "heedful, on a tenth and the largest file": measure(name(tenth, largest)),
            "plain, batched by length, on a tenth": measure(
                ["-m", "benchmarks.plain", str(tenth), "--sort"]
            ),
        }
    print_rates(usages)
    print(
        f"{large.lines / small.lines:.1f} times the functions, in "
        f"{sum(every.values()) / sum(some.values()):.1f} times the bytes, take "
        f"{large.seconds / small.seconds:.1f} times as long "
        f"and {large.megabytes / small.megabytes:.2f} times the memory. The largest file has "
        f"{every[largest] / 1e6:.2f} MB, and the tenth's {max(some.values()) / 1e6:.2f}."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*")
    parser.add_argument("--files", type=int, help="how many to sample  [default: all]")
    options = parser.parse_args()
    start_up()
    if options.paths:
        rates(options.paths, options.files)
