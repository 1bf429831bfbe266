"""Schedules that suit the amount of data, and the time that there is."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace

from heedful.training.loop import Schedule


def schedule_for(
    examples: int, adapting: bool, minutes: float | None, steps: int | None, seed: int
) -> Schedule:
    """More epochs than these only learn the training set by heart, however much time is left."""
    schedule = Schedule(
        minutes=minutes,
        steps=steps,
        epochs=None if steps else 4 if adapting else 12,
        batch_tokens=min(2048, max(256, examples // 2)),
        learning_rate=4e-3,
        warm_up=0.05,
        seed=seed,
    )
    if not adapting:
        return schedule
    # A project's own words need large steps, and what the layers know needs small ones.
    tokens = min(3072, max(256, 2 * examples))
    return replace(schedule, batch_tokens=tokens, learning_rate=2e-4, adam_boost=12, validations=2)


def within_budget(
    schedule: Schedule, began: float, do_sample: Callable[[], float], most: float = 1.0
) -> Schedule:
    """Take from the minutes what was spent since `began`, and what calibrating will need.

    `do_sample` does a little of that work, and returns what share of it that was. The work
    gets at `most` that share of the minutes.
    """
    if not schedule.minutes:
        return schedule
    before = time.monotonic()
    share = do_sample()
    now = time.monotonic()
    closing = min((now - before) / share / 60, most * schedule.minutes)
    left = schedule.minutes - (now - began) / 60 - closing
    return replace(schedule, minutes=max(left, schedule.minutes / 4))
