"""How much of a suggestion is likely to be right.

A sequence's probability is a poor confidence: it favours short names, and ignores that the
runners-up may share most of its words. So a logistic model predicts the word precision itself.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from heedful.naming.metrics import Outcome, Tally, shared_words
from heedful.naming.words import Words

# On easy held-out code, anything would meet the aims.
LEAST_CONFIDENT = 0.5
# With fewer held-out functions than this, thresholds would be noise.
MIN_FUNCTIONS = 200
_WORD_COSTS = (0.1, 0.15, 0.2, 0.3, 0.4, 0.5)
# When a neighbour already has a name: how much less likely it is, and what repeating it costs.
TAKEN_ODDS, TAKEN_COST = 0.25, 0.2


class NameCandidate(NamedTuple):
    words: Words
    log_prob: float
    features: tuple[float, ...]
    is_taken: bool = False


def describe(
    found: Sequence[tuple[Words, float]], taken: Sequence[Words] = (), read: Words = ()
) -> list[NameCandidate]:
    """Give each name of a beam the features that foretell its precision."""
    odds = [math.exp(p) * (TAKEN_ODDS if words in taken else 1) for words, p in found]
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
            float(words in taken),
            sum(word in read for word in words) / len(words),
        )
        candidates.append(NameCandidate(words, log_prob, features, words in taken))
    return candidates


@dataclass(frozen=True)
class Calibration:
    """The defaults suit a model that was never measured, and so is never confident."""

    weights: tuple[float, ...] = (-2.0, 0.0, 4.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    confident_from: float | None = None
    word_cost: float = 0.5  # a word earns its place in a name if it is this likely to be right
    # For inputs that are not ordinary, such as minified source.
    kinds: Mapping[str, Calibration] = field(default_factory=dict)

    @classmethod
    def restore(cls, stored: Mapping[str, Any]) -> Calibration:
        weights = tuple(map(float, stored["weights"]))
        if len(weights) != len(cls.weights):
            raise ValueError(f"{len(weights)} calibration weights, not {len(cls.weights)}")
        confident = None if stored["confident_from"] is None else float(stored["confident_from"])
        kinds = {kind: cls.restore(own) for kind, own in dict(stored.get("kinds", {})).items()}
        return cls(weights, confident, float(stored["word_cost"]), kinds)

    def of(self, kind: str) -> Calibration:
        """A kind that was never measured is never confident."""
        if not kind:
            return self
        return self.kinds.get(kind) or Calibration(self.weights, None, self.word_cost)

    def including(self, kind: str, own: Calibration) -> Calibration:
        """Ordinary inputs are measured first, which discards what older weights had earned."""
        return replace(self, kinds={**self.kinds, kind: own}) if kind else replace(own, kinds={})

    @property
    def is_fitted(self) -> bool:
        return self.weights != Calibration.weights

    def rank(self, candidates: Sequence[NameCandidate]) -> list[tuple[NameCandidate, float]]:
        """Best first, by expected right words less their cost; each with its expected precision."""

        def worth(entry: tuple[NameCandidate, float]) -> float:
            candidate, precision = entry
            return (
                len(candidate.words) * (precision - self.word_cost)
                - TAKEN_COST * candidate.is_taken
            )

        rated = [(one, logistic(self.weights, one.features)) for one in candidates]
        return sorted(rated, key=worth, reverse=True)

    def refit(
        self, beams: Sequence[Sequence[NameCandidate]], names: Sequence[Words]
    ) -> Calibration:
        pairs = [(one, name) for beam, name in zip(beams, names, strict=True) for one in beam]
        precisions = [shared_words(one.words, name) / len(one.words) for one, name in pairs]
        weights = fit_logistic([one.features for one, _ in pairs], precisions, self.weights)

        def merit(calibration: Calibration) -> float:
            """Cheap words raise F1 a little, but pad names that were exactly right."""
            tally = Tally()
            for beam, name in zip(beams, names, strict=True):
                tally.add(calibration.rank(beam)[0][0].words, name)
            return tally.f1 + tally.exact_match / 4

        return max((replace(self, weights=weights, word_cost=c) for c in _WORD_COSTS), key=merit)


def logistic(weights: Sequence[float], features: Sequence[float]) -> float:
    return (1 + math.tanh(sum(map(operator.mul, weights, features)) / 2)) / 2


def fit_logistic(
    features: Sequence[Sequence[float]], shares: Sequence[float], prior: Sequence[float]
) -> tuple[float, ...]:
    """Newton's method on the logistic loss, with the weights held lightly to `prior`."""
    x, y, ridge = np.array(features), np.array(shares), 2.0
    weights = np.zeros(len(prior))
    for _ in range(25):
        p = (1 + np.tanh(x @ weights / 2)) / 2
        gradient = x.T @ (p - y) + ridge * (weights - prior)
        hessian = (x.T * (p * (1 - p))) @ x + ridge * np.eye(len(prior))
        weights -= np.linalg.solve(hessian, gradient)
    return tuple(weights.round(5).tolist())


def confident_from(outcomes: Sequence[Outcome], precision: float = 0.85) -> float | None:
    """The lowest confidence from which the held-out suggestions, together, are precise enough."""
    hits = said = 0
    threshold = None
    surest_first = sorted(outcomes, key=lambda outcome: -outcome.confidence)
    for count, (suggested, true, confidence) in enumerate(surest_first, start=1):
        hits, said = hits + shared_words(suggested, true), said + len(suggested)
        if count >= 20 and hits >= precision * said:
            threshold = round(max(confidence, LEAST_CONFIDENT), 3)
    return threshold
