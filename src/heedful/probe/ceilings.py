"""The most attention that a head can give each key, with bounds on both sides. No torch.

A norm keeps the head's input in a ball, so its queries are `centre + reach @ z` with |z| ≤ 1. The
logarithm of a softmax weight is concave in z, so every point gives a bound above as well as below.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from heedful.files.errors import HeedfulError
from heedful.probe.hull import as_matrix

GAP = 0.02
_MOST_STEPS = 4000
_ROUNDING = 1e-9


@dataclass(frozen=True, kw_only=True, eq=False)
class Ceilings:
    low: np.ndarray  # [keys]: a weight that `queries` attain
    high: np.ndarray  # [keys]: a weight that no query exceeds
    queries: np.ndarray  # [keys, width]
    uniformity: tuple[float, float]  # bounds on the greatest exp(-KL(uniform ‖ attention))


def attention_ceilings(
    keys: Any, reach: Any, centre: Any = None, *, bias: Any = None, gap: float = GAP
) -> Ceilings:
    """For softmax(keys @ query + bias), over the queries `centre + reach @ z` with |z| ≤ 1.

    `keys` is [keys, width] and `reach` [width, any]. Fold a 1/√width into either. The bounds
    end at most `gap` apart; if that takes too long they are wider, and still hold.
    """
    keys, reach = as_matrix(keys, "keys")[0], as_matrix(reach, "reach")[0]
    count, width = keys.shape
    centre = np.zeros(width) if centre is None else _as_vector(centre, "centre")
    bias = np.zeros(count) if bias is None else _as_vector(bias, "bias")
    if not count or (len(reach), len(centre), len(bias)) != (width, width, count):
        raise HeedfulError(
            "there must be keys, with a reach and centre as wide, and a bias for each"
        )
    if reach.shape[1] > width:  # the same ellipsoid, in fewer dimensions
        reach = np.linalg.qr(reach.T).R.T
    slopes, offsets = (keys - keys.mean(0)) @ reach, keys @ centre + bias
    if not np.isfinite(np.square(slopes).sum() + offsets.sum()):
        raise HeedfulError("the scores overflow; scale the keys down")
    # One more row aims at all keys alike.
    aims = np.vstack([slopes, slopes.mean(0)]), np.append(offsets, offsets.mean() + np.log(count))
    low, high, points = _maximise(slopes, offsets, *aims, gap)
    return Ceilings(
        low=low[:-1],
        high=high[:-1],
        queries=centre + points[:-1] @ reach.T,
        uniformity=(float(low[-1]), float(high[-1])),
    )


def _as_vector(values: Any, name: str) -> np.ndarray:
    return as_matrix(
        values[:, None] if hasattr(values, "shape") else [[one] for one in values], name
    )[0][:, 0]


def _maximise(
    slopes: np.ndarray, offsets: np.ndarray, aims: np.ndarray, gains: np.ndarray, gap: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Bounds on each exp(aim·z + gain - logsumexp(slopes z + offsets)), and the best z.

    Projected gradient ascent with momentum, on all rows at once, each with its own step size.
    """
    low, high = np.full(len(aims), -np.inf), np.zeros(len(aims))
    rows, best = np.arange(len(aims)), np.zeros_like(aims)

    def visit(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores = z @ slopes.T + offsets
        peaks = scores.max(1, keepdims=True)
        powers = np.exp(np.maximum(scores - peaks, -100))
        sums = powers.sum(1, keepdims=True)
        values = (aims[rows] * z).sum(1) + gains[rows] - (peaks + np.log(sums))[:, 0]
        gradients = aims[rows] - powers @ slopes / sums
        bounds = values + np.linalg.norm(gradients, axis=1) - (gradients * z).sum(1)
        high[rows] = np.minimum(high[rows], bounds)
        better = (values > low[rows]) & (np.square(z).sum(1) <= 1 + 1e-12)
        low[rows[better]], best[rows[better]] = values[better], z[better]
        return values, gradients

    visit(_in_ball(aims * 1e9))  # straight at the key, which settles the easy ones
    z = ahead = np.zeros_like(aims)
    ages, rates = (
        np.zeros(len(aims)),
        np.full(len(aims), 1 / max(np.square(slopes).sum(1).mean(), 1e-9)),
    )
    for _ in range(_MOST_STEPS):
        going = np.exp(high[rows]) - np.exp(low[rows]) > 0.98 * gap
        if not going.any():
            break
        rows, z, ahead, ages, rates = (part[going] for part in (rows, z, ahead, ages, rates))
        values, gradients = visit(ahead)
        new = _in_ball(ahead + rates[:, None] * gradients)
        move = new - ahead
        promised = values + (move * (gradients - move / (2 * rates[:, None]))).sum(1)
        kept = visit(new)[0] >= promised - 1e-12
        # Momentum starts anew when it points uphill no longer.
        ages = np.where(kept, (ages + 1) * ((move * (new - z)).sum(1) >= 0), ages)
        pushed = new + (ages / (ages + 3))[:, None] * (new - z)
        z, ahead = np.where(kept[:, None], new, z), np.where(kept[:, None], pushed, ahead)
        rates = np.minimum(rates * np.where(kept, 1.25, 0.4), 1e12)
    return (
        np.exp(np.minimum(low, 0)),
        np.exp(np.minimum(np.maximum(high, low) + _ROUNDING, 0)),
        best,
    )


def _in_ball(z: np.ndarray) -> np.ndarray:
    return z / np.maximum(np.linalg.norm(z, axis=1, keepdims=True), 1)


def angles_to_ones(vectors: Any) -> np.ndarray:
    """Each row's angle to the ones vector, in degrees from 0 to 90. At 0, attention is uniform."""
    vectors = as_matrix(vectors, "vectors")[0]
    lengths = np.linalg.norm(vectors, axis=1) * vectors.shape[1] ** 0.5
    return np.degrees(np.arccos((np.abs(vectors.sum(1)) / np.maximum(lengths, 1e-300)).clip(0, 1)))
