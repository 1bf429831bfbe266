"""Scoring graph models, for `evaluate` and for the end of `train`."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from heedful.api.graph_rows import Row, load_graph_model, read_all, rows_of, wishes_for
from heedful.api.models import ModelLike
from heedful.files.errors import HeedfulError
from heedful.graph import splits
from heedful.graph.graphs import SPLITS, Graph
from heedful.graph.links import hide_links
from heedful.graph.metrics import figures_of
from heedful.graph.model import GraphModel
from heedful.graph.network import Example
from heedful.report.records import Error, Metrics

Parts = dict[str, list[Example]]


def evaluate_graphs(
    data: Any,
    model: ModelLike,
    split: str | None,
    column: str | None,
    nodes: str | None,
    jobs: int | None,
    device: str,
) -> Iterator[Metrics | Error]:
    if split == "random":
        raise HeedfulError("a random split cannot be made again here; `train` printed its scores")
    loaded = load_graph_model(model, device)
    datasets, errors = read_all(data, wishes_for(loaded, column, nodes, jobs))
    splits.assign([graph for dataset in datasets for graph in dataset.graphs], split)
    rows, rng = list(rows_of(datasets, loaded)), np.random.default_rng(1)
    if loaded.goal.level == "link":
        if any(isinstance(row.graph, Graph) and row.graph.pairs is None for row in rows):
            message = "warning: random edges are hidden and asked for; any it trained on flatter it"
            logging.getLogger("heedful").warning(message)
        rows = [
            row._replace(graph=hide_links(row.graph, rng))
            if isinstance(row.graph, Graph) and row.graph.pairs is None
            else row
            for row in rows
        ]
    parts = labelled(loaded, rows, errors, "all")
    yield from errors
    if not parts:
        names = ", ".join(target.name for target in loaded.goal.targets)
        raise HeedfulError(
            f"there are no graphs with labels to evaluate: the model needs {names:.200}"
        )
    yield from scores(loaded, parts)


def labelled(model: GraphModel, rows: Iterable[Row], errors: list[Error], otherwise: str) -> Parts:
    """The examples of each split. Rows that cannot be used are added to `errors`."""
    graphs, truths = [], []
    for row in rows:
        try:
            truths.append(model.goal.truth(row.usable()))
            graphs.append(row.usable())
        except HeedfulError as error:
            errors.append(row.error(error))
    parts: Parts = defaultdict(list)
    for graph, example in zip(graphs, model.examples(graphs, truths), strict=True):
        own = np.full(len(example.truth), graph.split or otherwise, object)
        if model.goal.level == "node" and (marks := splits.of_nodes(graph)) is not None:
            own = marks
        for name in set(own.tolist()) - {""}:
            truth = np.where((own == name)[:, None], example.truth, np.nan)
            if not np.isnan(truth).all():
                parts[name].append(example._replace(truth=truth))
    return dict(parts)


def scores(model: GraphModel, parts: Mapping[str, Sequence[Example]]) -> Iterator[Metrics]:
    counted = {"graph": "graphs", "node": "nodes", "link": "pairs"}[model.goal.level]
    for name in (*SPLITS, "all"):
        if examples := parts.get(name):
            count = sum(int((~np.isnan(one.truth)).any(1).sum()) for one in examples)
            figures = {key: float(f"{v:.5g}") for key, v in figures_of(model, examples).items()}
            yield Metrics(setting={"split": name}, figures={counted: count, **figures})
