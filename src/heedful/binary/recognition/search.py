"""One program's search of the memory. Each pass weighs candidates by what the last one believed."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from heedful.binary.facts.system_calls import contradicts
from heedful.binary.program import Program
from heedful.binary.recognition.entries import SHAPE_MASK
from heedful.binary.recognition.fingerprints import (
    call_feature,
    callers_of,
    own_features,
    relation_features,
)
from heedful.binary.recognition.index import (
    DOUBT,
    Integers,
    Mask,
    Queries,
    Reals,
    best_of_each,
    places_in,
)
from heedful.binary.recognition.memory import Memory

Number = TypeVar("Number", np.int64, np.float64)

TELLING = 16  # instructions; many functions with fewer are alike
# Each signal's weight in a candidate's log odds against no match at all. They were fitted by
# `python -m recipes.binary_namer.signals`, and overlap, so that one alone says little.
SIGNALS = {
    "constant": -3.72,
    "first pass": 1.41,
    "cosine": -1.27,
    "cosine squared": 1.03,
    "shared": 1.75,
    "cosine of data": 2.13,
    "cosine of relations": 0.72,
    "cosine of code": 7.93,
    "extra data": -0.7,
    "extra relations": -2.39,
    "extra code": -0.7,
    "missing data": -1.05,
    "missing relations": 0.17,
    "missing code": 0.13,
    "size": 0.12,
    "gap in size": -2.23,
    "same shape": -5.86,
    "same shape, by size": 0.62,
    "another processor": 1.31,
    "repeated": 0.21,
    "order": 2.25,
    "adjacent": 0.85,
    "library": 0.75,
    "library nearby": 0.85,
    "library, for a repeated name": -0.13,
    "taken": -3.0,
    "called": 0.76,
    "not called": -0.01,
}
_WEIGHTS = np.array(list(SIGNALS.values()))
_FOUND, _KEPT = 16, 12  # candidates for each function: from the index, and from pass to pass
_BUILDS = 3  # entries that stand for one name
_OFFSETS, _NEARBY, _REACH = (-3, -2, -1, 1, 2, 3), 8, 2
_CALLERS = 4
_PLAUSIBLE, _LIKELY, _CERTAIN = 0.1, 0.5, 0.9
SHARED_WITNESS = 0.25  # the worth of one whose name other libraries have too
_NONE = -(1 << 30)  # far from every entry


class Candidates(NamedTuple):
    """By function, and then best first."""

    rows: Integers
    entries: Integers
    signals: Reals

    def at(self, places: Integers | Mask) -> Candidates:
        return Candidates(self.rows[places], self.entries[places], self.signals[places])

    def signal(self, name: str) -> Reals:
        return self.signals[:, list(SIGNALS).index(name)]

    @property
    def scores(self) -> Reals:
        return np.asarray((self.signals * _WEIGHTS).sum(1))


class Beliefs(NamedTuple):
    """For each function: some entries of its likeliest name, and that name's probability."""

    entries: Integers  # [functions, builds]
    chances: Reals

    @classmethod
    def of(cls, count: int, rows: Integers, entries: Integers, chances: Reals) -> Beliefs:
        found = cls(np.full((count, _BUILDS), _NONE), np.zeros(count))
        kept = (places_in(rows) < _BUILDS) & (chances > _PLAUSIBLE)
        found.entries[rows[kept], places_in(rows)[kept]] = entries[kept]
        found.chances[rows[kept]] = chances[kept]
        return found


class Search:
    def __init__(
        self, memory: Memory, program: Program, table: Mapping[int, str], hidden: Collection[str]
    ) -> None:
        """It is for the functions that the `table` lacks."""
        self.entries, self.index, self.program = memory.entries, memory.index, program
        routines, self._callers = program.routines, callers_of(program)
        self.sizes = np.array([one.instructions for one in routines])
        self._shapes = np.array([one.shape & SHAPE_MASK for one in routines])
        self.is_asked = np.array([one.address not in table for one in routines])
        self._own = [own_features(one) if one.address not in table else [] for one in routines]
        self._related: list[list[int] | None] = [None] * len(routines)
        self._is_open = ~self.entries.are_from(hidden)
        self._is_foreign = np.array([one != program.processor for one in self.entries.processors])
        self._taken = set(table.values())
        row_of = {one.address: row for row, one in enumerate(routines)}
        self._calling = np.full((len(routines), _CALLERS), -1)
        for row, one in enumerate(routines):
            callers = self._callers[one.address][:_CALLERS]
            self._calling[row, : len(callers)] = [row_of[address] for address in callers]
        self._pairs = np.zeros(0, np.int64)

    def step(self, names: Mapping[int, str], beliefs: Beliefs, is_first: bool) -> Candidates:
        """With the `names` that are known by now."""
        related = [
            relation_features(one, self._callers[one.address], names) if is_asked else []
            for one, is_asked in zip(self.program.routines, self.is_asked, strict=True)
        ]
        has_changed = np.array([a != b for a, b in zip(related, self._related, strict=True)])
        self._related = [*related]
        queries = self.index.look_up([a + b for a, b in zip(self._own, related, strict=True)])
        rows, entries = self.index.nearest(queries, has_changed, self._is_open, _FOUND)
        pairs = np.unique(np.hstack([self._pairs, rows << 32 | entries, self._expected(beliefs)]))
        rows, entries = pairs >> 32, pairs & 0xFFFFFFFF
        signals = [
            np.ones(len(rows)),
            np.full(len(rows), float(is_first)),
            *self._likeness(queries, rows, entries),
            *self._surroundings(beliefs, rows, entries),
            *np.zeros((3, len(rows))),
        ]
        found = Candidates(rows, entries, np.stack(signals, 1))
        found = self._possible(found.at(best_of_each(rows, found.scores, _KEPT)))
        found.signals[:, -3:] = np.stack(self._by_name(beliefs, found), 1)
        self._pairs = found.rows << 32 | found.entries
        return found.at(best_of_each(found.rows, found.scores, _KEPT))

    def witnesses(self, beliefs: Beliefs) -> tuple[Reals, Reals]:
        """How much each function, and all of them together, say that a library is there."""
        rows = np.flatnonzero((beliefs.chances >= _CERTAIN) & (self.sizes >= TELLING))
        entries = beliefs.entries[rows, 0]
        names, first = np.unique(self.entries.name[entries], return_index=True)
        each = np.zeros(len(self.sizes))
        each[rows[first]] = np.where(self.entries.is_shared[names], SHARED_WITNESS, 1)
        count = len(self.entries.libraries)
        return each, np.bincount(self.entries.library[entries], each[rows], count).astype(float)

    def _expected(self, beliefs: Beliefs) -> Integers:
        """Pairs: a function's own entries, and those that lie where its neighbours' say."""
        pairs = []
        rows = np.arange(len(self.sizes))[:, None, None]
        for offset, reach in (0, 0), (-1, _REACH), (1, _REACH), (-2, 1), (2, 1):
            anchors = _shifted(beliefs.entries, offset, _NONE)[:, :, None]
            entries = anchors - offset + np.arange(-reach, reach + 1)
            exists = (entries >= 0) & (entries < len(self.entries)) & self.is_asked[rows]
            pairs.append((rows << 32 | entries)[exists])
        found = np.hstack(pairs)
        return found[self._is_open[found & 0xFFFFFFFF]]

    def _likeness(self, queries: Queries, rows: Integers, entries: Integers) -> list[Reals]:
        shared = self.index.shared(queries, rows, entries)
        ours, theirs = queries.masses[rows], self.index.masses[entries]
        is_foreign = self._is_foreign[self.entries.processor[entries]]
        for masses in shared, ours, theirs:
            masses[is_foreign, -1] /= 4  # little of the code can be alike
        cosine = shared.sum(1) / np.sqrt((ours.sum(1) + DOUBT) * (theirs.sum(1) + DOUBT))
        size, their_size = np.log(self.sizes[rows] + 4), np.log(self.entries.size[entries] + 4)
        is_same = (self._shapes[rows] == self.entries.shape[entries]) & (size == their_size)
        return [
            cosine,
            cosine**2,
            np.log(shared.sum(1) + 0.1),
            *(shared / np.sqrt((ours + DOUBT) * (theirs + DOUBT))).T,
            *np.log1p(np.maximum(ours - shared, 0)).T,
            *np.log1p(np.maximum(theirs - shared, 0)).T,
            size - 3,
            np.abs(size - their_size),
            is_same,
            is_same * (np.minimum(size, 5) - 1.5),
            is_foreign,
            np.where(self.entries.is_single[entries], 0.0, 1.0),
        ]

    def _surroundings(self, beliefs: Beliefs, rows: Integers, entries: Integers) -> list[Reals]:
        """A linker keeps a library's functions together, and mostly in order."""
        library, best = self.entries.library[entries], beliefs.entries[:, 0]
        believed = np.where(best >= 0, self.entries.library[np.maximum(best, 0)], -1)
        order, adjacent, nearby = np.zeros((3, len(rows)))
        for offset in _OFFSETS:
            chances = _shifted(beliefs.chances, offset, 0)[rows]
            apart = _shifted(beliefs.entries, offset, _NONE)[rows] - entries[:, None]
            distance = np.where(apart == 0, _NONE, apart - offset)
            distance = np.abs(distance).min(1)
            order += chances * (distance <= _NEARBY) / (1 + distance / 2)
            adjacent += chances * (distance == 0) * (abs(offset) == 1)
            nearby += chances * (_shifted(believed, offset, -1)[rows] == library)
        each, witnesses = self.witnesses(beliefs)
        others = witnesses[library] - each[rows] * (believed[rows] == library)
        presence, is_repeated = np.log1p(np.minimum(others, 30)), ~self.entries.is_single[entries]
        return [np.sqrt(order), adjacent, presence, np.sqrt(nearby), presence * is_repeated]

    def _by_name(self, beliefs: Beliefs, found: Candidates) -> list[Reals]:
        """Whether another function has the name; and whether its callers' entries call it."""
        numbers, places = np.unique(self.entries.name[found.entries], return_inverse=True)
        names = [self.entries.names[number] for number in numbers.tolist()]
        is_taken = np.array([name in self._taken and "::" not in name for name in names], float)
        callers = self._calling[found.rows]
        pairs, columns = np.nonzero((callers >= 0) & (beliefs.chances[callers] >= _LIKELY))
        features, wanted = np.zeros(len(names), np.int64), np.unique(places[pairs])
        features[wanted] = [call_feature(names[place]) for place in wanted.tolist()]
        calls = self.index.have(
            beliefs.entries[callers[pairs, columns], 0], features[places[pairs]]
        )
        counts = (np.bincount(pairs[one], minlength=len(places)) for one in (calls, ~calls))
        called, not_called = counts
        return [is_taken[places], np.sqrt(called), np.sqrt(not_called) * (called == 0)]

    def _possible(self, found: Candidates) -> Candidates:
        """Without the wrappers of system calls that a function does not make."""
        allowed = [self.program.facts.wrappers.get(one.address) for one in self.program.routines]
        is_possible = np.ones(len(found.rows), bool)
        for place in np.flatnonzero(
            np.array([one is not None for one in allowed])[found.rows]
        ).tolist():
            name = self.entries.names[self.entries.name[found.entries[place]]]
            is_possible[place] = not contradicts(name, allowed[found.rows[place]])
        return found.at(is_possible)


def _shifted(values: NDArray[Number], offset: int, beyond: int) -> NDArray[Number]:
    """For each function, the value of the one at this offset from it."""
    places = np.arange(len(values)) + offset
    shifted = values[np.clip(places, 0, len(values) - 1)]
    shifted[(places < 0) | (places >= len(values))] = beyond
    return shifted
