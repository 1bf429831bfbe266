"""Records about graphs, in words."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from heedful.records import Bottleneck, Explanation, Prediction

_NODES_SHOWN = 5


def lines(record: Prediction | Bottleneck | Explanation) -> Iterator[str]:
    if isinstance(record, Bottleneck):
        yield from _bottleneck(record)
        return
    subject, said = cells(record if isinstance(record, Prediction) else record.prediction)
    yield f"{subject}  {said}"
    if isinstance(record, Explanation):
        yield f"  rests most on {_heaviest(record.nodes, record.importance)}"
        for gaze in record.gazes:
            yield f"  {gaze.node} attends to {_heaviest(record.nodes, gaze.attention)}"


def cells(record: Prediction) -> tuple[str, str]:
    """What it is about, and what it says."""
    subject = str(record.index)
    if record.node is not None:
        subject += f", node {record.node}"
    elif record.source is not None:
        subject += f", link {record.source} - {record.target}"
    if isinstance(record.value, Mapping) and isinstance(record.uncertainty, Mapping):
        doubts = record.uncertainty
        return subject, ", ".join(f"{k} {_said(v, doubts[k])}" for k, v in record.value.items())
    return subject, _said(record.value, record.uncertainty)


def _said(value: Any, uncertainty: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g} ± {uncertainty:.2g}"
    return f"{value} ({1 - uncertainty:.0%})"


def _heaviest(nodes: Sequence[int | str], shares: Sequence[float]) -> str:
    ranked = sorted(zip(nodes, shares, strict=True), key=lambda pair: -pair[1])[:_NODES_SHOWN]
    return ", ".join(f"{node} ({share:.0%})" for node, share in ranked)


def _bottleneck(record: Bottleneck) -> Iterator[str]:
    yield f"graph {record.index}: {record.nodes:,} nodes" + ", no edges" * (not record.edges)
    for edge in record.edges:
        yield (
            f"  {edge.score:.3f}  edge {edge.source} - {edge.target}: "
            f"crossed by {edge.crossing:.0%}, resistance {edge.resistance:.2f}, "
            f"curvature {edge.curvature:.2f}"
        )
    for pair in record.pairs[:1]:
        yield (
            f"  hardest to join: {pair.source} and {pair.target}, at distance {pair.distance} "
            f"and resistance {pair.resistance:.2f}"
        )
    if record.sensitivity:
        by_distance = (f"{hops}: {one:.2g}" for hops, one in enumerate(record.sensitivity))
        yield f"  sensitivity by distance  {'  '.join(by_distance)}"
