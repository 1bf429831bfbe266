"""The evidence that two functions are one, given the pairs that are known so far.

As in record linkage, a shared trait counts by its rarity, and a missing one by how well its kind
survives. That is measured on the known pairs, so it suits whatever sets these two builds apart.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from heedful.binary.pairing.arrays import join, ranks, sums
from heedful.binary.pairing.traits import CALLERS, KINDS, NO_NODE, VARIABLES, Traits

UNPAIRED = -1
_INLINED_DEPTH, _MOST_INLINED, _SMALL = 3, 32, 120
_RIVALS, _JOINED_A_FUNCTION, _FEW = 6, 120, 2_000
_LOOKUPS = 2_000_000  # at a time, to bound memory
_PRIOR_PAIRS = 20
_RATIOS = np.array([-1.5, -0.9, -0.5, -0.25, -0.1, -0.01, 0.01, 0.1, 0.25, 0.5, 0.9, 1.5])
_DISTANCES = np.array([-128, -32, -8, -2, 0, 1, 3, 9, 33, 129])

WEIGHTS = np.array(
    [0.5] * KINDS + [0.3] * KINDS + [0.5] * KINDS + [0.5] * 4 + [0.6] * 2 + [0.5, -1, -1]
)


class _Holdings(NamedTuple):
    """The traits that can be compared, as numbers that mean the same in both builds."""

    owners: np.ndarray  # sorted
    traits: np.ndarray
    reach: np.ndarray  # owner * width + trait, sorted; with what its helpers would bring
    is_own: np.ndarray  # for each of those


class Comparison:
    def __init__(self, old: Traits, new: Traits, partners: np.ndarray) -> None:
        """`partners` has a new function for each old one, or `UNPAIRED`."""
        self._builds = old, new
        paired = np.flatnonzero(partners >= 0)
        self._pairs = paired, partners[paired]
        nodes = np.concatenate([self._pairs, _paired_variables(old, new, partners)], axis=1)
        rows = [_comparable(build, own) for build, own in zip(self._builds, nodes, strict=True)]
        keys, traits = np.unique(np.concatenate([key for _, key in rows]), return_inverse=True)
        self._kinds, self._width = keys % KINDS, len(keys) + 1
        self._sides = [
            self._side(build, owners, own, pairs)
            for build, (owners, _), own, pairs in zip(
                self._builds, rows, np.split(traits, [len(rows[0][0])]), self._pairs, strict=True
            )
        ]

    def candidates(self, olds: np.ndarray, news: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Among these functions, the pairs that are worth weighing."""
        count = self._builds[1].functions
        if len(olds) * len(news) <= _FEW:
            return np.repeat(olds, len(news)), np.tile(news, len(olds))
        found = [self._sharing(olds, news), self._beside(0, olds, news)]
        found += [self._beside(1, news, olds)[::-1], self._pairs]
        old, new = np.divmod(np.unique(np.concatenate([i * count + j for i, j in found])), count)
        kept = np.isin(old, olds) & np.isin(new, news)
        return old[kept], new[kept]

    def log_odds(self, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        """That each is a pair, against both being without a partner."""
        return self.columns(old, new) @ WEIGHTS

    def columns(self, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        held = (self._held(0, old, new) + self._held(1, new, old)) / 2
        a, b = self._builds
        return np.column_stack(
            [
                held,
                *self._measures(old, new),
                *self._places(old, new),
                self._roles(old, new),
                np.ones(len(old)),
                np.full(len(old), np.log(max(a.functions, b.functions))),
            ]
        )

    def _side(
        self, build: Traits, owners: np.ndarray, traits: np.ndarray, paired: np.ndarray
    ) -> _Holdings:
        callers, helpers = _inlined(build, paired)
        rows, down = join(helpers, owners)
        is_body = self._kinds[traits[down]] <= VARIABLES
        brought = callers[rows[is_body]] * self._width + traits[down[is_body]]
        # And what a helper calls would be called by the helper's callers.
        is_caller = self._kinds[traits] == CALLERS
        through, callees = join(helpers, build.calls[:, 0])
        links = np.unique(helpers[through] * build.functions + build.calls[callees, 1])
        helper, callee = np.divmod(links, max(1, build.functions))
        rows, up = join(helper, owners[is_caller])
        inherited = callee[rows] * self._width + traits[is_caller][up]
        keys = np.concatenate([owners * self._width + traits, brought, inherited])
        reach, first = np.unique(keys, return_index=True)
        return _Holdings(owners, traits, reach, first < len(owners))

    def _sharing(self, olds: np.ndarray, news: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each function's nearest by cosine, over as many of the rarest traits as is affordable."""
        holders = []
        for side, wanted in zip(self._sides, (olds, news), strict=True):
            owners, traits = np.divmod(side.reach, self._width)
            kept = np.isin(owners, wanted)
            holders.append((owners[kept], traits[kept], np.where(side.is_own[kept], 1, 0.5)))
        counts = [np.bincount(traits, minlength=self._width) for _, traits, _ in holders]
        order = np.argsort(costs := counts[0] * counts[1], kind="stable")
        is_used = np.zeros(self._width, bool)
        is_used[order] = np.cumsum(costs[order]) <= _JOINED_A_FUNCTION * (len(olds) + len(news))
        rarity = np.log1p((len(olds) + len(news)) / (1 + counts[0] + counts[1])) * (costs > 0)
        vectors = []
        for owners, traits, shares in holders:
            weights = rarity[traits] * shares
            weights /= np.sqrt(1 + sums(owners, weights**2, 0))[owners]
            used = np.flatnonzero(is_used[traits])
            used = used[np.argsort(traits[used], kind="stable")]
            vectors.append((owners[used], traits[used], weights[used]))
        (old, old_traits, old_weights), (new, new_traits, new_weights) = vectors
        left, right = join(old_traits, new_traits)
        count = self._builds[1].functions
        pairs, which = np.unique(old[left] * count + new[right], return_inverse=True)
        cosines = sums(which, old_weights[left] * new_weights[right], 0)
        old, new = np.divmod(pairs, count)
        kept = (ranks(old, cosines) < _RIVALS) | (ranks(new, cosines) < _RIVALS)
        return old[kept], new[kept]

    def _beside(
        self, way: int, own: np.ndarray, others: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The functions around where each would lie, if its neighbours had kept their order."""
        places = np.searchsorted(others, np.concatenate(self._expected(way, own)))
        around = (places[:, None] + np.arange(-1, 2)).clip(0, len(others) - 1)
        return np.repeat(np.tile(own, 2), 3), others[around.ravel()]

    def _expected(self, way: int, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By the paired function before each, and by the one after. The two ends count as pairs."""
        order = np.argsort(self._pairs[way])
        here, there = (
            np.concatenate([[-1], self._pairs[side][order], [self._builds[side].functions]])
            for side in (way, 1 - way)
        )
        before, after = np.searchsorted(here, own) - 1, np.searchsorted(here, own, side="right")
        return own + (there - here)[before], own + (there - here)[after]

    def _held(self, way: int, own: np.ndarray, others: np.ndarray) -> np.ndarray:
        """What it says that each of `others` has, or lacks, the traits of its `own`."""
        side, other = self._sides[way], self._sides[1 - way]
        count, other_count = self._builds[way].functions, self._builds[1 - way].functions
        kinds = self._kinds[side.traits]
        sizes = np.bincount(side.owners * KINDS + kinds, minlength=count * KINDS).reshape(-1, KINDS)
        holders, held = np.divmod(other.reach, self._width)
        frequency = np.bincount(other.traits, minlength=self._width) / other_count
        is_there = np.isin(side.traits, held)
        owners, traits = side.owners[is_there], side.traits[is_there]

        def shared(
            own: np.ndarray, others: np.ndarray
        ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            rows, at = join(own, owners)
            wanted = others[rows] * self._width + traits[at]
            found = np.searchsorted(other.reach, wanted).clip(max=len(other.reach) - 1)
            hit = other.reach[found] == wanted
            return rows[hit], traits[at[hit]], other.is_own[found[hit]]

        rows, found, _ = shared(self._pairs[way], self._pairs[1 - way])
        had = sizes[self._pairs[way]]
        kept = np.bincount(rows * KINDS + self._kinds[found], minlength=had.size).reshape(-1, KINDS)
        survival = ((kept / had.clip(1)).sum(0) + 0.6 * _PRIOR_PAIRS) / (
            (had > 0).sum(0) + _PRIOR_PAIRS
        )
        survival = survival.clip(max=0.95)
        # A function with many traits of a kind is that much likelier to have any one by chance.
        bulk = np.bincount(holders * KINDS + self._kinds[held], minlength=other_count * KINDS)
        usual = np.bincount(self._kinds[other.traits], minlength=KINDS) / other_count
        bulk = (bulk.reshape(-1, KINDS) + 1) / (usual + 1)

        columns = np.zeros((len(own), 3, KINDS))
        order = np.argsort(others, kind="stable")
        for part in np.array_split(order, 1 + sizes[own].sum() // _LOOKUPS):
            rows, found, is_own = shared(own[part], others[part])
            kinds, size = self._kinds[found], len(part) * KINDS
            chance = frequency[found].clip(1 / other_count) * bulk[others[part][rows], kinds]
            gains = np.log1p(survival[kinds] / chance.clip(max=1) - survival[kinds])
            cells = rows * KINDS + kinds
            lacked = sizes[own[part]] - np.bincount(cells, minlength=size).reshape(-1, KINDS)
            columns[part, 0] = sums(cells, gains * is_own, size).reshape(-1, KINDS)
            columns[part, 1] = sums(cells, gains * ~is_own, size).reshape(-1, KINDS)
            columns[part, 2] = lacked * np.log1p(-survival)
        # A function's traits are far from independent, so that many count for little more than few.
        return (columns / sizes[own].clip(1)[:, None] ** 0.7).reshape(len(own), 3 * KINDS)

    def _measures(self, old: np.ndarray, new: np.ndarray) -> list[np.ndarray]:
        found = []
        random = np.random.default_rng(0)
        anyone = [random.integers(build.functions, size=4096) for build in self._builds]
        for before, after in zip(*(np.log1p(b.measures.T) for b in self._builds), strict=True):
            known = after[self._pairs[1]] - before[self._pairs[0]]
            usual = np.median(known) if len(known) else 0
            bins = (
                np.digitize(after[j] - before[i] - usual, _RATIOS)
                for i, j in (self._pairs, anyone, (old, new))
            )
            found.append(_log_ratios(*bins))
        return found

    def _places(self, old: np.ndarray, new: np.ndarray) -> list[np.ndarray]:
        """Linkers keep the order of files, and compilers much of the order within one."""
        random = np.random.default_rng(0)
        anyone = [random.integers(build.functions, size=16384) for build in self._builds]
        found = []
        for way in 0, 1:
            bins = [
                [
                    np.digitize(pairs[1 - way] - at, _DISTANCES)
                    for at in self._expected(way, pairs[way])
                ]
                for pairs in (self._pairs, anyone, (old, new))
            ]
            found += [_log_ratios(*side) for side in zip(*bins, strict=True)]
        ordered = np.sort(found, axis=0)
        return [ordered[2:].mean(0), ordered[:2].mean(0)]

    def _roles(self, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        """How likely functions such as these are to have a partner at all."""
        found = np.zeros(len(old))
        for build, paired, own in zip(self._builds, self._pairs, (old, new), strict=True):
            callers = np.bincount(build.calls[:, 1], minlength=build.functions)
            roles = np.where(build.is_taken, 3, callers.clip(max=2))
            have, all_ = np.bincount(roles[paired], minlength=4), np.bincount(roles, minlength=4)
            found += np.log((have + _PRIOR_PAIRS) / (all_ - have + _PRIOR_PAIRS))[roles[own]]
        return found


def _log_ratios(paired: np.ndarray, anyone: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """How much commoner each `asked` bin is among pairs than among any two functions."""
    chance = (np.bincount(anyone, minlength=16) + 1) / (len(anyone) + 16)
    among = np.bincount(paired, minlength=16) + _PRIOR_PAIRS * chance
    ratios: np.ndarray = np.log(0.05 + 0.95 * among / among.sum() / chance)[asked]
    return ratios


def _comparable(build: Traits, paired: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Owners, and keys in which each node has the number of its pair."""
    numbers = np.zeros(build.node_count + 1, np.int64)
    numbers[paired], numbers[NO_NODE] = 2 + np.arange(len(paired)), 1
    kept = (numbers[build.nodes] > 0) & (build.nodes != build.owners)
    keys = (numbers[build.nodes] << 32 | build.labels) * KINDS + build.kinds
    return build.owners[kept], keys[kept]


def _inlined(build: Traits, paired: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Callers and the helpers that the other build may have inlined into them."""
    callers = np.bincount(build.calls[:, 1], minlength=build.functions)
    is_helper = (callers == 1) | (build.measures[:, 0] <= _SMALL)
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
    one, other = np.divmod(both, max(1, new.node_count))
    dice = 2 * counts / (np.bincount(before)[one] + np.bincount(after)[other])
    kept = dice > 0.5
    for nodes in one, other:
        best = np.zeros(nodes.max(initial=0) + 1)
        np.maximum.at(best, nodes, dice)
        kept &= (dice == best[nodes]) & (sums(nodes, dice == best[nodes], 0)[nodes] == 1)
    return np.array([one[kept], other[kept]])
