"""An inverted index from features to entries, asked about all of a program's functions at once.

A search reads the postings of each function's rarest features, up to a budget, and then compares it
with a few candidates. So its cost does not grow with the number of entries.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from heedful.binary.recognition.fingerprints import GROUPS, KIND_SHIFT, KINDS

Integers = NDArray[np.int64]
Reals = NDArray[np.float64]
Mask = NDArray[np.bool_]

# Added to each mass, or the functions with the fewest features would match the most.
DOUBT = 0.05
_POSTINGS_A_FUNCTION = 1000
_KIND_WEIGHTS = np.array([weight for weight, _ in KINDS.values()])
_GROUP_OF = np.array([next(n for n, one in enumerate(GROUPS) if kind in one) for kind in KINDS])


class Queries(NamedTuple):
    """The features that the index has, by function and then from the rarest."""

    rows: Integers
    ranks: Integers  # among the index's keys
    masses: Reals  # [functions, groups]: the summed weights of all their features


class FeatureIndex:
    def __init__(self, keys: Integers, postings: Integers, size: int) -> None:
        """Both are sorted. A posting has its key's rank above the bits of its entry."""
        self.keys, self.postings, self.size = keys, postings, size
        self._shift = size.bit_length()
        self._counts = np.bincount(postings >> self._shift, minlength=len(keys))
        self._starts = np.cumsum(self._counts) - self._counts
        self._groups = _GROUP_OF[keys >> KIND_SHIFT]
        self._weights = self._weight(keys, self._counts)
        # The kinds of feature lie one after another.
        kinds = np.searchsorted(keys, np.arange(len(KINDS) + 1) << KIND_SHIFT)
        edges = np.append(self._starts, len(postings))[kinds]
        self.masses = np.zeros((size, len(GROUPS)))
        for kind, group in enumerate(_GROUP_OF):
            own = slice(*kinds[kind : kind + 2])
            weights = np.repeat(self._weights[own], self._counts[own])
            owners = self._owners(postings[edges[kind] : edges[kind + 1]])
            self.masses[:, group] += np.bincount(owners, weights, size)

    @classmethod
    def of(cls, features: Integers, owners: Integers, size: int) -> Self:
        """`features[i]` belongs to the entry `owners[i]`."""
        pairs = np.sort(features << 32 | owners, kind="stable")  # they are mostly in order
        is_first = firsts(pairs >> 32)
        postings = np.cumsum(is_first) - 1 << size.bit_length() | pairs & 0xFFFFFFFF
        return cls(pairs[is_first] >> 32, postings, size)

    def pairs(self) -> tuple[Integers, Integers]:
        """What `of` takes."""
        return np.repeat(self.keys, self._counts), self._owners(self.postings)

    def look_up(self, functions: Sequence[Sequence[int]]) -> Queries:
        features = np.fromiter(chain.from_iterable(functions), np.int64)
        rows = np.repeat(np.arange(len(functions)), [len(one) for one in functions])
        ranks, is_known = find(self.keys, features)
        counts = np.where(is_known, self._counts[ranks], 1)
        cells = rows * len(GROUPS) + _GROUP_OF[features >> KIND_SHIFT]
        masses = np.bincount(cells, self._weight(features, counts), len(functions) * len(GROUPS))
        order = np.flatnonzero(is_known)[np.lexsort((counts[is_known], rows[is_known]))]
        return Queries(rows[order], ranks[order], masses.reshape(-1, len(GROUPS)).astype(float))

    def nearest(
        self, queries: Queries, asking: Mask, is_open: Mask, most: int
    ) -> tuple[Integers, Integers]:
        """Rows and entries: for those `asking`, the open ones that share most rare features."""
        rows, ranks = (one[asking[queries.rows]] for one in queries[:2])
        counts = self._counts[ranks]
        before = np.cumsum(counts) - counts
        left = _POSTINGS_A_FUNCTION - (before - before[np.searchsorted(rows, rows)])
        # A list that is too long is read only if it is the function's shortest, and then in part.
        counts = np.where((counts <= left) | firsts(rows), np.minimum(counts, left), 0)
        owners = self._owners(self.postings[spans(self._starts[ranks], counts)])
        pairs, places = np.unique(np.repeat(rows, counts) << 32 | owners, return_inverse=True)
        shared = np.bincount(places, np.repeat(self._weights[ranks], counts))
        rows, owners = pairs >> 32, pairs & 0xFFFFFFFF
        closeness = shared / np.sqrt(self._totals[owners]) * is_open[owners]
        best = best_of_each(rows, closeness, most)
        best = best[closeness[best] > 0]
        return rows[best], owners[best]

    def shared(self, queries: Queries, rows: Integers, entries: Integers) -> Reals:
        """[pairs, groups]: the weight of the features that both have. `rows` are sorted."""
        starts = np.searchsorted(rows, queries.rows)
        counts = np.searchsorted(rows, queries.rows, "right") - starts
        pairs, ranks = spans(starts, counts), np.repeat(queries.ranks, counts)
        _, has = find(self.postings, ranks << self._shift | entries[pairs])
        cells = pairs[has] * len(GROUPS) + self._groups[ranks[has]]
        totals = np.bincount(cells, self._weights[ranks[has]], len(rows) * len(GROUPS))
        return totals.reshape(-1, len(GROUPS)).astype(float)

    def have(self, entries: Integers, features: Integers) -> Mask:
        ranks, is_known = find(self.keys, features)
        return is_known & find(self.postings, ranks << self._shift | entries)[1]

    @cached_property
    def _totals(self) -> Reals:
        return np.asarray(self.masses.sum(1) + DOUBT)

    def _weight(self, features: Integers, counts: Integers) -> Reals:
        """Squared, as a cosine needs it. A call that only one entry makes has 1."""
        rarity = 1 - np.log(np.maximum(counts, 1)) / np.log(self.size + 20)
        return np.asarray((rarity * _KIND_WEIGHTS[features >> KIND_SHIFT]) ** 2)

    def _owners(self, postings: Integers) -> Integers:
        return postings & (1 << self._shift) - 1


def find(ordered: Integers, wanted: Integers) -> tuple[Integers, Mask]:
    """Each one's place, and whether it is there."""
    places = np.minimum(np.searchsorted(ordered, wanted), len(ordered) - 1)
    return places, ordered[places] == wanted


def firsts(ordered: Integers) -> Mask:
    """Where each run of equal numbers starts."""
    return np.asarray(np.diff(ordered, prepend=-1) != 0)


def spans(starts: Integers, counts: Integers) -> Integers:
    """`range(start, start + count)` of each, joined."""
    return np.arange(counts.sum()) + np.repeat(starts - np.cumsum(counts) + counts, counts)


def best_of_each(groups: Integers, scores: Reals, most: int) -> Integers:
    """Indexes, by group and then best first. Ties keep their order on any processor."""
    steps = np.clip((2000 - scores) * 2**12, 0, 2**24 - 1).astype(np.int64)
    order = np.argsort(groups << 24 | steps, kind="stable")
    return order[places_in(groups[order]) < most]


def places_in(ordered: Integers) -> Integers:
    """Each number's place in its run."""
    count = np.arange(len(ordered))
    return count - np.maximum.accumulate(count * firsts(ordered))
