"""The pairs of functions that are worth weighing: a few for each, and not all with all."""

from __future__ import annotations

import numpy as np

from heedful.binary.pairing.arrays import join, ranks, sums
from heedful.binary.pairing.footing import NEW, OLD, Footing

_RIVALS, _JOINED_A_FUNCTION, _FEW = 6, 80, 2_000


def candidates(footing: Footing, olds: np.ndarray, news: np.ndarray) -> np.ndarray:
    """[2, pairs], among these functions."""
    if len(olds) * len(news) <= _FEW:
        return np.array([np.repeat(olds, len(news)), np.tile(news, len(olds))])
    found = [footing.pairs, _nearest(footing, olds, news)]
    found += [_beside(footing, OLD, olds, news), _beside(footing, NEW, news, olds)[::-1]]
    count = footing.builds[NEW].functions
    old, new = np.divmod(np.unique(np.concatenate([i * count + j for i, j in found])), count)
    return np.array([old, new])[:, np.isin(old, olds) & np.isin(new, news)]


def _nearest(footing: Footing, olds: np.ndarray, news: np.ndarray) -> np.ndarray:
    """By cosine, over as many of the rarest traits as can be afforded."""
    sides = [
        held.only(np.isin(held.owners, wanted))
        for held, wanted in zip(footing.holdings, (olds, news), strict=True)
    ]
    before, after = (np.bincount(held.traits, minlength=footing.width) for held in sides)
    order, functions = np.argsort(costs := before * after, kind="stable"), len(olds) + len(news)
    is_used = np.zeros(footing.width, bool)
    is_used[order] = np.cumsum(costs[order]) <= _JOINED_A_FUNCTION * functions
    rarity = np.log1p(functions / (1 + before + after)) * (costs > 0)
    vectors = []
    for held in sides:
        weights = rarity[held.traits] * held.shares
        weights /= np.sqrt(1 + sums(held.owners, weights**2))[held.owners]
        used = np.flatnonzero(is_used[held.traits])
        vectors.append(held._replace(shares=weights).only(used[np.argsort(held.traits[used])]))
    one, other = vectors
    left, right = join(one.traits, other.traits)
    count = footing.builds[NEW].functions
    pairs, which = np.unique(one.owners[left] * count + other.owners[right], return_inverse=True)
    cosines = sums(which, one.shares[left] * other.shares[right])
    old, new = np.divmod(pairs, count)
    return np.array([old, new])[:, np.minimum(ranks(old, cosines), ranks(new, cosines)) < _RIVALS]


def _beside(footing: Footing, side: int, own: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The functions around where each would lie, if its neighbours had kept their order."""
    places = np.searchsorted(others, np.concatenate(footing.expected(side, own)))
    around = (places[:, None] + np.arange(-1, 2)).clip(0, len(others) - 1)
    return np.array([np.repeat(np.tile(own, 2), 3), others[around.ravel()]])
