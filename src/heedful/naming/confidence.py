"""How much of a suggestion is likely to be right, and how badly an existing name fits.

A sequence's probability is a poor confidence: it favours short names, and ignores that the
runners-up may share most of its words. So a logistic model predicts the word precision itself.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from heedful.naming.clues import Clues
from heedful.naming.metrics import shared_words
from heedful.naming.words import Words

# Aims on held-out code, with room to spare for projects that are less like the training ones.
CONFIDENT_PRECISION = 0.85
FALSE_ALARMS = 0.012
# With fewer held-out functions than this, thresholds would be noise.
MIN_FUNCTIONS = 200
# A word earns its place in a name if it is at least this likely to be right.
WORD_COST = 0.3
# How much less likely a name is when a neighbour already has it.
TAKEN_ODDS = 0.25


class Candidate(NamedTuple):
    words: Words
    log_prob: float
    features: tuple[float, ...]


def describe(found: Sequence[tuple[Words, float]], clues: Clues) -> list[Candidate]:
    """Give each name of a beam the features that foretell its precision."""
    odds = [math.exp(p) * (TAKEN_ODDS if words in clues.taken else 1) for words, p in found]
    mass = sum(odds) + 1e-30
    support: dict[str, float] = {}
    for (words, _), weight in zip(found, odds, strict=True):
        for word in words:
            support[word] = support.get(word, 0.0) + weight
    candidates = []
    for words, log_prob in found:
        agreement = sum(support[word] for word in words) / len(words)
        features = (
            1.0,
            math.log(agreement + 1e-4),
            agreement,
            agreement / mass,
            math.exp(log_prob),
            math.exp(log_prob / (len(words) + 1)),
            1 / len(words),
            float(words in clues.taken),
            sum(word in clues.words for word in words) / len(words),
        )
        candidates.append(Candidate(words, log_prob, features))
    return candidates


def misfit(name: Words, log_prob: float, best: Candidate, confidence: float) -> float:
    """High when `name` is very unlikely, and an unrelated name is likely. Zero clears it."""
    overlap = 2 * shared_words(best.words, name) / (len(best.words) + len(name))
    if overlap == 1 or "".join(name) == "".join(best.words):
        return 0.0
    surprise = max(0.0, best.log_prob - log_prob) / math.sqrt(len(name) + 1)
    return surprise * confidence * (1 - overlap / 2)


@dataclass(frozen=True)
class Calibration:
    """The defaults suit a model that was never measured: never confident, and no findings."""

    weights: tuple[float, ...] = (-2.0, 0.0, 4.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    confident_from: float | None = None
    misleading_from: float | None = None

    def rank(self, candidates: Sequence[Candidate], clues: Clues) -> list[tuple[Candidate, float]]:
        """Best first, by expected right words less their cost; each with its expected precision."""
        rated = [(candidate, self._precision(candidate.features)) for candidate in candidates]

        def worth(entry: tuple[Candidate, float]) -> float:
            (words, _, _), precision = entry
            return len(words) * (precision - WORD_COST) - 0.2 * (words in clues.taken)

        return sorted(rated, key=worth, reverse=True)

    def refit(
        self, candidates: Sequence[Sequence[Candidate]], names: Sequence[Words]
    ) -> Calibration:
        """Newton's method on the logistic loss, held lightly to the present weights."""
        pairs = [(one, name) for beam, name in zip(candidates, names, strict=True) for one in beam]
        x = np.array([one.features for one, _ in pairs])
        y = np.array([shared_words(one.words, name) / len(one.words) for one, name in pairs])
        prior = np.array(self.weights)
        weights, ridge = np.zeros_like(prior), 2.0
        for _ in range(25):
            p = 1 / (1 + np.exp(-x @ weights))
            gradient = x.T @ (p - y) + ridge * (weights - prior)
            hessian = (x.T * (p * (1 - p))) @ x + ridge * np.eye(len(prior))
            weights -= np.linalg.solve(hessian, gradient)
        return replace(self, weights=tuple(weights.round(5).tolist()))

    def with_thresholds(
        self, best: Sequence[tuple[Words, float]], names: Sequence[Words], misfits: Sequence[float]
    ) -> Calibration:
        """Choose both thresholds from held-out suggestions, their confidences, and true names."""
        hits = said = 0
        confident_from = None
        surest_first = sorted(zip(best, names, strict=True), key=lambda pair: -pair[0][1])
        for count, ((words, confidence), name) in enumerate(surest_first, start=1):
            hits, said = hits + shared_words(words, name), said + len(words)
            if count >= 20 and hits >= CONFIDENT_PRECISION * said:
                confident_from = round(confidence, 3)
        misleading_from = round(max(1.0, float(np.quantile(misfits, 1 - FALSE_ALARMS))), 3)
        return replace(self, confident_from=confident_from, misleading_from=misleading_from)

    def _precision(self, features: Sequence[float]) -> float:
        logit = sum(w * x for w, x in zip(self.weights, features, strict=True))
        return (1 + math.tanh(logit / 2)) / 2
