"""Budgets in CPU minutes, so that other work on the machine cannot shorten one system's run."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from unittest.mock import patch

_TIMED = (
    "heedful.api.training",
    "heedful.api.training.job",
    "heedful.naming.fitting",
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
