"""The sizes and schedules that train a namer without configuration."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from heedful.naming.clues import Example
from heedful.naming.namer import Namer
from heedful.naming.network import NamerNetwork
from heedful.naming.task import NamingTask
from heedful.naming.vocabulary import Vocabulary
from heedful.nn.config import TransformerConfig
from heedful.training.loop import Run, Schedule, Watcher

SMALL = TransformerConfig(
    width=128, heads=4, hidden=256, encoder_layers=3, decoder_layers=1, placement="pre"
)
# Calibrating and scoring pass over the held-out functions three times.
_CLOSING_PASSES = 3


def new_namer(
    projects: Sequence[Sequence[Example]], seed: int, config: TransformerConfig = SMALL
) -> Namer:
    vocabulary = Vocabulary.learn(projects, size=10_000, sayable=2000)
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


def fit(
    namer: Namer,
    training: Sequence[Example],
    held_out: Sequence[Example],
    schedule: Schedule,
    folder: Path,
    *,
    resume: bool = False,
    spent: float = 0.0,
    watch: Watcher | None = None,
) -> None:
    """Train and calibrate. The schedule's minutes cover both, and the seconds already `spent`."""
    if schedule.minutes:
        began, sample = time.monotonic(), held_out[:100]
        namer.predict([example.clues for example in sample])
        closing = _CLOSING_PASSES * (time.monotonic() - began) * len(held_out) / len(sample)
        left = schedule.minutes - (spent + closing) / 60
        schedule = replace(schedule, minutes=max(left, schedule.minutes / 4))
    task = NamingTask(namer.network, namer.vocabulary, training, held_out)
    Run(task, schedule, folder, resume).train(watch)
    namer.calibrate(held_out)
