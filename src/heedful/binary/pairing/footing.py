"""Two builds' traits on one footing, given the pairs that are known so far."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from heedful.binary.pairing.arrays import join, ranks, sums
from heedful.binary.pairing.traits import CALLERS, KINDS, NO_NODE, VARIABLES, Traits

UNPAIRED = -1
OLD, NEW = 0, 1
_INLINED_DEPTH, _MOST_INLINED, _SMALL = 3, 32, 120


class Holdings(NamedTuple):
    """Which function of a build has which trait, by numbers that mean the same in both."""

    owners: np.ndarray  # sorted
    traits: np.ndarray
    shares: np.ndarray  # 1 for its own, and a half for one that inlining might have given it

    @property
    def own(self) -> Holdings:
        return self.only(self.shares == 1)

    def only(self, kept: np.ndarray) -> Holdings:
        return Holdings(self.owners[kept], self.traits[kept], self.shares[kept])


class Footing:
    """What comes in twos is indexed by `OLD` and `NEW`."""

    def __init__(self, old: Traits, new: Traits, partners: np.ndarray) -> None:
        """`partners` has a new function for each old one, or `UNPAIRED`."""
        self.builds, paired = (old, new), np.flatnonzero(partners >= 0)
        self.pairs = np.array([paired, partners[paired]])
        nodes = np.concatenate([self.pairs, _paired_variables(old, new, partners)], axis=1)
        owners, keys = zip(*map(_comparable, self.builds, nodes), strict=True)
        distinct, traits = np.unique(np.concatenate(keys), return_inverse=True)
        self.kinds, self.width = distinct % KINDS, len(distinct)
        own = np.split(traits, [len(keys[OLD])])
        self.holdings = [self._holdings(side, owners[side], own[side]) for side in (OLD, NEW)]

    def expected(self, side: int, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where each would lie in the other build, by the pair before it and by the one after."""
        order = np.argsort(self.pairs[side])
        here, there = (
            np.concatenate([[-1], self.pairs[one][order], [self.builds[one].functions]])
            for one in (side, 1 - side)
        )
        before, after = np.searchsorted(here, own) - 1, np.searchsorted(here, own, side="right")
        return own + (there - here)[before], own + (there - here)[after]

    def _holdings(self, side: int, owners: np.ndarray, traits: np.ndarray) -> Holdings:
        """A helper's body would be its callers', and so they would call what it calls."""
        build, kinds = self.builds[side], self.kinds[traits]
        callers, helpers = _inlined(build, self.pairs[side])
        onward = build.calls[np.isin(build.calls[:, 0], helpers)].T
        keys = [owners * self.width + traits]
        for heirs, sources, is_passed in [
            (callers, helpers, kinds <= VARIABLES),
            (onward[1], onward[0], kinds == CALLERS),
        ]:
            rows, passed = join(sources, owners[is_passed])
            keys.append(heirs[rows] * self.width + traits[is_passed][passed])
        held, first = np.unique(np.concatenate(keys), return_index=True)
        owners, traits = np.divmod(held, self.width)
        return Holdings(owners, traits, np.where(first < len(keys[0]), 1, 0.5))


def _comparable(build: Traits, paired: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Owners, and keys in which each node goes by the number of its pair."""
    numbers = np.zeros(build.node_count + 1, np.int64)
    numbers[paired], numbers[NO_NODE] = 2 + np.arange(len(paired)), 1
    kept = (numbers[build.nodes] > 0) & (build.nodes != build.owners)
    keys = (numbers[build.nodes] << 32 | build.labels) * KINDS + build.kinds
    return build.owners[kept], keys[kept]


def _inlined(build: Traits, paired: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Callers, and the helpers that the other build may have inlined into them."""
    callers = np.bincount(build.calls[:, 1], minlength=build.functions)
    is_helper = (callers == 1) | (build.sizes <= _SMALL)
    is_helper[paired] = False
    direct = found = build.calls[is_helper[build.calls[:, 1]]]
    for _ in range(_INLINED_DEPTH - 1):
        rows, further = join(found[:, 1], direct[:, 0])
        found = np.concatenate([found, np.column_stack([found[rows, 0], direct[further, 1]])])
        first = np.unique(found[:, 0] * build.functions + found[:, 1], return_index=True)[1]
        found = found[first[ranks(found[first, 0], -first) < _MOST_INLINED]]
    return found[:, 0], found[:, 1]


def _paired_variables(old: Traits, new: Traits, partners: np.ndarray) -> np.ndarray:
    """[2, variables]: those that the same functions mention, and more so than any other."""
    olds = np.flatnonzero((old.kinds == VARIABLES) & (partners[old.owners] >= 0))
    news = np.flatnonzero((new.kinds == VARIABLES) & np.isin(new.owners, partners))
    before, after = old.nodes[olds], new.nodes[news]
    left, right = join(partners[old.owners[olds]], new.owners[news])
    both, counts = np.unique(before[left] * new.node_count + after[right], return_counts=True)
    one, other = np.divmod(both, new.node_count)
    dice = 2 * counts / (np.bincount(before)[one] + np.bincount(after)[other])
    kept = dice > 0.5
    for nodes in one, other:
        best = np.zeros(nodes.max(initial=0) + 1)
        np.maximum.at(best, nodes, dice)
        kept &= (dice == best[nodes]) & (sums(nodes, dice == best[nodes])[nodes] == 1)
    return np.array([one[kept], other[kept]])
