"""The odds that two functions are one.

As in record linkage, a shared trait counts by its rarity, and a missing one by how well its kind
survives. That is measured on the known pairs, so it suits whatever sets these two builds apart.
"""

from __future__ import annotations

import numpy as np

from heedful.binary.pairing import traits
from heedful.binary.pairing.arrays import join, sums
from heedful.binary.pairing.footing import NEW, OLD, Footing
from heedful.binary.pairing.traits import KINDS

# Two accounts of a pair: its body is much as it was, or it was rewritten where it stood. For each,
# the weight of what is shared and of what is lacking, as chosen on validation projects.
_BY_KIND = {
    traits.STRINGS: ((0.6, 1.6), (0.1, 1.0)),
    traits.IMPORTS: ((0.3, 2.4), (0.1, 0.8)),
    traits.CONSTANTS: ((1.1, 1.9), (0.2, 0.4)),
    traits.FIELDS: ((0.9, 1.8), (0, 0)),
    traits.OPERATIONS: ((0.7, 2.0), (0, 0)),
    traits.TABLES: ((0.7, 1.3), (0, 0)),
    traits.CALLEES: ((0.1, 1.5), (0.6, 0)),
    traits.VARIABLES: ((0.3, 1.1), (0, 0)),
    traits.CALLERS: ((0.2, 1.4), (0.4, 0.9)),
    traits.GIVEN: ((0.9, 2.0), (0.7, 0.8)),
    traits.TURNS: ((0.5, 1.4), (0, 1.0)),
    traits.SLOTS: ((0.9, 1.9), (0.8, 0.3)),
    traits.IDIOMS: ((0, 1.2), (0, 0)),
    traits.CODE: ((0, 2.4), (0, 0)),
}
_OTHERS = [
    (0.7, 0.4),  # how often it is called
    (0.4, 0.2),  # its place, by the better neighbour
    (0.35, 0.45),  # and by the worse
    (8, 14),  # the builds' kinship
    (-1, -1),  # the number of rivals
    (6.1, 3.5),  # a constant
]
_WEIGHTS = np.vstack(
    [*np.array([_BY_KIND[kind] for kind in range(KINDS)]).transpose(2, 0, 1), _OTHERS]
)
# Any build of a function keeps most of these. Where few survive, the pairs so far are by chance.
_LASTING, _USUAL_SURVIVAL = [traits.STRINGS, traits.IMPORTS, traits.CALLEES, traits.CALLERS], 0.74

_PRIOR_PAIRS, _PRIOR_SURVIVAL, _MOST_SURVIVAL = 20, 0.7, 0.95
_RATIOS = np.array([-1.5, -0.9, -0.5, -0.25, -0.1, -0.01, 0.01, 0.1, 0.25, 0.5, 0.9, 1.5])
_DISTANCES = np.array([-128, -32, -8, -2, 0, 1, 3, 9, 33, 129])
_SAMPLE, _LOOKUPS = 8192, 2_000_000  # random pairs; traits at a time, to bound memory


def log_odds(footing: Footing, pairs: np.ndarray) -> np.ndarray:
    """That each of [2, pairs] is one function, against both being without a partner."""
    old, new = _Inventory(footing, OLD), _Inventory(footing, NEW)
    held = (old.weigh(*pairs) + new.weigh(*pairs[::-1])) / 2
    random = np.random.default_rng(0)
    anyone = np.array([random.integers(one.functions, size=_SAMPLE) for one in footing.builds])
    groups = footing.pairs, anyone, pairs
    kinship = (old.kinship + new.kinship) / 2
    rivals = max(build.functions for build in footing.builds)
    prior = np.broadcast_to([np.log(min(1, kinship)), np.log(rivals), 1], (len(held), 3))
    evidence = np.column_stack([held, _uses(footing, groups), *_places(footing, groups), prior])
    found: np.ndarray = np.logaddexp(*(evidence @ _WEIGHTS).T)
    return found


class _Inventory:
    """Checks the traits of one build's functions against those of the other's."""

    def __init__(self, footing: Footing, side: int) -> None:
        own, theirs = footing.holdings[side].own, footing.holdings[1 - side]
        count, self._others = (footing.builds[one].functions for one in (side, 1 - side))
        self._kinds, self._width, self._shares = footing.kinds, footing.width, theirs.shares
        self._keys = theirs.owners * footing.width + theirs.traits
        self._holders = sums(theirs.traits, theirs.shares == 1, footing.width)
        self._sizes = self._by_kind(own.owners, own.traits, own.shares, count)
        self._findable = own.only(np.isin(own.traits, theirs.traits))
        # A function with many traits of a kind is that much likelier to have any one by chance.
        bulk = self._by_kind(theirs.owners, theirs.traits, np.ones(len(self._keys)), self._others)
        self._bulk = (bulk + 1) / (sums(self._kinds, self._holders, KINDS) / self._others + 1)

        had = self._sizes[footing.pairs[side]]
        rows, found, _ = self._shared(footing.pairs[side], footing.pairs[1 - side])
        kept = self._by_kind(rows, found, np.ones(len(rows)), len(had)) / had.clip(1)
        survived = kept.sum(0) + _PRIOR_SURVIVAL * _PRIOR_PAIRS
        tried = (had > 0).sum(0) + _PRIOR_PAIRS
        self._survival = (survived / tried).clip(max=_MOST_SURVIVAL)
        self.kinship = survived[_LASTING].sum() / tried[_LASTING].sum() / _USUAL_SURVIVAL

    def weigh(self, own: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Log-likelihood ratios for each kind: of what `others` share, then of what they lack."""
        ratios = np.zeros((len(own), 2, KINDS))
        order = np.argsort(others, kind="stable")  # for the processor's cache
        for part in np.array_split(order, 1 + self._sizes[own].sum() // _LOOKUPS):
            rows, found, shares = self._shared(own[part], others[part])
            kinds, sizes = self._kinds[found], self._sizes[own[part]]
            chance = self._holders[found].clip(1) * self._bulk[others[part][rows], kinds]
            gains = np.log1p(self._survival[kinds] * ((self._others / chance).clip(1) - 1))
            lacked = sizes - self._by_kind(rows, found, shares, len(part))
            # Means, since a function's traits are far from independent.
            ratios[part, 0] = self._by_kind(rows, found, gains * shares, len(part)) / sizes.clip(1)
            ratios[part, 1] = lacked * np.log1p(-self._survival) / sizes.clip(1)
        return ratios.reshape(len(own), 2 * KINDS)

    def _shared(self, own: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, ...]:
        """For each trait that a pair shares: the pair's row, the trait, and the other's share."""
        rows, at = join(own, self._findable.owners)
        found = self._findable.traits[at]
        wanted = others[rows] * self._width + found
        places = np.searchsorted(self._keys, wanted).clip(max=len(self._keys) - 1)
        is_there = self._keys[places] == wanted
        return rows[is_there], found[is_there], self._shares[places[is_there]]

    def _by_kind(
        self, rows: np.ndarray, found: np.ndarray, values: np.ndarray, count: int
    ) -> np.ndarray:
        return sums(rows * KINDS + self._kinds[found], values, count * KINDS).reshape(-1, KINDS)


def _uses(footing: Footing, groups: tuple[np.ndarray, ...]) -> np.ndarray:
    """By how often each is called."""
    before, after = (np.log1p(build.uses) for build in footing.builds)
    return _log_ratios(*(np.digitize(after[new] - before[old], _RATIOS) for old, new in groups))


def _places(footing: Footing, groups: tuple[np.ndarray, ...]) -> np.ndarray:
    """By the better of its neighbours, and by the worse. Builds keep much of their order."""
    found: list[np.ndarray] = []
    for side in OLD, NEW:
        distances = (pairs[1 - side] - footing.expected(side, pairs[side]) for pairs in groups)
        found += map(_log_ratios, *(np.digitize(both, _DISTANCES) for both in distances))
    means: np.ndarray = np.sort(found, axis=0)[::-1].reshape(2, 2, -1).mean(1)
    return means


def _log_ratios(paired: np.ndarray, anyone: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """How much commoner each `asked` bin is among pairs than among any two functions."""
    counts = np.bincount(anyone, minlength=len(_RATIOS) + 1) + 1
    chance = counts / counts.sum()
    among = np.bincount(paired, minlength=len(chance)) + _PRIOR_PAIRS * chance
    ratios: np.ndarray = np.log(0.05 + 0.95 * among / among.sum() / chance)[asked]
    return ratios
