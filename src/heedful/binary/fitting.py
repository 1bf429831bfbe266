"""Teach a namer of machine code: fill its memory, calibrate recognition, and train its decoder."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from heedful.binary.answers import is_scored, label_of, true_words
from heedful.binary.namer import BinaryNamer, RecognisedProgram
from heedful.binary.program import Program
from heedful.binary.recognition.memory import Memory
from heedful.binary.recognition.recogniser import MemoryMatch, Recogniser
from heedful.naming.confidence import MIN_FUNCTIONS, confident_from, fit_logistic
from heedful.naming.features import Example
from heedful.naming.metrics import Outcome, shared_words
from heedful.naming.words import split_words

_CALIBRATING_A_PROGRAM = 600


class LabelledProgram(NamedTuple):
    """A labelled program, and the indexes of the functions to learn from or to validate on."""

    project: str
    source: str  # one build of the project
    program: Program
    training: list[int]
    validation: list[int]


def learnable(program: Program, seen: set[tuple[str, int]]) -> list[int]:
    """The functions to learn from, exported ones too. Adds to `seen`, to pass over duplicates."""
    indexes = []
    for index, routine in enumerate(program.routines):
        if (name := label_of(program, routine)) and (name, routine.shape) not in seen:
            seen.add((name, routine.shape))
            indexes.append(index)
    return indexes


def sources_of(project: str, corpus: Sequence[LabelledProgram]) -> set[str]:
    return {labelled.source for labelled in corpus if labelled.project == project}


def calibrated(memory: Memory, corpus: Sequence[LabelledProgram], seed: int) -> Recogniser:
    """Fit the confidence on what users bring: new code, another build, and this very build."""
    recogniser, rng = Recogniser(memory), random.Random(seed)
    features: list[tuple[float, ...]] = []
    precisions: list[float] = []
    for labelled in corpus:
        cases = {frozenset(sources_of(labelled.project, corpus)), frozenset([labelled.source])}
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
    words = split_words(memory.entries[match.entry].name)
    return shared_words(words, true_words(labels, words)) / max(1, len(words))


def as_unseen(
    recogniser: Recogniser, labelled: LabelledProgram, corpus: Sequence[LabelledProgram]
) -> RecognisedProgram:
    """The program as it would look if its project were new."""
    hidden = sources_of(labelled.project, corpus)
    return RecognisedProgram(
        labelled.program, recogniser, recogniser.recognise(labelled.program, hidden)
    )


def examples(recognised: RecognisedProgram, indexes: Sequence[int]) -> list[Example]:
    """An exported function is read as if its library were linked statically, without exports."""
    program = recognised.program
    unexported = recognised
    if any(program.routines[index].address in program.exports for index in indexes):
        linked = program._replace(exports={}, library_name="")
        unexported = RecognisedProgram(linked, recognised.recogniser, recognised.matches)
    found = []
    for index in indexes:
        address = program.routines[index].address
        _, features = (unexported if address in program.exports else recognised).read(index)
        found.append(Example(features, split_words(program.labels[address][0])))
    return found


def choose_threshold(namer: BinaryNamer, found: Sequence[Outcome]) -> None:
    """One threshold for the three sources together, from held-out outcomes."""
    if len(found) >= MIN_FUNCTIONS:
        calibration = namer.decoder.calibration
        namer.decoder.calibration = replace(calibration, confident_from=confident_from(found))


def outcomes(
    namer: BinaryNamer, held_out: Sequence[tuple[RecognisedProgram, Sequence[int]]]
) -> list[Outcome]:
    found = []
    for recognised, indexes in held_out:
        for index, ((best,), _) in zip(indexes, namer.answers(recognised, indexes), strict=True):
            labels = recognised.program.labels[recognised.program.routines[index].address]
            found.append(Outcome(best.words, true_words(labels, best.words), best.confidence))
    return found
