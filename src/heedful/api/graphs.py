"""`graph predict`, `graph bottlenecks` and `graph explain`.

`data` is a path, several paths, or graphs in memory: PyG `Data`, NetworkX graphs or dictionaries.
"""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Collection, Iterator
from typing import Any, TypeVar

from heedful.api.limits import MAX_MATCHES, check_top
from heedful.api.models import ModelLike
from heedful.files.errors import HeedfulError
from heedful.graph.answers import NO_PAIRS, bottleneck_of, explanation_of, predictions_of
from heedful.graph.graphs import Graph
from heedful.graph.rows import GraphRow, load_graph_model, options_for, read_all, rows_of
from heedful.records import Bottleneck, Error, Explanation, Prediction
from heedful.workers.pool import chunks_of

Found = TypeVar("Found")

MOST_DRAWN, _CHUNK = 50, 2048
ORDERS = ("score", "crossing", "resistance", "curvature")


def predict_graphs(
    data: Any,
    *,
    model: ModelLike,
    column: str | None = None,
    nodes: str | os.PathLike[str] | None = None,
    encoding: str | None = None,
    jobs: int | None = None,
    device: str = "auto",
) -> Iterator[Prediction | Error]:
    """For each row or graph in order: a `Prediction` (or one a node or pair), or an `Error`."""
    loaded = load_graph_model(model, device)
    datasets, errors = read_all(data, options_for(loaded, column, nodes, encoding, jobs))
    yield from errors
    for chunk in chunks_of(rows_of(datasets, loaded), _CHUNK):
        found = predictions_of(loaded, [row for row in chunk if isinstance(row.graph, Graph)])
        for row in chunk:
            if isinstance(row.graph, HeedfulError):
                yield row.error(row.graph)
            elif predictions := next(found):
                yield from predictions
            else:
                yield row.error(HeedfulError(NO_PAIRS))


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
    encoding: str | None = None,
    jobs: int | None = None,
    device: str = "auto",
) -> Iterator[Bottleneck | Error]:
    """Each graph's worst edges and pairs. With a model, also its sensitivity by distance."""
    check_top(top, MAX_MATCHES)
    if by not in ORDERS:
        raise HeedfulError(f"edges are ranked by one of {', '.join(ORDERS)}, not {by!r}")
    loaded = None if model is None else load_graph_model(model, device)
    datasets, errors = read_all(data, options_for(loaded, column, nodes, encoding, jobs))
    yield from errors
    rows = _chosen(list(rows_of(datasets, loaded)), only, drawings)
    yield from _each(
        rows, lambda row: bottleneck_of(row.number, row.usable(), top, by, loaded, drawings)
    )


def explain_graphs(
    data: Any,
    *,
    model: ModelLike,
    node: int | str | None = None,
    only: Collection[int] = (),
    drawings: bool = False,
    column: str | None = None,
    nodes: str | os.PathLike[str] | None = None,
    encoding: str | None = None,
    jobs: int | None = None,
    device: str = "auto",
) -> Iterator[Explanation | Error]:
    """What each prediction rests on, and what `node`, or else the weightiest nodes, attend to."""
    loaded = load_graph_model(model, device)
    datasets, errors = read_all(data, options_for(loaded, column, nodes, encoding, jobs))
    yield from errors
    rows = _chosen(list(rows_of(datasets, loaded)), only, drawings)
    yield from _each(rows, lambda row: explanation_of(loaded, row, node, drawings))


def _each(rows: list[GraphRow], record_of: Callable[[GraphRow], Found]) -> Iterator[Found | Error]:
    for row in rows:
        try:
            yield record_of(row)
        except HeedfulError as error:
            yield row.error(error)


def _chosen(rows: list[GraphRow], only: Collection[int], drawings: bool) -> list[GraphRow]:
    if wrong := [index for index in only if not 0 <= index < len(rows)]:
        raise HeedfulError(f"there is no graph {wrong[0]}; they are 0 to {len(rows) - 1:,}")
    if drawings and not only and len(rows) > MOST_DRAWN:
        message = "warning: only the first %d graphs are drawn; choose others with --only"
        logging.getLogger("heedful").warning(message, MOST_DRAWN)
        return rows[:MOST_DRAWN]
    return [rows[index] for index in only] or rows
