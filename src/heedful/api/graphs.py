"""`graph predict`, `graph bottlenecks` and `graph explain`.

`data` is a path, several paths, or graphs in memory: PyG `Data`, NetworkX graphs or dictionaries.
"""

from __future__ import annotations

import logging
import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from heedful.api.graph_rows import Row, load_graph_model, read_all, rows_of, wishes_for
from heedful.api.limits import MAX_MATCHES, check_top
from heedful.api.models import ModelLike
from heedful.api.stream import chunks_of
from heedful.files.errors import HeedfulError
from heedful.graph.bottlenecks import curvatures, measure
from heedful.graph.graphs import Graph
from heedful.graph.layout import drawing_of
from heedful.graph.links import with_candidates
from heedful.report.records import Bottleneck, Edge, Error, Explanation, Gaze, Pair, Prediction

if TYPE_CHECKING:
    from heedful.graph.model import Forecast, GraphModel
    from heedful.graph.targets import Target

MOST_DRAWN, SUGGESTED_LINKS = 50, 100
ORDERS = ("score", "crossing", "resistance", "curvature")
_NO_PAIRS = "it lists no pairs, and no two unjoined nodes share a neighbour"
_CHUNK, _GAZES = 2048, 3


def predict_graphs(
    data: Any,
    *,
    model: ModelLike,
    column: str | None = None,
    nodes: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    device: str = "auto",
) -> Iterator[Prediction | Error]:
    """For each row or graph in order: a `Prediction` (or one a node or pair), or an `Error`."""
    loaded = load_graph_model(model, device)
    datasets, errors = read_all(data, wishes_for(loaded, column, nodes, jobs))
    yield from errors
    for chunk in chunks_of(rows_of(datasets, loaded), _CHUNK):
        found = _predictions(loaded, [row for row in chunk if isinstance(row.graph, Graph)])
        for row in chunk:
            if isinstance(row.graph, HeedfulError):
                yield row.error(row.graph)
            elif predictions := next(found):
                yield from predictions
            else:
                yield row.error(HeedfulError(_NO_PAIRS))


def bottlenecks(
    data: Any,
    *,
    model: ModelLike | None = None,
    top: int = 5,
    by: str = "score",
    only: Collection[int] = (),
    drawings: bool = False,
    column: str | None = None,
    nodes: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    device: str = "auto",
) -> Iterator[Bottleneck | Error]:
    """Each graph's worst edges and pairs. With a model, also its sensitivity by distance."""
    check_top(top, MAX_MATCHES)
    if by not in ORDERS:
        raise HeedfulError(f"edges are ranked by one of {', '.join(ORDERS)}, not {by!r}")
    loaded = None if model is None else load_graph_model(model, device)
    datasets, errors = read_all(data, wishes_for(loaded, column, nodes, jobs))
    yield from errors
    for row in _chosen(list(rows_of(datasets, loaded)), only, drawings):
        try:
            yield _bottleneck(row.number, _graph_of(row), top, by, loaded, drawings)
        except HeedfulError as error:
            yield row.error(error)


def explain_graphs(
    data: Any,
    *,
    model: ModelLike,
    node: int | str | None = None,
    only: Collection[int] = (),
    drawings: bool = False,
    column: str | None = None,
    nodes: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    device: str = "auto",
) -> Iterator[Explanation | Error]:
    """What each prediction rests on, and what `node`, or else the weightiest nodes, attend to."""
    loaded = load_graph_model(model, device)
    datasets, errors = read_all(data, wishes_for(loaded, column, nodes, jobs))
    yield from errors
    for row in _chosen(list(rows_of(datasets, loaded)), only, drawings):
        try:
            yield _explanation(loaded, row, node, drawings)
        except HeedfulError as error:
            yield row.error(error)


def _graph_of(row: Row) -> Graph:
    if isinstance(row.graph, HeedfulError):
        raise row.graph
    return row.graph


def _chosen(rows: list[Row], only: Collection[int], drawings: bool) -> list[Row]:
    if wrong := [index for index in only if not 0 <= index < len(rows)]:
        raise HeedfulError(f"there is no graph {wrong[0]}; they are 0 to {len(rows) - 1:,}")
    if drawings and not only and len(rows) > MOST_DRAWN:
        message = "warning: only the first %d graphs are drawn; choose others with --only"
        logging.getLogger("heedful").warning(message, MOST_DRAWN)
        return rows[:MOST_DRAWN]
    return [rows[index] for index in only] or rows


def _predictions(model: GraphModel, rows: Sequence[Row]) -> Iterator[list[Prediction]]:
    """For each row. Where a graph lists no pairs, a link model suggests the likeliest new links."""
    given, level = list(map(_graph_of, rows)), model.goal.level
    graphs = [with_candidates(g) if level == "link" and g.pairs is None else g for g in given]
    examples = model.examples(graphs)
    forecasts, start = model.forecast(examples), 0
    for row, graph, example in zip(rows, graphs, examples, strict=True):
        order = np.arange(model.rows_of(example))
        if graph is not row.graph:
            order = (-forecasts[0].values[start + order, 1]).argsort(kind="stable")[
                :SUGGESTED_LINKS
            ]
        found = []
        for at in order.tolist():
            subject: dict[str, Any] = {"node": graph.name(at)} if level == "node" else {}
            if example.pairs is not None:
                subject = dict(
                    zip(("source", "target"), map(graph.name, example.pairs[at]), strict=False)
                )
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
            chances[target.name], positives[target.name] = (
                _rounded(said[row, 1], 6),
                target.label(1),
            )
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


def _explanation(model: GraphModel, row: Row, node: int | str | None, drawn: bool) -> Explanation:
    from heedful.graph import influence

    graph = _graph_of(row)
    names = tuple(map(graph.name, range(graph.nodes)))
    asked = [at for at, name in enumerate(names) if node is not None and str(name) == str(node)]
    if node is not None and not asked:
        raise HeedfulError(f"it has no node {node!r}")
    (predictions,) = _predictions(model, [row])
    if not predictions:
        raise HeedfulError(_NO_PAIRS)
    at = asked[0] if asked and model.goal.level == "node" else 0
    if model.goal.level == "link":
        ends = [names.index(end) for end in (predictions[0].source, predictions[0].target)]
        graph = replace(graph, pairs=np.array([[*ends, np.nan]]))
    shares, (attention, walks) = (
        influence.importance(model, graph, at),
        influence.looks(model, graph),
    )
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
        prediction=predictions[at],
        nodes=names,
        importance=_shares(shares),
        gazes=tuple(gazes),
        drawing=drawing_of(graph) if drawn else None,
    )


def _shares(values: np.ndarray) -> tuple[float, ...]:
    return tuple(values.astype(float).round(4).tolist())


def _rounded(value: float, digits: int = 4) -> float:
    return float(f"{value:.{digits}g}")
