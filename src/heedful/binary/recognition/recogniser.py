"""Find a program's functions in the memory, in passes: each name found helps to find the next."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, TypeAlias

import numpy as np

from heedful.binary.program import Program
from heedful.binary.recognition.index import Integers, Mask, Reals, best_of_each, firsts, places_in
from heedful.binary.recognition.memory import Memory
from heedful.binary.recognition.search import SHARED_WITNESS, TELLING, Beliefs, Candidates, Search

PASSES = 3
# From this confidence on, a recognised name is read by others as an import's is.
TRUSTED = 0.6
_DOUBTFUL = 0.45
# Of the features of a match. `python -m recipes.binary_namer.signals` fits them.
DEFAULT_WEIGHTS = (-1.57, 0.0, 1.52, 0.18, 1.4, 0.22, -0.6, 0.16, 1.0, -0.25, -0.23, -0.07)
_TELLING_SIGNALS = "cosine,shared,same shape,library,library nearby,repeated,gap in size".split(",")  # noqa: SIM905
_WEIGHTS_OF_FORMAT_1 = 11  # for features that are gone
# So many witnesses show that a library is there. A small one, such as a user's, cannot bring many.
_WITNESSES, _PER_WITNESS = 3, 20
_SMALL = 32  # instructions
_LEAST_COSINE = 0.05
_ROUNDS = 6


class MemoryMatch(NamedTuple):
    entry: int
    similarity: float
    features: tuple[float, ...]  # that foretell whether the name is right
    confidence: float = 0.0
    is_exact: bool = False  # instruction for instruction, and too long for that to be chance


class Likeness(NamedTuple):
    """What a function is most like. Its neighbours decide whether it is that library's."""

    name: str
    library: str
    confidence: float


Matches: TypeAlias = list[list[MemoryMatch]]  # for each function


class Pass(NamedTuple):
    named: Candidates  # the best of each name, for each function
    best: Candidates  # those of each function's two likeliest names
    features: Reals
    beliefs: Beliefs


class Recogniser:
    def __init__(self, memory: Memory, weights: Sequence[float] = DEFAULT_WEIGHTS) -> None:
        if len(weights) == _WEIGHTS_OF_FORMAT_1 and all(map(math.isfinite, weights)):
            weights = DEFAULT_WEIGHTS
        if len(weights) != len(DEFAULT_WEIGHTS) or not all(map(math.isfinite, weights)):
            raise ValueError(f"recognition takes {len(DEFAULT_WEIGHTS)} finite weights")
        self.memory, self.weights = memory, tuple(weights)

    def recognise(self, program: Program, hidden: Collection[str] = ()) -> Matches:
        """Up to two matches with different names for each function, best first.

        No table of names is read, or a function's own would come back through its neighbours.
        Entries from the `hidden` sources are passed over, so that training never sees its answer.
        """
        return self._matches(program, [[] for _ in program.routines], {}, hidden, PASSES)

    def refine(
        self, program: Program, matches: Matches, table: Mapping[int, str], hidden: Collection[str]
    ) -> Matches:
        """Better ones for the functions that the table lacks, from its names for the others."""
        return self._matches(program, matches, table, hidden, 1)

    def known_names(self, program: Program, matches: Matches) -> dict[int, str]:
        """Those sure enough for other functions to read: facts, or else matches."""
        return self._names(program, _beliefs(matches))

    def likeness_of(self, matches: Sequence[MemoryMatch]) -> Likeness | None:
        """Of a function with these matches. The start-up code is of no library."""
        if not matches or not (entry := self.memory.entries[matches[0].entry]).library:
            return None
        return Likeness(entry.name, entry.library, matches[0].confidence)

    def passes(self, search: Search, matches: Matches, table: Mapping[int, str]) -> Iterator[Pass]:
        beliefs = given = _beliefs(matches)
        is_first = not table
        while True:
            names = self._names(search.program, beliefs) | dict(table)
            found = self._ranked(search.step(names, beliefs, is_first), len(matches))
            beliefs, is_first = found.beliefs, False
            for ours, theirs in zip(beliefs, given, strict=True):
                ours[~search.is_asked] = theirs[~search.is_asked]
            yield found

    def _matches(
        self,
        program: Program,
        matches: Matches,
        table: Mapping[int, str],
        hidden: Collection[str],
        passes: int,
    ) -> Matches:
        if not self.memory.entries or not program.routines:
            return matches
        search = Search(self.memory, program, table, hidden)
        *_, (_, best, features, beliefs) = islice(self.passes(search, matches, table), passes)
        entries, sizes = self.memory.entries, search.sizes[best.rows]
        needed = np.clip(entries.library_sizes // _PER_WITNESS, SHARED_WITNESS, _WITNESSES)
        is_startup = np.array([not library for library in entries.libraries])
        is_there = (search.witnesses(beliefs)[1] >= needed) | is_startup
        has_library = is_there[entries.library[best.entries]]
        is_same = (best.signal("same shape") > 0) & (sizes >= TELLING)

        confidences = (1 + np.tanh((features * self.weights).sum(1) / 2)) / 2
        is_second = self._are_seconds(best, confidences) & ~is_same
        is_doubtful = is_second | ((sizes < _SMALL) & ~has_library)
        confidences[is_doubtful] = np.minimum(confidences[is_doubtful], _DOUBTFUL)

        found = [
            [] if is_asked else one for one, is_asked in zip(matches, search.is_asked, strict=True)
        ]
        cosines, is_exact = best.signal("cosine"), is_same & (confidences >= TRUSTED)
        columns = best.rows, best.entries, cosines, features, confidences, is_exact
        for row, entry, cosine, own, *rest in zip(*(one.tolist() for one in columns), strict=True):
            found[row].append(MemoryMatch(entry, cosine, tuple(own), *rest))
        return found

    def _ranked(self, candidates: Candidates, count: int) -> Pass:
        entries = self.memory.entries
        pairs = candidates.rows << 32 | entries.name[candidates.entries]
        _, first, places = np.unique(pairs, return_index=True, return_inverse=True)
        best = named = candidates.at(first)
        odds = np.exp(np.minimum(best.scores, 25))
        is_single = entries.is_single[best.entries]
        alone = _chances(best.rows, odds)
        chances = _one_to_one(best.rows, entries.name[best.entries], odds, is_single)

        order = best_of_each(best.rows, _logit(chances), 2)
        winners = order[firsts(best.rows[order])]
        is_believed = np.isin(places, winners)
        rows, builds, _ = candidates.at(is_believed)
        beliefs = Beliefs.of(count, rows, builds, chances[places[is_believed]])

        is_alike = (best.signal("cosine") > _LEAST_COSINE) | (chances > TRUSTED)
        order = order[is_alike[order]]
        best = best.at(order)
        features = [
            np.ones(len(order)),
            _logit(chances[order]),
            chances[order],
            _logit(alone[order]),
            *map(best.signal, _TELLING_SIGNALS),
            places_in(best.rows),
        ]
        return Pass(named, best, np.stack(features, 1), beliefs)

    def _are_seconds(self, best: Candidates, confidences: Reals) -> Mask:
        """Whether a name that only one function can have fits another better."""
        entries = self.memory.entries
        names = entries.name[best.entries]
        is_second = entries.is_single[best.entries] & (confidences > _DOUBTFUL)
        is_second[best_of_each(names, confidences, 1)] = False
        for place in np.flatnonzero(is_second).tolist():
            is_second[place] = "::" not in entries.names[names[place]]  # it may be overloaded
        return is_second

    def _names(self, program: Program, beliefs: Beliefs) -> dict[int, str]:
        entries, names = self.memory.entries, {}
        for row in np.flatnonzero(beliefs.chances >= TRUSTED).tolist():
            name = entries.names[entries.name[beliefs.entries[row, 0]]]
            names[program.routines[row].address] = name
        for address, facts in program.facts.names.items():
            if facts and facts[0].confidence >= TRUSTED and not facts[0].scope:
                names[address] = facts[0].name
        return names


def _beliefs(matches: Matches) -> Beliefs:
    rows = [row for row, found in enumerate(matches) if found]
    entries = np.array([matches[row][0].entry for row in rows], np.int64)
    chances = np.array([matches[row][0].confidence for row in rows])
    return Beliefs.of(len(matches), np.array(rows, np.int64), entries, chances)


def _chances(rows: Integers, odds: Reals) -> Reals:
    """A function has one of its candidates' names, or none."""
    return np.asarray(odds / (1 + np.bincount(rows, odds)[rows]))


def _one_to_one(rows: Integers, names: Integers, odds: Reals, is_single: Mask) -> Reals:
    """And a single name goes to one function. This is belief propagation over the pairs."""
    names, free = np.unique(names, return_inverse=True)[1], np.ones(len(odds))
    for _ in range(_ROUNDS):
        wanted = odds * free
        claims = odds / (1 + np.maximum(np.bincount(rows, wanted)[rows] - wanted, 0))
        rivals = np.maximum(np.bincount(names, claims)[names] - claims, 0)
        free = np.where(is_single, 1 / (1 + rivals), 1)
    return _chances(rows, odds * free)


def _logit(chances: Reals) -> Reals:
    chances = np.clip(chances, 1e-5, 1 - 1e-4)
    return np.asarray(np.log(chances / (1 - chances)))
