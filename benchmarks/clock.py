"""Fair timing: budgets in CPU minutes, which other work cannot shorten, and rates in turns."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from statistics import median
from types import SimpleNamespace
from unittest.mock import patch

from benchmarks.projects import print_row

_ROUNDS = 5
_TIMED = (
    "heedful.api.training",
    "heedful.pipeline.training",
    "heedful.training.job",
    "heedful.training.schedules",
    "heedful.training.loop",
)


@contextmanager
def cpu_minutes() -> Iterator[Callable[[], float]]:
    """Inside, `minutes` counts this process's CPU time, and not the parsers'. Gives that clock."""
    with ExitStack() as patches:
        for module in _TIMED:
            clock = SimpleNamespace(monotonic=time.process_time)
            patches.enter_context(patch(f"{module}.time", clock))
        yield time.process_time


def compare(count: int, unit: str, runs: dict[str, Callable[[], object]]) -> None:
    """Print each one's median rate. They take turns, after a round of warming up."""
    seconds: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(1 + _ROUNDS):
        for name, run in runs.items():
            began = time.perf_counter()
            run()
            seconds[name].append(time.perf_counter() - began)
    rates = {name: count / median(times[1:]) for name, times in seconds.items()}
    print_row("Pipeline", f"{unit} a second", "Times the first")
    for name, rate in rates.items():
        print_row(name, rate, f"{rate / next(iter(rates.values())):.2f}")
