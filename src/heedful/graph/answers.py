"""What a graph model says and a graph shows, as the records that users get."""

from __future__ import annotations

import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from heedful.files.errors import HeedfulError
from heedful.graph.bottlenecks import curvatures, measure
from heedful.graph.graphs import Graph
from heedful.graph.layout import drawing_of
from heedful.graph.links import with_candidates
from heedful.graph.rows import GraphRow
from heedful.records import Bottleneck, Edge, Error, Explanation, Gaze, Pair, Prediction
from heedful.workers.pool import chunks_of

if TYPE_CHECKING:
    from heedful.graph.model import Forecast, GraphModel
    from heedful.graph.targets import Target

ORDERS = ("score", "crossing", "resistance", "curvature")
SUGGESTED_LINKS, MOST_DRAWN, _GAZES, _CHUNK = 100, 50, 3, 2048
_NO_PAIRS = "it lists no pairs, and no two unjoined nodes share a neighbour"


def predictions(model: GraphModel, rows: Iterable[GraphRow]) -> Iterator[Prediction | Error]:
    for chunk in chunks_of((row.as_read_by(model) for row in rows), _CHUNK):
        found = _predictions(model, [row for row in chunk if isinstance(row.graph, Graph)])
        for row in chunk:
            if isinstance(row.graph, HeedfulError):
                yield row.error(row.graph)
            elif said := next(found):
                yield from said
            else:
                yield row.error(HeedfulError(_NO_PAIRS))


def bottlenecks(
    model: GraphModel | None, rows: Iterable[GraphRow], top: int, by: str, drawn: bool
) -> Iterator[Bottleneck | Error]:
    for row in rows:
        try:
            yield _bottleneck(row.number, row.as_read_by(model).usable(), top, by, model, drawn)
        except HeedfulError as error:
            yield row.error(error)


def explanations(
    model: GraphModel, rows: Iterable[GraphRow], node: int | str | None, drawn: bool
) -> Iterator[Explanation | Error]:
    for row in rows:
        try:
            yield _explanation(model, row.as_read_by(model), node, drawn)
        except HeedfulError as error:
            yield row.error(error)


def chosen(rows: list[GraphRow], only: Collection[int], drawn: bool) -> list[GraphRow]:
    if wrong := [index for index in only if not 0 <= index < len(rows)]:
        raise HeedfulError(f"there is no graph {wrong[0]}; they are 0 to {len(rows) - 1:,}")
    if drawn and not only and len(rows) > MOST_DRAWN:
        message = "warning: only the first %d graphs are drawn; choose others with --only"
        logging.getLogger("heedful").warning(message, MOST_DRAWN)
        return rows[:MOST_DRAWN]
    return [rows[index] for index in only] or rows


def _predictions(model: GraphModel, rows: Sequence[GraphRow]) -> Iterator[list[Prediction]]:
    """For each row. Where a graph lists no pairs, a link model suggests the likeliest new links."""
    given, level = list(map(GraphRow.usable, rows)), model.goal.level
    graphs = [with_candidates(g) if level == "link" and g.pairs is None else g for g in given]
    examples = model.examples(graphs)
    forecasts, start = model.forecast(examples), 0
    for row, graph, example in zip(rows, graphs, examples, strict=True):
        order = np.arange(model.rows_of(example))
        if graph is not row.graph:
            chances = forecasts[0].values[start + order, 1]
            order = (-chances).argsort(kind="stable")[:SUGGESTED_LINKS]
        found = []
        for at in order.tolist():
            subject: dict[str, Any] = {"node": graph.name(at)} if level == "node" else {}
            if example.pairs is not None:
                source, target = map(graph.name, example.pairs[at, :2])
                subject = {"source": source, "target": target}
            said = _said(model.goal.targets, forecasts, start + at)
            found.append(Prediction(index=row.number, cells=row.cells, **subject, **said))
        start += model.rows_of(example)
        yield found


def _said(targets: Sequence[Target], forecasts: Sequence[Forecast], row: int) -> dict[str, Any]:
    names = "value", "uncertainty", "probability", "probability_of"
    parts: dict[str, dict[str, Any]] = {name: {} for name in names}
    values, doubts, chances, positives = parts.values()
    for target, (said, spreads) in zip(targets, forecasts, strict=True):
        if not target.classes:
            values[target.name] = _rounded(target.centre + target.scale * said[row], 6)
            doubts[target.name] = _rounded(target.scale * spreads[row])
            continue
        values[target.name] = target.label(said[row].argmax())
        doubts[target.name] = _rounded(1 - said[row].max())
        if len(target.classes) == 2:
            chances[target.name] = _rounded(said[row, 1], 6)
            positives[target.name] = target.label(1)
    return {
        k: part if len(targets) > 1 else part[targets[0].name] for k, part in parts.items() if part
    }


def _bottleneck(
    index: int, graph: Graph, top: int, by: str, model: GraphModel | None, drawn: bool
) -> Bottleneck:
    edges, resistance, crossing, far = measure(graph, top)
    figures = {"score": crossing * resistance, "crossing": crossing, "resistance": resistance}
    badness = figures[by] if by in figures else -np.array(curvatures(graph, edges))
    worst = np.lexsort((-figures["score"].round(9), -badness.round(9)))[:top]
    sensitivity = None
    if model is not None:
        from heedful.graph import influence

        sensitivity = tuple(map(_rounded, influence.sensitivity(model, graph)))
    return Bottleneck(
        index=index,
        nodes=graph.nodes,
        edges=tuple(
            Edge(
                source=graph.name(edges[at, 0]),
                target=graph.name(edges[at, 1]),
                curvature=round(curvature, 4),
                **{name: _rounded(values[at]) for name, values in figures.items()},
            )
            for at, curvature in zip(worst, curvatures(graph, edges[worst]), strict=True)
        ),
        pairs=tuple(
            Pair(source=graph.name(u), target=graph.name(v), resistance=_rounded(r), distance=hops)
            for r, hops, u, v in far
        ),
        sensitivity=sensitivity,
        drawing=drawing_of(graph) if drawn else None,
    )


def _explanation(
    model: GraphModel, row: GraphRow, node: int | str | None, drawn: bool
) -> Explanation:
    from heedful.graph import influence

    graph = row.usable()
    names = tuple(map(graph.name, range(graph.nodes)))
    asked = [at for at, name in enumerate(names) if node is not None and str(name) == str(node)]
    if node is not None and not asked:
        raise HeedfulError(f"it has no node {node!r}")
    if not (said := next(_predictions(model, [row]))):
        raise HeedfulError(_NO_PAIRS)
    at = asked[0] if asked and model.goal.level == "node" else 0
    if model.goal.level == "link":
        ends = [names.index(end) for end in (said[0].source, said[0].target)]
        graph = replace(graph, pairs=np.array([[*ends, np.nan]]))
    batch = model.batch_of(graph)
    shares = influence.importance(model, batch, at)
    attention, walks = influence.attention(model, batch)
    gazes = [
        Gaze(
            node=names[own],
            attention=_shares(attention[own]),
            virtual_edges=None if walks is None else _shares(walks[own]),
        )
        for own in asked or (-shares).argsort(kind="stable")[:_GAZES]
        if attention is not None
    ]
    return Explanation(
        index=row.number,
        prediction=said[at],
        nodes=names,
        importance=_shares(shares),
        gazes=tuple(gazes),
        drawing=drawing_of(graph) if drawn else None,
    )


def _shares(values: np.ndarray) -> tuple[float, ...]:
    return tuple(values.astype(float).round(4).tolist())


def _rounded(value: float, digits: int = 4) -> float:
    return float(f"{value:.{digits}g}")
