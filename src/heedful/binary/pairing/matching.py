"""Pairs functions one to one. The surest come first, and then vouch for their neighbours."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from heedful.binary.pairing.arrays import ranks, sums
from heedful.binary.pairing.candidates import candidates
from heedful.binary.pairing.footing import UNPAIRED, Footing
from heedful.binary.pairing.odds import log_odds
from heedful.binary.pairing.traits import Traits

_SURE, _LIKELY = 0.8, 0.5
_REVIEWS, _ROUNDS, _MESSAGES = 4, 5, 8
_CAP = 20  # higher log odds are compressed, or rounding would lose their rivals'


class Matching(NamedTuple):
    partners: np.ndarray  # for each old function, a new one or `UNPAIRED`
    # For each function, the chance that its partner, or its lack of one, is right.
    old_chances: np.ndarray
    new_chances: np.ndarray


def match(old: Traits, new: Traits, given: np.ndarray) -> Matching:
    """`given` has the partners that are beyond doubt."""
    partners = given.copy()
    for _ in range(_REVIEWS):
        for _ in range(_ROUNDS):
            found = _round(old, new, partners, partners, _SURE).partners
            gained, partners = (found != partners).sum(), found
            if gained <= old.functions // 200:
                break
        last = _round(old, new, partners, given, _LIKELY)
        moved, partners = (last.partners != partners).sum(), last.partners
        if moved <= old.functions // 200:
            break
    return last


def _round(
    old: Traits, new: Traits, partners: np.ndarray, kept: np.ndarray, least: float
) -> Matching:
    """Decides on all functions but those that are paired in `kept`."""
    olds, news = np.flatnonzero(kept == UNPAIRED), np.setdiff1d(np.arange(new.functions), kept)
    if not len(olds) or not len(news):
        return Matching(kept, np.ones(old.functions), np.ones(new.functions))
    footing = Footing(old, new, partners)
    one, other = pairs = candidates(footing, olds, news)
    chances = _chances(one, other, log_odds(footing, pairs))
    chosen = (chances > least) & (ranks(one, chances) == 0) & (ranks(other, chances) == 0)
    partners = kept.copy()
    partners[one[chosen]] = other[chosen]
    old_chances = 1 - sums(one, chances, old.functions)
    new_chances = 1 - sums(other, chances, new.functions)
    old_chances[one[chosen]] = new_chances[other[chosen]] = chances[chosen]
    return Matching(partners, old_chances.clip(0), new_chances.clip(0))


def _chances(old: np.ndarray, new: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Belief propagation, since a function that has a partner is no rival for another's."""
    odds = np.exp(np.minimum(scores, _CAP) + 3 * np.log1p((scores - _CAP).clip(0) / 3))
    free = np.ones(len(odds))
    for _ in range(_MESSAGES):
        claims = odds / (1 + (sums(old, odds * free)[old] - odds * free))
        free = 1 / (1 + (sums(new, claims)[new] - claims))
    by_old = odds * free / (1 + sums(old, odds * free)[old])
    chances: np.ndarray = np.minimum(by_old, claims / (1 + sums(new, claims)[new]))
    return chances
