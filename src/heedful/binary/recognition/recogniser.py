"""Find a program's functions in the memory, in passes: each name found helps to find the next."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from heedful.binary.facts.system_calls import contradicts
from heedful.binary.labels import STARTUP
from heedful.binary.program import Program, Routine
from heedful.binary.recognition.fingerprints import callers_of, own_features, relation_features
from heedful.binary.recognition.libraries import library_from
from heedful.binary.recognition.memory import Memory
from heedful.naming.confidence import logistic

PASSES = 3
# From this confidence on, a recognised name is read by others as an import's is.
TRUSTED = 0.6
# From this one on, its place in the memory hints at the names of its neighbours.
_PLAUSIBLE = 0.1
# Before any calibration: a close match, ahead of the next name, with much to go on.
DEFAULT_WEIGHTS = (-7.0, 6.0, 0.0, 3.0, 0.5, 0.8, -0.8, 1.2, 0.0, 0.0, -1.0)
_TELLING = 16  # instructions; many functions with fewer are alike
# So many matches, this sure, show that their source is in the program.
_WITNESSES, _CERTAIN, _PER_WITNESS = 3, 0.9, 20
_PRESENT, _ABSENT = 1.6, 0.2  # what that does to the odds of each of its matches
_SHORTLIST, _NEIGHBOURS, _NEARBY = 10, 3, 8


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


class Recogniser:
    def __init__(self, memory: Memory, weights: Sequence[float] = DEFAULT_WEIGHTS) -> None:
        if len(weights) != len(DEFAULT_WEIGHTS) or not all(map(math.isfinite, weights)):
            raise ValueError(f"recognition takes {len(DEFAULT_WEIGHTS)} finite weights")
        self.memory, self.weights = memory, tuple(weights)

    def recognise(self, program: Program, hidden: Collection[str] = ()) -> Matches:
        """Up to two matches with different names for each function, best first.

        No table of names is read, or a function's own would come back through its neighbours.
        Entries from the `hidden` sources are passed over, so that training never sees its answer.
        """
        return self._passes(program, [[] for _ in program.routines], {}, hidden, PASSES)

    def refine(
        self, program: Program, matches: Matches, table: Mapping[int, str], hidden: Collection[str]
    ) -> Matches:
        """Better ones for the functions that the table lacks, from its names for the others."""
        return self._passes(program, matches, table, hidden, 1)

    def known_names(self, program: Program, matches: Matches) -> dict[int, str]:
        """Those sure enough for other functions to read: facts, or else matches."""
        names = {}
        for routine, found in zip(program.routines, matches, strict=True):
            facts = program.facts.names.get(routine.address, [])
            if facts and facts[0].confidence >= TRUSTED and not facts[0].scope:
                names[routine.address] = facts[0].name
            elif found and found[0].confidence >= TRUSTED:
                names[routine.address] = self.memory.entries[found[0].entry].name
        return names

    def likeness_of(self, matches: Sequence[MemoryMatch]) -> Likeness | None:
        """Of a function with these matches. Every toolchain has the start-up code."""
        if not matches:
            return None
        entry = self.memory.entries[matches[0].entry]
        likeness = Likeness(entry.name, library_from(entry.source), matches[0].confidence)
        return None if entry.name in STARTUP else likeness

    def _passes(
        self,
        program: Program,
        matches: Matches,
        table: Mapping[int, str],
        hidden: Collection[str],
        passes: int,
    ) -> Matches:
        if not self.memory.entries:
            return matches
        routines, callers, spans = program.routines, callers_of(program), self._spans_of(hidden)
        own = {n: own_features(one) for n, one in enumerate(routines) if one.address not in table}
        asked: dict[int, object] = {}
        found = list(matches)
        for _ in range(passes):
            names = self.known_names(program, matches) | dict(table)
            owners = {name: address for address, name in names.items()}
            for index, features in own.items():
                routine = routines[index]
                related = relation_features(routine, callers[routine.address], names)
                anchors = _anchors(matches, index)
                if (question := (related, [anchor[:2] for anchor in anchors])) != asked.get(index):
                    allowed = program.facts.wrappers.get(routine.address)
                    found[index] = self._search(
                        routine, features + related, anchors, spans, owners, allowed
                    )
                    asked[index] = question
            matches = self._rate(found)
        return self._corroborated(routines, matches)

    def _corroborated(self, routines: Sequence[Routine], matches: Matches) -> Matches:
        """A library comes with many functions, so a match that stands alone is mostly chance.

        So is one whose name fits another function of the program better.
        """
        entries = self.memory.entries
        witnesses = Counter(
            entries[found[0].entry].source
            for routine, found in zip(routines, matches, strict=True)
            if found and found[0].confidence >= _CERTAIN and routine.instructions >= _TELLING
        )

        def judged(routine: Routine, match: MemoryMatch) -> MemoryMatch:
            entry, confidence = entries[match.entry], match.confidence
            is_same = entry.shape == routine.shape and routine.instructions >= _TELLING
            # A small source, such as a user's own, cannot bring many.
            needed = min(_WITNESSES, self.memory.sizes[entry.source] // _PER_WITNESS)
            is_beaten = match.features[-1] and not is_same
            is_likely = witnesses[entry.source] >= needed and not is_beaten
            odds = confidence * (_PRESENT if is_likely else _ABSENT)
            confidence = odds / (odds + 1 - confidence)
            return match._replace(confidence=confidence, is_exact=is_same and confidence >= TRUSTED)

        return [
            [judged(one, match) for match in found]
            for one, found in zip(routines, matches, strict=True)
        ]

    def _spans_of(self, sources: Collection[str]) -> list[slice]:
        if not sources:
            return []
        is_hidden = np.array([entry.source in sources for entry in self.memory.entries])
        edges = np.flatnonzero(np.diff(is_hidden, prepend=False, append=False)).tolist()
        return list(map(slice, edges[::2], edges[1::2]))

    def _search(
        self,
        routine: Routine,
        features: list[int],
        anchors: list[_Anchor],
        hidden: list[slice],
        owners: dict[str, int],
        wrappers: frozenset[str] | None,
    ) -> list[MemoryMatch]:
        cosines, length = self.memory.compare(features)
        for span in hidden:
            cosines[span] = -1
        close = np.flatnonzero(cosines > max(0.05, 0.6 * cosines.max()))
        # Many small functions are equally close. A stable sort picks the same on any processor.
        shortlist = set(close[np.argsort(-cosines[close], kind="stable")[:_SHORTLIST]].tolist())
        for expected in (anchor.entry - anchor.offset for anchor in anchors):
            shortlist.update(range(max(0, expected - 2), min(len(cosines), expected + 3)))

        fits = [
            self._fit(routine, number, float(cosines[number]), anchors, owners)
            for number in shortlist
            if cosines[number] >= 0 and not contradicts(self.memory.entries[number].name, wrappers)
        ]
        best = sorted({fit.name: fit for fit in sorted(fits)}.values(), reverse=True)[:3]
        matches, evidence = [], math.log(1 + length)
        for place, (score, number, cosine, is_exact, gap, support, _) in enumerate(best[:2]):
            rival = max((fit.score for fit in best if fit.entry != number), default=0.6 * score)
            lead = max(-0.3, min(0.3, score - rival))
            signals = (1.0, cosine, cosine**2, lead, float(is_exact), evidence, gap, support)
            matches.append(MemoryMatch(number, cosine, (*signals, cosine * evidence, float(place))))
        return matches

    def _fit(
        self,
        routine: Routine,
        number: int,
        cosine: float,
        anchors: list[_Anchor],
        owners: dict[str, int],
    ) -> _Fit:
        entry, support = self.memory.entries[number], _support(number, anchors)
        is_exact = entry.shape == routine.shape
        is_anothers = owners.get(entry.name, routine.address) != routine.address
        gap = abs(math.log((entry.instructions + 4) / (routine.instructions + 4)))
        score = cosine + 0.15 * (is_exact - is_anothers) + 0.2 * support - 0.12 * gap
        return _Fit(score, number, cosine, is_exact, gap, support, entry.name)

    def _rate(self, found: Matches) -> Matches:
        """Add the last feature: whether another function of the program fits that name better."""
        best: dict[str, float] = {}
        for match in (matches[0] for matches in found if matches):
            name = self.memory.entries[match.entry].name
            best[name] = max(best.get(name, 0.0), match.similarity)

        def rated(match: MemoryMatch) -> MemoryMatch:
            is_beaten = match.similarity < best.get(self.memory.entries[match.entry].name, 0.0)
            features = (*match.features[: len(self.weights) - 1], float(is_beaten))
            return match._replace(features=features, confidence=logistic(self.weights, features))

        return [list(map(rated, matches)) for matches in found]


class _Fit(NamedTuple):
    score: float
    entry: int
    cosine: float
    is_exact: bool
    gap: float  # in size
    support: float  # from the neighbours
    name: str


class _Anchor(NamedTuple):
    offset: int  # of a neighbouring function from the one in question
    entry: int
    similarity: float


def _anchors(matches: Matches, index: int) -> list[_Anchor]:
    nearby = range(max(0, index - _NEIGHBOURS), min(len(matches), index + _NEIGHBOURS + 1))
    return [
        _Anchor(other - index, best.entry, best.similarity)
        for other in nearby
        if other != index and matches[other] and (best := matches[other][0]).confidence > _PLAUSIBLE
    ]


def _support(entry: int, anchors: list[_Anchor]) -> float:
    """How well an entry's place in the memory agrees with those of the neighbours' matches."""
    total = 0.0
    for offset, other, similarity in anchors:
        if other != entry and (distance := abs(other - offset - entry)) <= _NEARBY:
            total += similarity / (1 + distance / 2)
    return math.sqrt(total)
