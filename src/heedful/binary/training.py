"""Training on unstripped programs. Each file counts as a project of its own."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from pathlib import PurePath
from typing import Any

import torch

from heedful.binary import fitting
from heedful.binary.namer import BinaryNamer
from heedful.binary.program import LANGUAGE, Program
from heedful.binary.recognition.memory import Memory
from heedful.binary.recognition.recogniser import Recogniser
from heedful.naming.fitting import new_namer
from heedful.naming.scoring import Case, score
from heedful.naming.task import NamingTask
from heedful.naming.vocabulary import SPECIAL, Vocabulary
from heedful.naming.words import split_words
from heedful.papers.nero.model import VARIANTS, Nero, NeroExample, NeroTask, sequences_of
from heedful.runtime.choices import Choices
from heedful.training.job import Job, Trained

# The paper's 1e-4 suits days of training, not minutes. Nero has no memory but its weights, so it
# needs many epochs, and the last weights know the most functions.
_NERO_SCHEDULE: dict[str, Any] = {
    "learning_rate": 2e-3,
    "clip": 5.0,
    "batch_tokens": 1024,
    "validations": 1,
}
_NERO_EPOCHS = 40


def train_namer(job: Job, programs: Sequence[tuple[str, Program]], _: Choices) -> Trained:
    corpus = _corpus(job, programs)
    base = job.base if isinstance(job.base, BinaryNamer) else None
    known = base.recogniser.memory if base else Memory.empty()
    memory = known.extended((labelled.source, labelled.program) for labelled in corpus)
    if base:
        recogniser = Recogniser(memory, base.recogniser.weights)
    else:
        recogniser = fitting.calibrated(memory, corpus, job.seed)

    unseen = [(fitting.as_unseen(recogniser, labelled, corpus), labelled) for labelled in corpus]
    training = [fitting.examples(recognised, labelled.training) for recognised, labelled in unseen]
    validation = [
        e
        for recognised, labelled in unseen
        for e in fitting.examples(recognised, labelled.validation)
    ]
    decoder = base.decoder if base else new_namer(training, job.seed)
    task = NamingTask(decoder.network, decoder.vocabulary, list(chain(*training)), validation)
    job.run(task, decoder.predict, [example.features for example in validation])

    namer = BinaryNamer(decoder, recogniser)
    held_out = [(recognised, labelled.validation) for recognised, labelled in unseen]
    # A user's few files are far more alike than the programs that a model meets, so an adapted
    # model keeps the calibration that it had.
    if not base:
        decoder.calibrate(validation)
    outcomes = fitting.outcomes(namer, held_out)
    if not base:
        fitting.choose_threshold(namer, outcomes)
    cases = [Case(LANGUAGE, outcome, namer.threshold) for outcome in outcomes]
    return Trained(namer, f"{len(task.lengths):,} functions", score(cases))


def train_nero(job: Job, programs: Sequence[tuple[str, Program]], choices: Choices) -> Trained:
    base = job.base if isinstance(job.base, Nero) else None
    config = base.network.config if base else VARIANTS[choices.model_type]

    def examples(program: Program, indexes: list[int]) -> list[NeroExample]:
        routines = map(program.routines.__getitem__, indexes)
        return [
            NeroExample(sequences_of(r, config), split_words(program.labels[r.address][0]))
            for r in routines
        ]

    corpus = _corpus(job, programs)
    # As in the paper, a function that many programs share is learned from each of them.
    training = [
        examples(program, part if held_out else fitting.learnable(program, set()))
        for _, _, program, part, held_out in corpus
    ]
    validation = [e for labelled in corpus for e in examples(labelled.program, labelled.validation)]
    learned = set(chain(*training))
    validation = [example for example in validation if example not in learned] or validation
    torch.manual_seed(job.seed)
    nero = base or Nero(config, Vocabulary.learn(training, size=10_000, sayable=2000))
    if nero.vocabulary.sayable == len(SPECIAL):  # it cannot copy, so it could say nothing
        raise job.too_little("a word that several names share", 0)
    task = NeroTask(nero, list(chain(*training)), validation)
    sequences = [example.sequences for example in validation]
    job.run(
        task, nero.predict, sequences, **_NERO_SCHEDULE | ({} if base else {"epochs": _NERO_EPOCHS})
    )
    nero.calibrate(validation)
    cases = [
        Case(LANGUAGE, prediction.outcome(example.name), nero.threshold)
        for example, prediction in zip(validation, nero.predict(sequences), strict=True)
    ]
    return Trained(nero, f"{len(task.lengths):,} functions", score(cases))


def _corpus(job: Job, programs: Sequence[tuple[str, Program]]) -> list[fitting.LabelledProgram]:
    seen: set[tuple[str, int]] = set()
    files = [
        [(number, index) for index in fitting.learnable(program, seen)]
        for number, (_, program) in enumerate(programs)
    ]
    training, held_out = job.split(files)
    parts: dict[int, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, chosen in enumerate((chain(*training), held_out)):
        for number, index in chosen:
            parts[number][side].append(index)
    # Only the file's name is stored, since a model may be shared.
    return [
        fitting.LabelledProgram(path, PurePath(path).name, program, *parts[number])
        for number, (path, program) in enumerate(programs)
    ]
