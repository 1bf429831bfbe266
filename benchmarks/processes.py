"""Time and memory of whole processes, with their children. For Linux."""

from __future__ import annotations

import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.projects import print_row
from heedful.pipeline.sources import Sources


class Usage(NamedTuple):
    lines: int  # that it printed
    seconds: float
    cpu_seconds: float
    megabytes: float  # at the peak


def measure(arguments: list[str], cache: str | None = None, python: str = sys.executable) -> Usage:
    """Run Python with these arguments, and with an empty cache unless one is given."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryDirectory() as empty:
        command = [python, "-W", "ignore", *map(str, arguments)]
        settings = os.environ | {"HEEDFUL_CACHE": cache or empty}
        began, cpu_before, peak = time.monotonic(), _cpu_seconds(), 0.0
        with subprocess.Popen(command, stdout=output, env=settings) as process:
            while process.poll() is None:
                peak = max(peak, _resident_megabytes(process.pid))
                time.sleep(min(0.1, 0.002 + (time.monotonic() - began) / 200))
        seconds = time.monotonic() - began
        output.seek(0)
        lines = sum(1 for _ in output)
        if process.returncode not in (0, 2) or not (lines or process.returncode == 0):
            sys.exit(f"{' '.join(command)} failed")  # 2 with results: some file was unreadable
        return Usage(lines, seconds, _cpu_seconds() - cpu_before, peak)


def in_turns(commands: dict[str, list[str]], repeats: int) -> dict[str, Usage]:
    """The median of each figure."""
    runs = [{title: measure(commands[title]) for title in commands} for _ in range(repeats)]
    return {
        title: Usage(*map(median, zip(*(run[title] for run in runs), strict=True)))
        for title in commands
    }


def print_rates(usages: dict[str, Usage], same_input: bool = False) -> None:
    """Of commands that print a line a function. On the `same_input`, times are compared."""
    print_row("Pipeline", "Functions", "Seconds", "A second", "Peak MB", "Times the first")
    first = next(iter(usages.values()))
    for title, (lines, seconds, _, peak) in usages.items():
        ratio = first.seconds / seconds * (1 if same_input else lines / first.lines)
        print_row(
            title, f"{lines:,}", seconds, f"{lines / seconds:,.0f}", round(peak), f"{ratio:.2f}"
        )


@contextmanager
def samples(paths: Iterable[str], files: int | None) -> Iterator[tuple[Path, Path]]:
    """Two folders of links: a random sample of the source files, and a tenth of that."""
    found = [Path(item.path) for item in Sources(paths).inputs()]
    chosen = random.Random(0).sample(found, min(len(found), files or len(found)))
    with tempfile.TemporaryDirectory() as folder:
        for number, file in enumerate(chosen):
            link = Path(folder, str(number % 10), str(number // 1000), str(number), file.name)
            link.parent.mkdir(parents=True)
            link.symlink_to(file.resolve())
        yield Path(folder), Path(folder, "0")


def _cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _resident_megabytes(pid: int) -> float:
    """Of a process and all its descendants, summed."""
    total = 0.0
    with suppress(OSError):
        total += int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 / 1e6
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(_resident_megabytes(int(child)) for child in children.read_text().split())
    return total
