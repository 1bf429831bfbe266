"""Training on unstripped programs: fill the memory, calibrate recognition, train the decoder."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import PurePath
from typing import NamedTuple, TypeAlias

from heedful.binary.answers import Guess, is_scored, label_of, true_words
from heedful.binary.earning import SURE, earned_by, on_trial
from heedful.binary.labels import words_of
from heedful.binary.namer import BinaryNamer, RecognisedProgram
from heedful.binary.program import Program
from heedful.binary.recognition.memory import Memory
from heedful.binary.recognition.recogniser import MemoryMatch, Recogniser
from heedful.naming.confidence import MIN_FUNCTIONS, confident_from, fit_logistic
from heedful.naming.features import Example
from heedful.naming.fitting import new_namer
from heedful.naming.metrics import Outcome, shared_words
from heedful.naming.scoring import Case, score
from heedful.naming.task import NamingTask
from heedful.runtime.choices import Choices
from heedful.training.job import Job, Trained

_CALIBRATING_A_PROGRAM = 600
_FOR_FACTS = 0.7  # the threshold of a model whose guesses, taken together, earn none

# Programs, each with the indexes of some of its functions.
HeldOut: TypeAlias = Sequence[tuple[RecognisedProgram, Sequence[int]]]


class LabelledProgram(NamedTuple):
    """A program, and the indexes of the functions to learn from or to validate on."""

    project: str
    source: str  # one build of the project
    program: Program
    training: list[int]
    validation: list[int]


def train_namer(job: Job, programs: Sequence[tuple[str, Program]], _: Choices) -> Trained:
    dataset = split_programs(job, programs)
    base = job.base if isinstance(job.base, BinaryNamer) else None
    memory = base.recogniser.memory if base else Memory.empty()
    memory = memory.extended((one.source, one.program) for one in dataset)
    if base:
        recogniser = Recogniser(memory, base.recogniser.weights)
    else:
        recogniser = calibrated(memory, dataset, job.seed)

    unseen = [(as_unseen(recogniser, one, dataset), one) for one in dataset]
    training = [examples(known, one.training) for known, one in unseen]
    validation = [e for known, one in unseen for e in examples(known, one.validation)]
    decoder = base.decoder if base else new_namer(training, job.seed)
    task = NamingTask(decoder.network, decoder.vocabulary, list(chain(*training)), validation)
    job.run(task, decoder.predict, [example.features for example in validation])

    namer = BinaryNamer(decoder, recogniser, base.earned if base else None)
    held_out = [(known, one.validation) for known, one in unseen]
    # A user's few files are far more alike than the programs that a model meets, so an adapted
    # model keeps the calibration that it had.
    if not base:
        decoder.calibrate(validation)
    earn_confidence(namer, held_out, keeps_threshold=base is not None)
    cases = [
        Case(known.program.language, outcome, namer.threshold)
        for known, indexes in held_out
        for outcome in outcomes(namer, [(known, indexes)])
    ]
    return Trained(namer, f"{len(task.lengths):,} functions", score(cases))


def split_programs(job: Job, programs: Sequence[tuple[str, Program]]) -> list[LabelledProgram]:
    """Each file counts as a project. Only its name is stored, since a model may be shared."""
    dataset = [LabelledProgram(path, PurePath(path).name, one, [], []) for path, one in programs]
    seen: set[tuple[str, int]] = set()
    files = [[(one, index) for index in learnable(one.program, seen)] for one in dataset]
    training, held_out = job.split(files)
    for one, index in chain(*training):
        one.training.append(index)
    for one, index in held_out:
        one.validation.append(index)
    return dataset


def learnable(program: Program, seen: set[tuple[str, int]]) -> list[int]:
    """The functions to learn from, exported ones too. Adds to `seen`, to pass over duplicates."""
    indexes = []
    for index, routine in enumerate(program.routines):
        if (name := label_of(program, routine)) and (name, routine.shape) not in seen:
            seen.add((name, routine.shape))
            indexes.append(index)
    return indexes


def _sources_of(project: str, dataset: Sequence[LabelledProgram]) -> set[str]:
    return {one.source for one in dataset if one.project == project}


def calibrated(memory: Memory, dataset: Sequence[LabelledProgram], seed: int) -> Recogniser:
    """Fit the confidence on what users bring: new code, another build, and this very build."""
    recogniser, rng = Recogniser(memory), random.Random(seed)
    features: list[tuple[float, ...]] = []
    precisions: list[float] = []
    for labelled in dataset:
        cases = {frozenset(_sources_of(labelled.project, dataset)), frozenset([labelled.source])}
        for hidden in (*sorted(cases, key=len), frozenset()):
            # A stretch of the program stands for it, as a linker takes a stretch of a library.
            size = _CALIBRATING_A_PROGRAM if hidden else _CALIBRATING_A_PROGRAM // 8
            start = rng.randint(0, max(0, len(labelled.program.routines) - size))
            routines = labelled.program.routines[start : start + size]
            part = labelled.program._replace(routines=routines, exports={})
            matches = recogniser.recognise(part, hidden)
            for routine, found in zip(routines, matches, strict=True):
                for match in found if is_scored(part, routine) else ():
                    features.append(match.features)
                    precisions.append(_precision(memory, match, part.labels[routine.address]))
    if len(features) < MIN_FUNCTIONS:
        return recogniser
    return Recogniser(memory, fit_logistic(features, precisions, recogniser.weights))


def _precision(memory: Memory, match: MemoryMatch, labels: Sequence[str]) -> float:
    words = words_of(memory.entries[match.entry].name)
    return shared_words(words, true_words(labels, words)) / max(1, len(words))


def as_unseen(
    recogniser: Recogniser, one: LabelledProgram, dataset: Sequence[LabelledProgram]
) -> RecognisedProgram:
    """The program as it would look if its project were new."""
    return RecognisedProgram.of(one.program, recogniser, _sources_of(one.project, dataset))


def examples(known: RecognisedProgram, indexes: Sequence[int]) -> list[Example]:
    """An exported function is read as if its library were linked statically, without exports."""
    program, unexported = known.program, known
    if any(program.routines[index].address in program.exports for index in indexes):
        linked = program._replace(exports={}, library_name="")
        unexported = RecognisedProgram(linked, known.recogniser, known.blind, known.blind)
    found = []
    for index in indexes:
        address = program.routines[index].address
        _, features = (unexported if address in program.exports else known).read(index)
        found.append(Example(features, words_of(program.labels[address][0])))
    return found


def earn_confidence(namer: BinaryNamer, held_out: HeldOut, keeps_threshold: bool = False) -> None:
    """Choose one threshold for the decoder and the memory, and find the kinds on which it holds.

    Facts and exact matches are left out, or they would make up for the guesses.
    """
    before, namer.earned = namer.earned, on_trial(known.program.kind for known, _ in held_out)
    answered = _answered(namer, held_out)
    guessed = [(kind, best.basis, one) for kind, best, one in answered if best.basis != SURE]
    if len(guessed) >= MIN_FUNCTIONS and not (keeps_threshold and namer.threshold):
        threshold = confident_from([outcome for *_, outcome in guessed]) or _FOR_FACTS
        namer.decoder.calibration = replace(namer.decoder.calibration, confident_from=threshold)
    namer.earned = earned_by(guessed, namer.threshold, before)


def outcomes(namer: BinaryNamer, held_out: HeldOut) -> list[Outcome]:
    return [outcome for _, _, outcome in _answered(namer, held_out)]


def _answered(namer: BinaryNamer, held_out: HeldOut) -> Iterator[tuple[str, Guess, Outcome]]:
    for known, indexes in held_out:
        for index, ((best,), _) in zip(indexes, namer.answers(known, indexes), strict=True):
            labels = known.program.labels[known.program.routines[index].address]
            outcome = Outcome(best.words, true_words(labels, best.words), best.confidence)
            yield known.program.kind, best, outcome
