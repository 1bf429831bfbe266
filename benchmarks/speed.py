"""Whole-process rate and memory of `heedful name`: `python -m benchmarks.speed PATH...`. Linux."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

from benchmarks.projects import print_row

REPEATS = 3


def resident_megabytes(pid: int) -> float:
    """Of a process and all its descendants, summed."""
    total = 0.0
    with suppress(OSError):
        total += int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 / 1e6
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(resident_megabytes(int(child)) for child in children.read_text().split())
    return total


def measure(arguments: list[str]) -> tuple[int, float, float]:
    """Run a module. Returns the lines that it printed, its seconds and its peak megabytes."""
    with tempfile.TemporaryFile() as output:
        began, peak = time.monotonic(), 0.0
        command = [sys.executable, "-W", "ignore", "-m", *arguments]
        with subprocess.Popen(command, stdout=output) as process:
            while process.poll() is None:
                peak = max(peak, resident_megabytes(process.pid))
                time.sleep(0.05)
        seconds = time.monotonic() - began
        if process.returncode:
            sys.exit(f"{' '.join(arguments)} failed")
        output.seek(0)
        return sum(1 for _ in output), seconds, peak


def compare(commands: dict[str, list[str]]) -> None:
    """Print each command's rate, and how many times faster than the first one it is."""
    runs = [{title: measure(commands[title]) for title in commands} for _ in range(REPEATS)]
    print_row("Pipeline", "Functions", "Seconds", "A second", "Peak MB", "Times the first")
    seconds = {title: median(run[title][1] for run in runs) for title in commands}
    for title in commands:
        lines, peak = runs[0][title][0], max(run[title][2] for run in runs)
        ratio = next(iter(seconds.values())) / seconds[title]
        print_row(
            title,
            f"{lines:,}",
            seconds[title],
            round(lines / seconds[title]),
            round(peak),
            f"{ratio:.2f}",
        )


if __name__ == "__main__":
    paths = sys.argv[1:]
    compare(
        {
            "plain": ["benchmarks.plain", *paths],
            "plain, batched by length": ["benchmarks.plain", *paths, "--sort"],
            "heedful": ["heedful", "name", *paths, "--top", "1", "--format", "jsonl", "--quiet"],
        }
    )
