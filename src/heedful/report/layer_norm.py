"""LayerNorm on vectors of three features, seen from a little to the side of the ones vector."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence


def stages() -> list[list[str]]:
    """Some points as they come, without their mean, and scaled."""
    rng = random.Random(3)
    raw = [[rng.gauss(0, 1.05) for _ in range(3)] for _ in range(14)]
    projected = [[x - sum(point) / 3 for x in point] for point in raw]
    scaled = [[x * math.sqrt(3) / math.hypot(*point) for x in point] for point in projected]
    return [list(map(xy, points)) for points in (raw, projected, scaled)]


def xy(point: Sequence[float]) -> str:
    x, y, z = point
    across, deep, up = (x - y) / 2**0.5, (x + y - 2 * z) / 6**0.5, (x + y + z) / 3**0.5
    return f"{40 * (across + 0.35 * deep):.0f} {-40 * (0.85 * up + 0.45 * deep):.0f}"


def polygon(radius: float, corners: int) -> str:
    """A regular one, in the plane at right angles to the ones vector."""
    turns = (math.tau * (n + 0.5) / corners for n in range(corners))
    points = (
        [radius * (2 / 3) ** 0.5 * math.cos(t + math.tau * k / 3) for k in range(3)] for t in turns
    )
    return f"M{'L'.join(map(xy, points))}Z"
