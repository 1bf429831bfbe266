"""`lab`: published experiments, run again."""

from __future__ import annotations

from collections.abc import Iterator

from heedful.files.errors import HeedfulError
from heedful.probe.lab import EXPERIMENTS
from heedful.records import Curve, Metrics
from heedful.runtime.choices import imported

MAX_SEEDS = 100


def lab(
    experiment: str, *, full: bool = False, seeds: int | None = None, seed: int = 0
) -> Iterator[Metrics | Curve]:
    """The rows of its tables, and the lines of its plots. It runs `seeds` seeds, from `seed` on."""
    if experiment not in EXPERIMENTS:
        raise HeedfulError(f"the experiment is one of {', '.join(EXPERIMENTS)}, not {experiment!r}")
    if not 1 <= (count := EXPERIMENTS[experiment][full] if seeds is None else seeds) <= MAX_SEEDS:
        raise HeedfulError(f"seeds is from 1 to {MAX_SEEDS}, not {seeds}")
    return imported(f"probe.lab.{experiment}:run")(full, range(seed, seed + count))
