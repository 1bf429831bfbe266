"""The sizes and schedules that train a namer without configuration."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import torch

from heedful.naming.clues import Example
from heedful.naming.namer import Namer
from heedful.naming.network import NamerNetwork
from heedful.naming.vocabulary import Vocabulary
from heedful.nn.config import TransformerConfig
from heedful.training.loop import Schedule

SMALL = TransformerConfig(
    width=128, heads=4, hidden=256, encoder_layers=3, decoder_layers=1, placement="pre"
)
# Calibrating and scoring pass over the held-out functions three times.
_CLOSING_PASSES = 3


def new_namer(
    projects: Sequence[Sequence[Example]],
    seed: int,
    config: TransformerConfig = SMALL,
    words: int = 10_000,
) -> Namer:
    vocabulary = Vocabulary.learn(projects, size=words, sayable=2000)
    torch.manual_seed(seed)
    return Namer(NamerNetwork(config, len(vocabulary), vocabulary.sayable), vocabulary)


def schedule_for(
    examples: int, adapting: bool, minutes: float | None, steps: int | None, seed: int
) -> Schedule:
    """More epochs than these only learn the training set by heart, however much time is left."""
    epochs = 6 if adapting else 12
    return Schedule(
        minutes=minutes,
        steps=steps,
        epochs=None if steps else epochs,
        batch_tokens=min(2048, max(256, examples // 2)),
        learning_rate=5e-4 if adapting else 4e-3,
        warm_up=0.05,
        seed=seed,
    )


def within_budget(schedule: Schedule, began: float, name_sample: Callable[[], float]) -> Schedule:
    """Take from the minutes what was spent since `began`, and what calibrating will need.

    `name_sample` names a few held-out functions, and returns what share of them that was.
    """
    if not schedule.minutes:
        return schedule
    before = time.monotonic()
    share = name_sample()
    now = time.monotonic()
    left = schedule.minutes - (now - began + _CLOSING_PASSES * (now - before) / share) / 60
    return replace(schedule, minutes=max(left, schedule.minutes / 4))
