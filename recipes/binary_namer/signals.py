"""Fit the weights of recognition: `python -m recipes.binary_namer.signals WORK`.

It prints `search.SIGNALS` and `recogniser.DEFAULT_WEIGHTS`. What a pass sees depends on the weights
of the one before, so run it again after a large change.
"""

from __future__ import annotations

import argparse
import random
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from heedful.binary.answers import true_words
from heedful.binary.labels import words_of
from heedful.binary.program import Program
from heedful.binary.recognition.index import Integers, Mask, Reals
from heedful.binary.recognition.recogniser import DEFAULT_WEIGHTS, PASSES, Recogniser
from heedful.binary.recognition.search import SIGNALS, Search
from heedful.naming.confidence import fit_logistic
from heedful.naming.metrics import shared_words
from recipes.binary_namer import corpus, dataset
from recipes.binary_namer.corpus import Package

PROGRAMS, STRETCH = 120, 300
_RIDGE = 3.0

Case = tuple[Program, set[str]]  # and the sources that are hidden from it


def cases(packages: Sequence[Package], work: Path) -> Iterator[Case]:
    """What users bring: new code, another build of known code, and the very build."""
    rng = random.Random(dataset.SEED)
    for package in rng.sample(packages, min(PROGRAMS, len(packages))):
        program, project = dataset.programs_of(package, work)[0], package.project
        builds = {one.name for one in packages if one.project == project}
        for hidden in (builds, *[{package.name}] * (len(builds) > 1), set()):
            # A stretch of the program stands for it, as a linker takes a stretch of a library.
            size = STRETCH if hidden else STRETCH // 8
            start = rng.randint(0, max(0, len(program.routines) - size))
            yield program._replace(routines=program.routines[start : start + size]), hidden


def fit(recogniser: Recogniser, among: Iterator[Case]) -> tuple[Reals, tuple[float, ...]]:
    entries, asked = recogniser.memory.entries, 0
    groups, signals, are_right, features, precisions = [], [], [], [], []
    for program, hidden in among:
        labels = [program.labels.get(routine.address, ()) for routine in program.routines]
        search = Search(recogniser.memory, program, {}, hidden)
        for found in islice(recogniser.passes(search, [[] for _ in labels], {}), PASSES):
            rows, best, own = found.named
            names = [entries.names[name] for name in entries.name[best]]
            groups.append(rows + asked)
            signals.append(own)
            are_right += [name in labels[row] for row, name in zip(rows, names, strict=True)]
            asked += len(labels)
        for row, entry, own in zip(*found.best[:2], found.features, strict=True):
            words = words_of(entries[entry].name)
            true = true_words(labels[row], words) if labels[row] else ()
            features.append(own)
            precisions.append(shared_words(words, true) / max(1, len(words)))
    weights = _fit_choice(np.hstack(groups), table := np.vstack(signals), np.array(are_right))
    weights = np.where(table.any(0), weights, list(SIGNALS.values()))  # no name is ever taken here
    return weights, fit_logistic(features, precisions, DEFAULT_WEIGHTS)


def _fit_choice(groups: Integers, signals: Reals, is_right: Mask) -> Reals:
    """A softmax over each group's candidates and none of them, by Newton's method."""
    weights, starts = np.zeros(len(SIGNALS)), np.flatnonzero(np.diff(groups, prepend=-1))
    aims = is_right / np.maximum(np.bincount(groups, is_right)[groups], 1)  # aliases share it

    def loss(trial: Reals) -> float:
        scores = signals @ trial
        total = np.log1p(np.bincount(groups, np.exp(scores))).sum() - aims @ scores
        return float(total + _RIDGE * trial @ trial / 2)

    for _ in range(15):
        odds = np.exp(signals @ weights)
        chances = odds / (1 + np.bincount(groups, odds)[groups])
        weighed = signals * chances[:, None]
        means = np.add.reduceat(weighed, starts)
        hessian = weighed.T @ signals - means.T @ means + _RIDGE * np.eye(len(weights))
        step = np.linalg.solve(hessian, signals.T @ (chances - aims) + _RIDGE * weights)
        weights = min((weights - step / 2**halved for halved in range(4)), key=loss)
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    work = parser.parse_args().work
    packages = [one for one in corpus.packages() if dataset.analysed(one, work).exists()]
    recogniser = Recogniser(dataset.remember(packages, work))
    learned = [one for one in packages if one.split != "validation"]
    signals, weights = fit(recogniser, cases(learned, work))
    print(dict(zip(SIGNALS, signals.round(2).tolist(), strict=True)))
    print(tuple(round(weight, 2) for weight in weights))


if __name__ == "__main__":
    main()
