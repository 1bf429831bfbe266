"""Scores for translations and labels."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from statistics import mean

from heedful.naming.metrics import grams


def corpus_bleu(said: Sequence[str], references: Sequence[str]) -> float:
    """BLEU-4 in percent, over words split at spaces, without smoothing."""
    pairs = [(one.split(), other.split()) for one, other in zip(said, references, strict=True)]
    precisions = []
    for size in range(1, 5):
        counts = [(grams(one, size), grams(other, size)) for one, other in pairs]
        if not (matched := sum((one & other).total() for one, other in counts)):
            return 0.0
        precisions.append(matched / sum(one.total() for one, _ in counts))
    length, wanted = (sum(map(len, side)) for side in zip(*pairs, strict=True))
    return 100 * math.exp(min(0, 1 - wanted / length) + mean(map(math.log, precisions)))


def label_figures(said: Sequence[str], truth: Sequence[str]) -> dict[str, float | None]:
    """In percent. The baseline always answers the commonest true label."""
    right = Counter(one for one, other in zip(said, truth, strict=True) if one == other)
    both = Counter(said) + Counter(truth)
    return {
        "texts": len(truth),
        "accuracy": round(100 * right.total() / len(truth), 2),
        "macro_f1": round(100 * mean(2 * right[label] / both[label] for label in both), 2),
        "majority_accuracy": round(100 * max(Counter(truth).values()) / len(truth), 2),
    }
