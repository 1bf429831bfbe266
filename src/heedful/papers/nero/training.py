"""Training Nero, and its two ablations, on unstripped programs."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import torch
from torch import Tensor

from heedful.binary.earning import DECODER, earned_by
from heedful.binary.labels import words_of
from heedful.binary.program import Program
from heedful.binary.training import learnable, split_programs
from heedful.naming.scoring import Case, score
from heedful.naming.vocabulary import SPECIAL, Vocabulary
from heedful.naming.words import Words
from heedful.papers.nero.model import Nero, Sequences, sequences_of
from heedful.papers.nero.network import NeroConfig
from heedful.runtime.choices import Choices
from heedful.training.job import Job, Trained
from heedful.training.task import fingerprint_of

VARIANTS = {
    "nero": NeroConfig(),
    "nero-no-apis": NeroConfig(apis=False),
    "nero-no-values": NeroConfig(values=False),
}
# The paper's 1e-4 suits days of training, not minutes. Nero has no memory but its weights, so it
# needs many epochs, and the last weights know the most functions.
_SETTINGS = {"learning_rate": 2e-3, "clip": 5.0, "batch_tokens": 1024, "validations": 1}
_EPOCHS = 40


class NeroExample(NamedTuple):
    sequences: Sequences
    name: Words

    @property
    def words(self) -> Words:
        return tuple(
            dict.fromkeys(word for path in self.sequences for site in path for word in chain(*site))
        )


class NeroTask:
    def __init__(
        self, nero: Nero, training: Sequence[NeroExample], validation: Sequence[NeroExample]
    ) -> None:
        self.nero, self.model = nero, nero.network
        self.training, self.validation = training, validation
        self.lengths = [nero.cost(example.sequences) for example in training]
        self.fingerprint = fingerprint_of([nero.network.config, nero.vocabulary.words, *training])

    def loss(self, examples: Sequence[int]) -> tuple[Tensor, int]:
        sequences, names = zip(*(self.training[index] for index in examples), strict=True)
        return self.nero.read(sequences).loss(names)

    def validate(self) -> dict[str, float]:
        return self.nero.validation_figures(self.validation)


def train_nero(job: Job, programs: Sequence[tuple[str, Program]], choices: Choices) -> Trained:
    base = job.base if isinstance(job.base, Nero) else None
    config = base.network.config if base else VARIANTS[choices.model_type]

    def examples(program: Program, indexes: list[int]) -> list[NeroExample]:
        routines = map(program.routines.__getitem__, indexes)
        return [
            NeroExample(sequences_of(r, config), words_of(program.labels[r.address][0]))
            for r in routines
        ]

    dataset = split_programs(job, programs)
    # As in the paper, a function that many programs share is learned from each of them.
    training = [
        examples(program, part if held_out else learnable(program, set()))
        for _, _, program, part, held_out in dataset
    ]
    held_out = [(one.program, e) for one in dataset for e in examples(one.program, one.validation)]
    learned = set(chain(*training))
    held_out = [pair for pair in held_out if pair[1] not in learned] or held_out
    validation = [example for _, example in held_out]
    torch.manual_seed(job.seed)
    nero = base or Nero(config, Vocabulary.learn(training, size=10_000, sayable=2000))
    if nero.vocabulary.sayable == len(SPECIAL):  # it cannot copy, so it could say nothing
        raise job.too_little("a word that several names share", 0)
    task = NeroTask(nero, list(chain(*training)), validation)
    sequences = [example.sequences for example in validation]
    settings: dict[str, Any] = _SETTINGS if base else _SETTINGS | {"epochs": _EPOCHS}
    job.run(task, nero.predict, sequences, **settings)
    nero.calibrate(validation)
    outcomes = [
        (program, prediction.outcome(example.name))
        for (program, example), prediction in zip(held_out, nero.predict(sequences), strict=True)
    ]
    guessed = ((program.kind, DECODER, outcome) for program, outcome in outcomes)
    nero.earned = earned_by(guessed, nero.threshold, {})
    cases = [Case(program.language, outcome, nero.threshold) for program, outcome in outcomes]
    return Trained(nero, f"{len(task.lengths):,} functions", score(cases))
