"""Training on unstripped programs: fill the memory, calibrate recognition, train the decoder."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import PurePath
from typing import NamedTuple, TypeAlias

import numpy as np

from heedful.binary.analysis.operations import is_operation
from heedful.binary.answers import Guess, is_scored, label_of, true_words
from heedful.binary.earning import SURE, earned_by, on_trial
from heedful.binary.groups import BinaryGroup
from heedful.binary.labels import words_of
from heedful.binary.namer import BinaryNamer
from heedful.binary.program import Program
from heedful.binary.recognised import RecognisedProgram
from heedful.binary.recognition.memory import Memory
from heedful.binary.recognition.recogniser import MemoryMatch, Recogniser
from heedful.naming.confidence import MIN_FUNCTIONS, confident_from, fit_logistic
from heedful.naming.features import Example
from heedful.naming.fitting import new_namer
from heedful.naming.metrics import Outcome, shared_words
from heedful.naming.namer import Namer
from heedful.naming.scoring import Case, score
from heedful.naming.task import WORD_DROPOUT, NamingTask
from heedful.naming.vocabulary import Vocabulary
from heedful.runtime.choices import Choices
from heedful.training.job import Job, Trained

_CALIBRATING_A_PROGRAM = 600
_VIEWS, _WITHOUT_NAMES = 16, 0.35  # of a program in training; the share that is told no name
_OPERATIONS, _VALIDATED = 400, 2000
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
    groups = base.decoder.groups if base else ()
    guesser = base if BinaryGroup.GUESSES in groups else None
    views = 1 if job.resumes_format_1 else _VIEWS
    read = partial(examples, groups=groups, guesser=guesser, views=views)
    training = [read(known, one.training) for known, one in unseen]
    validation = [e for known, one in unseen for e in read(known, one.validation)]
    decoder = base.decoder if base else new_namer(training, job.seed)
    task = DecoderTask(decoder, list(chain(*training)), validation)
    if base and job.resumes_format_1:
        # It found other functions and matches, but had these words. The seed must still agree.
        task.fingerprint = job.resumed_fingerprint
    # An adapted model gains most by its memory, whatever becomes of its weights.
    job.run(task, decoder.predict, [one.features for one in validation], must_improve=not base)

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


def examples(
    known: RecognisedProgram,
    indexes: Sequence[int],
    groups: Collection[str] = (),
    guesser: BinaryNamer | None = None,
    views: int = _VIEWS,
) -> list[Example]:
    """Each function is read in one of several `views` of its program, with some names known.

    An exported one is read as if its library were linked statically, without exports. The
    `guesser` makes a first round, for a decoder that is to read one.
    """
    program, unexported = known.program, known
    if any(program.routines[index].address in program.exports for index in indexes):
        linked = program._replace(exports={}, library_name="")
        unexported = RecognisedProgram(linked, known.blind, known.blind)
    found = {}
    for number, (part, names) in enumerate(_views(program, indexes, views)):
        for is_exported, whole in ((False, known), (True, unexported)):
            own = [
                n for n in part if (program.routines[n].address in program.exports) == is_exported
            ]
            view = whole.knowing(names)
            if own and guesser and number % 2:
                view = guesser.after_first_round(view, _read_by(view, own, groups))
            for index in own:
                name = words_of(program.labels[program.routines[index].address][0])
                found[index] = Example(view.read(index, groups)[1], name)
    return [found[index] for index in indexes]


def _views(
    program: Program, indexes: Sequence[int], count: int
) -> Iterator[tuple[list[int], dict[int, str]]]:
    """Some of the functions, and the names that they are told: from none to all of the others."""
    rng = random.Random(sum(routine.shape for routine in program.routines))
    shuffled = rng.sample(indexes, len(indexes))
    for number in range(count):
        part = shuffled[number::count]
        hidden = {program.routines[index].address for index in part}
        share = 0 if count == 1 or rng.random() < _WITHOUT_NAMES else rng.random()
        told = (at for at in program.labels if at not in hidden and rng.random() < share)
        yield part, {at: program.labels[at][0] for at in told}


def _read_by(known: RecognisedProgram, indexes: Sequence[int], groups: Collection[str]) -> set[int]:
    """The addresses whose names these functions look up."""
    return {at for index in indexes for at in known.read(index, groups)[0].consulted}


def half_known(held_out: HeldOut) -> HeldOut:
    """Every other function of a shuffled program has its name, and the rest are held out."""
    halves = []
    for known, indexes in held_out:
        program, shuffled = known.program, random.Random(0).sample(indexes, len(indexes))
        told = (program.routines[index].address for index in shuffled[1::2])
        halves.append((known.knowing({at: program.labels[at][0] for at in told}), shuffled[::2]))
    return halves


def with_groups(groups: Sequence[str], decoder: Namer, training: Sequence[Example]) -> Namer:
    """A decoder that reads these groups, and has a word for each usual instruction."""
    counts = Counter(word for one in training for word in one.words if is_operation(word))
    old, weights = decoder.vocabulary, dict(decoder.weights())
    new = [word for word, _ in counts.most_common(_OPERATIONS) if word not in old.ids]
    table = weights["word.weight"]
    rows = np.random.default_rng(0).normal(0, table.std(), (len(new), table.shape[1]))
    weights["word.weight"] = np.vstack([table, rows.astype(table.dtype)])
    vocabulary = Vocabulary([*old.words, *new], old.sayable)
    grown = Namer(decoder.config, vocabulary, decoder.calibration, groups)
    grown.load(weights)
    return grown


class DecoderTask(NamingTask):
    """Its checkpoint is chosen by F1."""

    def __init__(
        self,
        decoder: Namer,
        training: Sequence[Example],
        validation: Sequence[Example],
        word_dropout: float = WORD_DROPOUT,
    ) -> None:
        sample = validation[:: 1 + len(validation) // _VALIDATED]
        super().__init__(decoder.network, decoder.vocabulary, training, sample, word_dropout)
        self.decoder = decoder

    def validate(self) -> dict[str, float]:
        return super().validate() | self.decoder.validation_figures(self.validation)


def earn_confidence(namer: BinaryNamer, held_out: HeldOut, keeps_threshold: bool = False) -> None:
    """Choose one threshold for the decoder and the memory, and find the kinds on which it holds.

    Facts and exact matches are left out, or they would make up for the guesses. What is earned
    must also hold when half of the names are known.
    """
    before, namer.earned = namer.earned, on_trial(known.program.kind for known, _ in held_out)
    answered = _answered(namer, held_out)
    guessed = [(kind, best.basis, one) for kind, best, one in answered if best.basis != SURE]
    if len(guessed) >= MIN_FUNCTIONS and not (keeps_threshold and namer.threshold):
        threshold = confident_from([outcome for *_, outcome in guessed]) or _FOR_FACTS
        namer.decoder.calibration = replace(namer.decoder.calibration, confident_from=threshold)
    told = [(kind, best.basis, one) for kind, best, one in _answered(namer, half_known(held_out))]
    namer.earned = earned_by(guessed, namer.threshold, before, told)


def outcomes(namer: BinaryNamer, held_out: HeldOut) -> list[Outcome]:
    return [outcome for _, _, outcome in _answered(namer, held_out)]


def _answered(namer: BinaryNamer, held_out: HeldOut) -> Iterator[tuple[str, Guess, Outcome]]:
    for known, indexes in held_out:
        for index, ((best,), _) in zip(indexes, namer.answers(known, indexes), strict=True):
            labels = known.program.labels[known.program.routines[index].address]
            outcome = Outcome(best.words, true_words(labels, best.words), best.confidence)
            yield known.program.kind, best, outcome
