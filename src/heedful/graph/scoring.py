"""Scoring graph models, for `evaluate` and for the end of `train`."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from heedful.files.errors import HeedfulError
from heedful.files.splits import SPLITS
from heedful.graph import splits
from heedful.graph.graphs import Graph
from heedful.graph.identity import is_molecule
from heedful.graph.links import with_pairs
from heedful.graph.metrics import figures_of
from heedful.graph.model import GraphModel
from heedful.graph.network import GraphExample
from heedful.graph.rows import GraphRow, graphs_of, options_for, read_rows
from heedful.records import Error, Metrics
from heedful.runtime.choices import Choices

Parts = dict[str, list[GraphExample]]

_COUNTED = {"graph": "graphs", "node": "nodes", "link": "pairs"}


def evaluate_graphs(model: GraphModel, data: Any, choices: Choices) -> Iterator[Metrics | Error]:
    if choices.split == "random":
        raise HeedfulError("a random split cannot be made again here; `train` printed its scores")
    options = options_for(model, choices.column, choices.nodes, choices.encoding, choices.jobs)
    rows, errors = read_rows(data, options)
    splits.assign([row.graph for row in rows], choices.split, model.names)
    rows, rng = [row.as_read_by(model) for row in rows], np.random.default_rng(1)
    splits.settle(graphs := graphs_of(rows), model.goal.level)
    if not model.trained_on:
        _warn("this model does not know its training rows, so any that are here flatter it")
    if model.goal.level == "link":
        if any(graph.pairs is None for graph in graphs):
            _warn("random edges are hidden and asked for; any it trained on flatter it")
        rows = [
            row._replace(graph=with_pairs(row.graph, rng)) if isinstance(row.graph, Graph) else row
            for row in rows
        ]
    parts = labelled(model, rows, errors, "all")
    yield from errors
    if not parts:
        names = ", ".join(target.name for target in model.goal.targets)
        raise HeedfulError(
            f"there are no graphs with labels to evaluate: the model needs {names:.200}"
        )
    yield from scores(model, parts, graphs, (*SPLITS, "all"))


def labelled(
    model: GraphModel, rows: Iterable[GraphRow], errors: list[Error], otherwise: str
) -> Parts:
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


def hashes_in(examples: Iterable[GraphExample]) -> set[int]:
    return {code for one in examples for code in one.hashes[_is_known(one)].tolist()}


def scores(
    model: GraphModel, parts: Parts, graphs: Sequence[Graph], names: Iterable[str]
) -> Iterator[Metrics]:
    """Rows that the model trained on count in no part but "train"."""
    counted, seen = _COUNTED[model.goal.level], model.trained_on
    if list(parts) == ["all"] and hashes_in(parts["all"]) <= seen:
        _warn(f"the model trained on all these {counted}")
        parts = {"train": parts["all"]}
    are_molecules = all(is_molecule(graph, model.goal.level) for graph in graphs)
    if not are_molecules and (twins := hashes_in(parts.get("train", []))) <= seen:
        seen = seen - twins  # the model's own split, in which some cases merely look alike
    for name in names:
        given = parts.get(name, [])
        examples = given if name == "train" else _without(given, seen)
        count, total = (sum(int(_is_known(e).sum()) for e in some) for some in (examples, given))
        if left_out := total - count:
            which = f"{left_out:,} of {total:,} {'' if name == 'all' else name + ' '}{counted}"
            _warn(f"{which} are left out, since the model trained on them")
        if count:
            figures = {key: float(f"{v:.5g}") for key, v in figures_of(model, examples).items()}
            counts = {counted: count} | ({"left_out": left_out} if left_out else {})
            yield Metrics(setting={"split": name}, figures={**counts, **figures})


def _without(examples: Iterable[GraphExample], hashes: set[int]) -> list[GraphExample]:
    kept = []
    for one in examples:
        is_seen = np.array([[code in hashes] for code in one.hashes.tolist()])
        kept.append(one._replace(truth=np.where(is_seen, np.nan, one.truth)))
    return [one for one in kept if _is_known(one).any()]


def _is_known(example: GraphExample) -> np.ndarray:  # [rows]
    return np.asarray((~np.isnan(example.truth)).any(1))


def _warn(message: str) -> None:
    logging.getLogger("heedful").warning("warning: %s", message)
