"""Graphs and molecules as SVG, with their bottlenecks or with what a model looked at."""

from __future__ import annotations

import math
from collections.abc import Sequence

from heedful.records import Bottleneck, Drawing, Explanation
from heedful.report import graph_text
from heedful.report.parts import card, figure, legend, table
from heedful.report.safe import markup

LEGENDS = {
    "bottleneck": legend(
        "The thicker a red edge, the more must pass through it with no other way round. "
        "Sensitivity is how much a node's last state follows another's input."
    ),
    "explanation": legend(
        "The stronger a node's colour, the larger its share. A ring marks the node that is "
        "looking, and blue arcs are its strongest virtual edges."
    ),
}
_ARCS, _DECADES = 12, 6


def article(record: Bottleneck | Explanation) -> str:
    if isinstance(record, Bottleneck):
        title, parts = f"graph {record.index}: {record.nodes:,} nodes", _bottleneck(record)
    else:
        title, parts = "graph {}: {}".format(*graph_text.cells(record.prediction)), _looks(record)
    return card(f"<h3>{markup(title)}</h3>{''.join(parts)}", "graph")


def _bottleneck(record: Bottleneck) -> list[str]:
    parts = []
    if drawing := record.drawing:
        places = dict(zip(drawing.names, drawing.places, strict=True))
        most = max([1e-9, *(edge.score for edge in record.edges)])
        marks = "".join(
            f'<path class="worst" stroke-width="{0.08 + 0.3 * edge.score / most:.2f}" '
            f'd="M{_xy(places[edge.source])}L{_xy(places[edge.target])}"/>'
            for edge in record.edges
        )
        parts.append(figure(_svg(drawing, marks), ""))
    rows = [
        [
            markup(f"{one.source} - {one.target}"),
            f"{one.score:.3f}",
            f"{one.crossing:.0%}",
            f"{one.resistance:.2f}",
            f"{one.curvature:.2f}",
        ]
        for one in record.edges
    ]
    parts.append(table(["edge", "score", "crossing", "resistance", "curvature"], rows, "figures"))
    far = [
        [markup(f"{p.source}, {p.target}"), f"{p.resistance:.2f}", p.distance] for p in record.pairs
    ]
    parts.append(table(["pair", "resistance", "distance"], far, "figures"))
    if record.sensitivity:
        parts.append(figure(_bars(record.sensitivity), "sensitivity by distance, on a log scale"))
    return parts


def _looks(record: Explanation) -> list[str]:
    if (drawing := record.drawing) is None:
        return [f"<p>{markup(line)}</p>" for line in list(graph_text.lines(record))[1:]]
    parts = [figure(_svg(drawing, "", record.importance), "what the prediction rests on")]
    for gaze in record.gazes:
        own, walks = drawing.names.index(gaze.node), gaze.virtual_edges or ()
        others = sorted((n for n, w in enumerate(walks) if w and n != own), key=lambda n: -walks[n])
        marks = "".join(
            _arc(drawing.places[own], drawing.places[node], walks[node] / walks[others[0]])
            for node in others[:_ARCS]
        )
        marks += '<circle class="focus" cx="{:.2f}" cy="{:.2f}" r=".62"/>'.format(
            *drawing.places[own]
        )
        parts.append(
            figure(_svg(drawing, marks, gaze.attention), markup(f"attention of {gaze.node}"))
        )
    return parts


def _arc(start: tuple[float, float], end: tuple[float, float], strength: float) -> str:
    (x, y), (u, v) = start, end
    bend = (x + u) / 2 + (v - y) / 4, (y + v) / 2 - (u - x) / 4
    width = 0.02 + 0.16 * strength
    return (
        f'<path class="arc" stroke-width="{width:.2f}" d="M{_xy(start)}Q{_xy(bend)} {_xy(end)}"/>'
    )


def _svg(drawing: Drawing, marks: str, shares: Sequence[float] = ()) -> str:
    (left, width), (top, height) = (
        (min(axis) - 1, max(axis) - min(axis) + 2) for axis in zip(*drawing.places, strict=True)
    )
    scale = min(30, 1100 / width, 700 / height, max(20, 280 / width))
    bonds = "".join(f"M{_xy(drawing.places[u])}L{_xy(drawing.places[v])}" for u, v in drawing.edges)
    nodes, most = [], max(shares, default=0) or 1
    for index, ((x, y), name) in enumerate(zip(drawing.places, drawing.names, strict=True)):
        circle = f'cx="{x:.2f}" cy="{y:.2f}" r=".48"'
        label = f"{drawing.symbols[index]}{name}" if drawing.symbols else str(name)[:6]
        glow = (
            f'<circle class="glow" {circle} opacity="{(shares[index] / most) ** 1.5:.2f}"/>'
            if shares
            else ""
        )
        title = markup(f"{name}: {shares[index]:.1%}" if shares else str(name))
        size = min(0.55, 1.5 / len(label or " "))
        nodes.append(
            f'<g><title>{title}</title><circle class="node" {circle}/>{glow}'
            f'<text x="{x:.2f}" y="{y + 0.35 * size:.2f}" font-size="{size:.2f}">'
            f"{markup(label)}</text></g>"
        )
    return (
        f'<svg viewBox="{left:.2f} {top:.2f} {width:.2f} {height:.2f}" width="{scale * width:.0f}">'
        f'<path class="bonds" d="{bonds}"/>{marks}{"".join(nodes)}</svg>'
    )


def _bars(values: Sequence[float]) -> str:
    parts, most, step = [], max(values) or 1, min(24, 480 / len(values))
    for hops, value in enumerate(values):
        height = 110 * max(0, 1 + math.log10(value / most) / _DECADES) if value else 0
        x = 40 + step * hops
        parts.append(
            f'<rect class="bar" x="{x:.1f}" y="{120 - height:.1f}" width="{0.8 * step:.1f}" '
            f'height="{height:.1f}"><title>{value:.2g}</title></rect>'
        )
        if hops % math.ceil(18 / step) == 0:
            parts.append(f'<text x="{x + 0.4 * step:.1f}" y="134">{hops}</text>')
    for decade in range(0, _DECADES + 1, 2):
        parts.append(
            f'<text x="18" y="{14 + 110 * decade / _DECADES:.0f}">{most / 10**decade:.0e}</text>'
        )
    width = 44 + step * len(values)
    return f'<svg width="{width:.0f}" height="138" font-size="11">{"".join(parts)}</svg>'


def _xy(place: tuple[float, float]) -> str:
    return f"{place[0]:.2f} {place[1]:.2f}"
