"""Word precision, recall and F1, pooled over functions; and exact match."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from heedful.naming.words import Words


class Outcome(NamedTuple):
    """A first suggestion beside the truth."""

    suggested: Words
    true: Words
    confidence: float


def grams(words: Sequence[str], size: int) -> Counter[Words]:
    return Counter(zip(*(words[offset:] for offset in range(size)), strict=False))


def shared_words(suggested: Words, true: Words) -> int:
    """Order is ignored, and a word counts as often as both have it: `get get` hits `get` once."""
    return (Counter(suggested) & Counter(true)).total()


@dataclass
class Tally:
    """Every figure is a percentage."""

    functions: int = 0
    hits: int = 0
    suggested: int = 0
    true: int = 0
    equal: int = 0

    def add(self, suggested: Words, true: Words) -> None:
        self.functions += 1
        self.hits += shared_words(suggested, true)
        self.suggested += len(suggested)
        self.true += len(true)
        self.equal += suggested == true

    @property
    def precision(self) -> float:
        return percent(self.hits, self.suggested)

    @property
    def recall(self) -> float:
        return percent(self.hits, self.true)

    @property
    def f1(self) -> float:
        return percent(2 * self.hits, self.suggested + self.true)

    @property
    def exact_match(self) -> float:
        return percent(self.equal, self.functions)


def percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else 0.0
