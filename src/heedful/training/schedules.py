"""Schedules that suit the amount of data, and the time that there is."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from heedful.training.loop import Schedule


def schedule_for(size: float, settings: Mapping[str, Any], **asked: Any) -> Schedule:
    """A model's `settings`, less what the user `asked` for instead. Both are fields of a schedule.

    A model's `epochs` are where more would only learn the data by heart, however much time is
    left. Small data gets more, to reach `least_steps`. Its `size` is in the unit of a batch's.
    """
    fields = {"warm_up": 0.05, **settings} | {k: v for k, v in asked.items() if v is not None}
    least_steps = fields.pop("least_steps", 0)
    if asked.get("steps"):
        fields["epochs"] = None
    elif least_steps:
        least = least_steps * min(1, fields["batch_tokens"] / size)
        fields["epochs"] = max(fields["epochs"], least)
    schedule = Schedule(**fields)
    return replace(schedule, validations=max(schedule.validations, 3 * schedule.average))


def settings_for_code(examples: int, adapting: bool) -> dict[str, Any]:
    if not adapting:
        tokens = min(2048, max(256, examples // 2))
        return {"epochs": 12, "batch_tokens": tokens, "learning_rate": 4e-3}
    # A project's own words need large steps, and what the layers know needs small ones.
    rates, tokens = {"learning_rate": 2e-4, "adam_boost": 12}, min(3072, max(256, 2 * examples))
    return {"epochs": 4, "batch_tokens": tokens, "validations": 2, **rates}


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
