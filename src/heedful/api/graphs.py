"""`graph predict`, `graph bottlenecks` and `graph explain`.

`data` is a path, several paths, or graphs in memory: PyG `Data`, NetworkX graphs or dictionaries.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Any, cast

from heedful.api.limits import MAX_MATCHES, check_top
from heedful.api.models import ModelLike, load_model, of_type
from heedful.files.errors import HeedfulError
from heedful.graph import answers
from heedful.graph.rows import options_for, read_rows
from heedful.records import Bottleneck, Error, Explanation, Prediction

if TYPE_CHECKING:
    from heedful.graph.model import GraphModel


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
    rows, errors = read_rows(data, options_for(loaded, column, nodes, encoding, jobs))
    yield from errors
    yield from answers.predictions(loaded, rows)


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
    if by not in answers.ORDERS:
        raise HeedfulError(f"edges are ranked by one of {', '.join(answers.ORDERS)}, not {by!r}")
    loaded = None if model is None else load_graph_model(model, device)
    rows, errors = read_rows(data, options_for(loaded, column, nodes, encoding, jobs))
    yield from errors
    yield from answers.bottlenecks(loaded, answers.chosen(rows, only, drawings), top, by, drawings)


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
    rows, errors = read_rows(data, options_for(loaded, column, nodes, encoding, jobs))
    yield from errors
    yield from answers.explanations(loaded, answers.chosen(rows, only, drawings), node, drawings)


def load_graph_model(model: ModelLike, device: str) -> GraphModel:
    return cast("GraphModel", load_model(of_type(model, "graph"), device=device))
