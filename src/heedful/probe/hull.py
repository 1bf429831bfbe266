"""Which keys no query can rank first: those inside the convex hull of the others. No torch."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
from scipy.optimize import nnls
from scipy.spatial.distance import cdist

from heedful.files.errors import HeedfulError
from heedful.records import Verdict

MAX_KEYS = 8192
SELECTABLE, TIED, UNSELECTABLE, UNDECIDED = "selectable", "tied", "unselectable", "undecided"
_ROUNDS, _SMALLEST_FEATURE = 12, 1e-3


def selectability(keys: Any, *, tolerance: float | None = None) -> list[Verdict]:
    """A verdict for each row of `keys`, [keys, width].

    Differences below `tolerance`, as a share of a feature's size, count as rounding. By default it
    is 1e-10, or 1e-6 for keys of less than double precision.
    """
    keys, is_double = as_matrix(keys, "keys")
    if not len(keys):
        return []
    tolerance = (1e-10 if is_double else 1e-6) if tolerance is None else tolerance
    if not 0 < tolerance < 1:
        raise HeedfulError(f"the tolerance is above 0 and below 1, not {tolerance}")
    # Rounding is in proportion to each feature's own size.
    sizes = np.abs(keys).max(0)
    sizes = np.maximum(sizes, sizes.max() * _SMALLEST_FEATURE + 1e-300)
    points = keys / sizes
    slack = tolerance * np.linalg.norm(points, axis=1).max()
    twins = np.full(len(points), -1)  # the first copy of each
    for at, is_near in enumerate(cdist(points, points) <= slack):
        if twins[at] < 0:
            twins[is_near & (twins < 0)] = at
    firsts, copy_of, copies = np.unique(twins, return_inverse=True, return_counts=True)
    queries, mixes = _certificates(points[firsts] - points[firsts].mean(0), slack)
    verdicts = []
    for at, count in enumerate(copies.tolist()):
        if at in queries:
            verdicts.append(
                Verdict(kind=TIED if count > 1 else SELECTABLE, query=queries[at] / sizes)
            )
        elif at in mixes:
            weights = {int(firsts[n]): float(mixes[at][n]) for n in mixes[at].nonzero()[0]}
            verdicts.append(Verdict(kind=UNSELECTABLE, weights=weights))
        else:
            verdicts.append(Verdict(kind=UNDECIDED))
    return [verdicts[at] for at in copy_of]


def as_matrix(values: Any, name: str) -> tuple[np.ndarray, bool]:
    """In double precision, and whether it came in that."""
    is_double = not re.search("float(8|16|32)", str(getattr(values, "dtype", "")))
    try:
        matrix = np.asarray(
            values.detach().cpu().double() if hasattr(values, "detach") else values, float
        )
    except (TypeError, ValueError) as error:
        raise HeedfulError(f"the {name} must be rows of numbers, all of one length") from error
    matrix = matrix.reshape(0, 1) if matrix.shape == (0,) else matrix
    if matrix.ndim != 2 or not matrix.shape[1] or len(matrix) > MAX_KEYS:
        raise HeedfulError(
            f"the {name} must be up to {MAX_KEYS:,} rows, not of shape {matrix.shape}"
        )
    if len(wrong := np.flatnonzero(~np.isfinite(matrix).all(1))):
        raise HeedfulError(f"row {wrong[0]} of the {name} is not finite")
    return matrix, is_double


def _certificates(
    points: np.ndarray, slack: float
) -> tuple[dict[int, np.ndarray], dict[int, np.ndarray]]:
    """Winning queries and hull weights for distinct, centred points. Cheap tries come first."""
    queries: dict[int, np.ndarray] = {}

    def still_open(rows: np.ndarray, tried: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Keeps the queries that win. Returns which did not, and who beat them."""
        scores, own = tried @ points.T, (np.arange(len(rows)), rows)
        lead = scores[own]
        scores[own] = -np.inf
        wins = lead - scores.max(1) > slack * np.linalg.norm(tried, axis=1) / 100
        queries.update(zip(rows[wins].tolist(), tried[wins], strict=True))
        return ~wins, scores.argmax(1)[~wins]

    rows = np.flatnonzero(still_open(np.arange(len(points)), points)[0])
    if not len(rows):
        return queries, {}
    # A hull's vertices survive any linear map, and are easiest to find once it is round.
    _, sizes, axes = np.linalg.svd(points, full_matrices=False)
    back = (axes.T / np.maximum(sizes, slack))[:, sizes > slack * len(points) ** 0.5 / 10].T
    white = points @ back.T
    tried = white[rows]
    for _ in range(_ROUNDS):  # a perceptron: lean towards the key, and away from the winner
        lost, winners = still_open(rows, tried @ back)
        rows = rows[lost]
        tried = tried[lost] + (white[rows] - white[winners]) / 2
        if not len(rows):
            break

    mixes = {}
    for row in rows.tolist():
        # With the key at the origin, weights that sum to 1 must mix the others into zero.
        others = np.flatnonzero(np.arange(len(points)) != row)
        system = np.vstack([(white[others] - white[row]).T, np.ones(len(others))])
        wanted = np.eye(len(system))[-1]
        weights = np.zeros(len(points))
        weights[others] = nnls(system, wanted, maxiter=50 * len(points))[0]
        residual = wanted - system @ weights[others]
        weights /= max(weights.sum(), 1e-300)
        if np.linalg.norm(weights @ points - points[row]) <= slack and weights.any():
            mixes[row] = weights
        else:
            still_open(np.array([row]), residual[None, :-1] @ back)
    return queries, mixes
