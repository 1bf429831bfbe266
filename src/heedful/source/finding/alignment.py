"""How much of two functions' bodies is the same, whatever was renamed."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from heedful.source.finding.symbols import HASH, LITERAL, NAME

# Chosen on the validation projects of docs/results.md.
RENAMING_COST = 0.1  # of the score, if no name or literal is kept
LEAST_VARIETY = 20  # of identical bodies; the less alike two are, the more they need
_CHANCE_SCORE = 0.6  # at which no size is enough


class Body:
    def __init__(self, symbols: bytes) -> None:
        self.symbols = memoryview(symbols).cast("H")

    @cached_property
    def words(self) -> set[int]:
        """Its names and literals."""
        return {symbol for symbol in set(self.symbols) if symbol >= LITERAL}

    @cached_property
    def variety(self) -> int:
        """Its size, where what repeats counts once: a list of like calls is as small as one."""
        row = [symbol if symbol < LITERAL else symbol & ~HASH for symbol in self.symbols]
        return len(set(zip(row, row[1:], row[2:], row[3:], strict=False)))

    def without_names(self, kept: set[int]) -> list[int]:
        return [NAME if one >= NAME and one not in kept else one for one in self.symbols]


def copy_score(one: Body, other: Body, threshold: float) -> float:
    """The share of their symbols that align, less a little for renaming; 0 if they are no copies.

    A name that only one of them has is taken for renamed, and aligns with any other such name.
    """
    kept = one.words & other.words
    renamed = 1 - 2 * len(kept) / max(len(one.words) + len(other.words), 1)
    aligned = common_length(one.without_names(kept), other.without_names(kept))
    score = 2 * aligned / (len(one.symbols) + len(other.symbols)) - RENAMING_COST * renamed
    score = min(round(score, 2), 0.99)  # 1 is kept for identical bodies
    if score < threshold:
        return 0.0
    certainty = (score - _CHANCE_SCORE) / (1 - _CHANCE_SCORE)
    return score * (certainty * min(one.variety, other.variety) >= LEAST_VARIETY)


def common_length(one: Sequence[int], other: Sequence[int]) -> int:
    """Of their longest common subsequence, a whole row of the table at a time (Hyyrö, 2004)."""
    places: dict[int, int] = {}
    for place, symbol in enumerate(one):
        places[symbol] = places.get(symbol, 0) | 1 << place
    row = full = (1 << len(one)) - 1
    for symbol in other:
        matches = row & places.get(symbol, 0)
        row = (row + matches) | (row - matches)
    return len(one) - (row & full).bit_count()
