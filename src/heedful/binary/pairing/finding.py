"""One function, sought in other programs. Each is paired whole, so its neighbours count too."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from heedful.binary.pairing.builds import Build
from heedful.binary.pairing.changes import name_of
from heedful.binary.pairing.footing import NEW, UNPAIRED, Footing
from heedful.binary.pairing.matching import match
from heedful.binary.pairing.odds import log_odds
from heedful.binary.pairing.traits import Traits, traits_of
from heedful.records import Match

_LEAST_DOUBT = 1e-4


class Finder:
    """Names play no part: every program has a `main`."""

    def __init__(self, home: Traits, other: Traits) -> None:
        found = match(home, other, np.full(home.functions, UNPAIRED))
        self._footing = Footing(home, other, found.partners)
        self._partners, paired = found.partners, self._footing.pairs[NEW]
        self._taken = np.zeros(other.functions)  # in log odds
        self._taken[paired] = np.log1p(_LEAST_DOUBT - found.new_chances[paired])

    def log_chances(self, numbers: np.ndarray) -> np.ndarray:
        """[numbers, the other's functions]: that the two are one."""
        others = np.arange(len(self._taken))
        pairs = np.array([np.repeat(numbers, len(others)), np.tile(others, len(numbers))])
        scores = log_odds(self._footing, pairs).reshape(len(numbers), -1)
        scores += self._taken * (self._partners[numbers, None] != others)
        chances: np.ndarray = scores - np.logaddexp.reduce(scores, 1, keepdims=True, initial=0)
        return chances


def holder_of(build: Build, address: int) -> int | None:
    """The number of the function that `address` is in."""
    return next((n for n, one in enumerate(build.procedures) if one.holds(address)), None)


def matches_in(
    path: str, build: Build, home: Traits, number: int, top: int
) -> Iterator[tuple[float, Match]]:
    """The likeliest, each after its exact log chance."""
    if not build.procedures:
        return
    (chances,) = Finder(home, traits_of(build)).log_chances(np.array([number]))
    for best in np.argsort(-chances, kind="stable")[:top]:
        found = build.procedures[best]
        name = name_of(build, found) or f"sub_{found.address:x}"
        score = round(float(np.exp(chances[best])), 3)
        yield (
            chances[best],
            Match(
                path=path, address=found.address, language=build.language, name=name, score=score
            ),
        )
