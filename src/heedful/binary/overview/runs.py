"""Cut a program into runs of one library each, since a linker keeps a library's code together."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

OWN = 0  # the column of the author's code
# In log-odds, chosen on the validation programs of benchmarks/linked.py.
_CUT, _CUT_A_CALL, _NEAR = 2.0, 1.5, 40
_SILENCE, _ODD_SILENCE, _CALLED, _TELLS = 0.08, 0.2, 1.5, 1.5
_AT_FIRST, _BY_ITSELF, _ROUNDS = 0.3, 0.5, 8

Scores = NDArray[np.float64]


def runs_of(
    votes: Scores, callees: Sequence[Sequence[int]], closed: Sequence[bool], own_silence: float = 0
) -> list[int]:
    """For each function, a column of `votes`, which is [functions, libraries].

    What a library calls is a library's too, if the caller is `closed`: no template, which calls its
    user's code. One call alone moves nothing, since a library may call the author's allocator.
    A function without a vote speaks against each library, and by `own_silence` of that against the
    author too.
    """
    costs, rows = _cut_costs(callees), np.arange(len(votes))
    has_voted, called = votes >= _TELLS, np.zeros(votes.shape, bool)
    silence = np.full(votes.shape[1], _AT_FIRST)  # so that runs grow from what is sure
    path: list[int] = []
    for _ in range(_ROUNDS):
        silence[OWN] = own_silence * min(silence[OWN + 1 :], default=0)
        scores = votes - silence * ~has_voted + _BY_ITSELF * called
        scores[:, OWN] -= _CALLED * called.any(axis=1)
        before, path = path, _viterbi(scores, costs)
        if path == before:
            break
        # The better a library is recognised here, the more it tells if a function is not.
        sizes = np.bincount(path, minlength=len(silence))
        rates = np.bincount(path, has_voted[rows, path], len(silence)) / (sizes + 10)
        silence = _SILENCE - _ODD_SILENCE * np.log1p(-rates)
        called = _called(path, has_voted[rows, path] & closed, callees, votes.shape)
    return path


def _called(
    path: list[int],
    seeds: NDArray[np.bool_],
    callees: Sequence[Sequence[int]],
    shape: tuple[int, ...],
) -> NDArray[np.bool_]:
    """What each library reaches from two of its sure functions, up to a step outside its runs.

    From one, a single mistake would spread through all of the author's code.
    """
    called = np.zeros(shape, bool)
    waiting = [(index, index) for index in np.flatnonzero(seeds).tolist() if path[index] != OWN]
    sources: list[set[int]] = [set() for _ in path]
    for caller, seed in waiting:
        for callee in callees[caller]:
            if len(sources[callee]) < 2 and seed not in sources[callee]:
                sources[callee].add(seed)
                waiting += [(callee, seed)] * (path[callee] != OWN)
            called[callee, path[caller]] |= len(sources[callee]) == 2
    return called


def _cut_costs(callees: Sequence[Sequence[int]]) -> Scores:
    """Of a cut before each function. Calls between near neighbours mostly stay within a library."""
    changes = np.zeros(len(callees) + 1)
    for caller, called in enumerate(callees):
        for callee in called:
            if abs(callee - caller) <= _NEAR:
                # A library hardly ever calls back into what was linked before it.
                weight = 1.0 if callee < caller else 0.3
                changes[min(caller, callee) + 1] += weight
                changes[max(caller, callee) + 1] -= weight
    return _CUT + _CUT_A_CALL * np.log1p(changes.cumsum()[:-1].clip(0))


def _viterbi(scores: Scores, costs: Scores) -> list[int]:
    totals, leaders = np.where(np.arange(scores.shape[1]) == OWN, 0, -_CUT), []
    stays = np.zeros(scores.shape, bool)
    for index, cost in enumerate(costs):
        leaders.append(leader := int(totals.argmax()))
        stays[index] = totals >= (after_a_cut := totals[leader] - cost)
        totals = np.maximum(totals, after_a_cut) + scores[index]
    path = [int(totals.argmax())]
    for index in range(len(costs) - 1, 0, -1):
        path.append(path[-1] if stays[index, path[-1]] else leaders[index])
    return path[::-1][: len(costs)]
