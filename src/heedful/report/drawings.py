"""The geometry of a graph's picture: its frame, and SVG paths with their widths."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from heedful.records import Drawing, Edge

DECADES = 6
_ARCS = 12

Point = tuple[float, float]


def frame(drawing: Drawing) -> tuple[str, int]:
    """The view box, and the width in pixels."""
    (left, width), (top, height) = (
        (min(axis) - 1, max(axis) - min(axis) + 2) for axis in zip(*drawing.places, strict=True)
    )
    scale = min(30, 1100 / width, 700 / height, max(20, 280 / width))
    return f"{left:.2f} {top:.2f} {width:.2f} {height:.2f}", round(scale * width)


def line(start: Point, end: Point) -> str:
    return f"M{_xy(start)}L{_xy(end)}"


def worst_edges(drawing: Drawing, edges: Sequence[Edge]) -> Iterator[tuple[str, float]]:
    places = dict(zip(drawing.names, drawing.places, strict=True))
    most = max([1e-9, *(edge.score for edge in edges)])
    for edge in edges:
        yield line(places[edge.source], places[edge.target]), 0.08 + 0.3 * edge.score / most


def strongest_arcs(
    drawing: Drawing, node: int, weights: Sequence[float]
) -> Iterator[tuple[str, float]]:
    others = [other for other, weight in enumerate(weights) if weight and other != node]
    others.sort(key=lambda other: -weights[other])
    for other in others[:_ARCS]:
        (x, y), (u, v) = start, end = drawing.places[node], drawing.places[other]
        bend = (x + u) / 2 + (v - y) / 4, (y + v) / 2 - (u - x) / 4
        strength = weights[other] / weights[others[0]]
        yield f"M{_xy(start)}Q{_xy(bend)} {_xy(end)}", 0.02 + 0.16 * strength


def on_log_scale(share: float) -> float:
    """From 0 to 1, over `DECADES`."""
    return max(0, 1 + math.log10(share) / DECADES) if share else 0


def _xy(place: Point) -> str:
    return f"{place[0]:.2f} {place[1]:.2f}"
