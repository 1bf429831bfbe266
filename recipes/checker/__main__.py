"""Fit the weights of `name --check`: `python -m recipes.checker WORK`, on Debian 12.

It learns from lies written into the source namer's validation packages, which that model did not
train on. It shares WORK with that recipe, and the same command resumes it. It needs scikit-learn.
"""

from __future__ import annotations

import argparse
import json
import random
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

import heedful
from heedful.files.atomic import replacing
from heedful.files.decoding import decode
from heedful.files.inputs import Input
from heedful.pipeline.sources import Sources
from heedful.source.checking import scores
from heedful.source.checking.hypotheses import (
    OPPOSITE,
    REVERSED,
    SWAPPED,
    NameHypothesis,
    hypotheses,
)
from heedful.source.checking.reader import Suspect, read_suspects
from heedful.workers.pool import chunks_of
from recipes.checker.lies import (
    is_held_out,
    known_opposites,
    with_one_word_lies,
    with_swaps,
)
from recipes.source_namer import corpus
from recipes.source_namer.projects import is_ordinary

FUNCTIONS_A_PACKAGE = 3000
# The log-odds that score 0.5. They were set on validation projects, for under an alarm in 1,000.
REPORTED_FROM = {OPPOSITE: 2.2, REVERSED: 1.0, SWAPPED: 1.7}
TRUE_NAME_WEIGHT = 3  # it is the few true names that look false that matter
SWAP = "<swap>"


class Version(NamedTuple):
    functions: Sequence[Suspect]
    lies: Mapping[int, str]  # by line: the word that lies, or SWAP. Empty if untouched.


def versions(folder: Path, groups: Sequence[str]) -> Iterator[Version]:
    """Some of a package's files, with its tests, and copies of them that lie."""
    rng, count = random.Random(0), 0
    inputs = [item for item in Sources(folder).inputs() if is_ordinary(item)]
    for item in rng.sample(inputs, len(inputs)):

        def read(text: str, path: str = item.path) -> list[Suspect]:
            return read_suspects(Input(path, text.encode(), "utf-8"), groups=groups)

        try:
            functions = read(text := decode(Path(item.path).read_bytes()))
        except heedful.HeedfulError:
            continue
        yield Version(functions, {})
        lied, words = with_one_word_lies(text, functions, known_opposites, 0.35, rng)
        if words := {line: word for line, word in words.items() if not is_held_out(word)}:
            yield Version([one for one in read(lied) if one.function.line in words], words)
        swapped, lines = with_swaps(text, functions, 0.25, rng)
        if lines and rng.random() < 0.3:
            yield Version(read(swapped), dict.fromkeys(lines, SWAP))
        if (count := count + len(functions)) > FUNCTIONS_A_PACKAGE:
            return


def is_true(hypothesis: NameHypothesis, lie: str) -> bool:
    if hypothesis.kind == SWAPPED:
        return lie == SWAP
    return hypothesis.trial.name[hypothesis.place] == lie


def examples(namer: heedful.Namer, folder: Path) -> Iterator[list[Any]]:
    """A hypothesis's kind, whether it is true, and its signals."""
    for chunk in chunks_of(versions(folder, namer.groups), 100):
        trials, found = hypotheses(namer, [one.functions for one in chunk])
        lies = {trial: one.lies for one, file in zip(chunk, trials, strict=True) for trial in file}
        for one in found:
            lie = lies[one.trial].get(one.trial.suspect.function.line)
            if not lies[one.trial] or (lie and is_true(one, lie)):
                yield [one.kind, bool(lie), scores.signals_of(one)]


def fit(rows: Sequence[list[Any]], reported_from: float) -> dict[str, Any]:
    """Three small networks. The mean of their log-odds is one wider network."""
    x = np.array([list(signals.values()) for _, _, signals in rows])
    y = np.array([is_lie for _, is_lie, _ in rows])
    warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early is meant
    options = {"alpha": 0.3, "max_iter": 60 if len(y) > 2000 else 300, "learning_rate_init": 0.004}
    nets = [
        MLPClassifier((16,), random_state=seed, **options).fit(
            x, y, sample_weight=np.where(y, 1.0, TRUE_NAME_WEIGHT)
        )
        for seed in range(3)
    ]
    hidden = np.hstack([np.vstack([net.coefs_[0], net.intercepts_[0]]) for net in nets])
    output = np.concatenate([net.coefs_[1][:, 0] for net in nets]) / len(nets)
    is_used = abs(output) * abs(hidden).max(0) > 1e-4
    return {
        "hidden": dict(
            zip([*rows[0][2], "bias"], hidden[:, is_used].round(4).tolist(), strict=True)
        ),
        "output": output[is_used].round(4).tolist(),
        "bias": round(np.mean([net.intercepts_[1] for net in nets]) - reported_from, 4),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    work, namer, rows = parser.parse_args().work, heedful.load_model(), []
    corpus.fetch(work / "corpus")
    (work / "lies").mkdir(exist_ok=True)
    for package in (one for one in corpus.packages() if one.split == "validation"):
        if not (kept := work / "lies" / f"{package.folder}.json").exists():
            found = list(examples(namer, work / "corpus" / package.folder))
            with replacing(kept) as file:
                file.write(json.dumps(found).encode())
            print(f"{package.package}: {len(found)} hypotheses", file=sys.stderr)
        rows += json.loads(kept.read_bytes())
    weights = {
        kind: fit([row for row in rows if row[0] == kind], log_odds)
        for kind, log_odds in REPORTED_FROM.items()
    }
    scores.WEIGHTS.write_text(json.dumps(weights) + "\n")


if __name__ == "__main__":
    main()
