"""Which graphs train, validate and test. No torch."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from heedful.files.datasets import read_data
from heedful.files.errors import HeedfulError
from heedful.files.splits import SPLITS, find_split, split_named
from heedful.graph.graphs import Features, Graph
from heedful.graph.readers.chemistry import scaffolds

UNLISTED = "unlisted"  # neither trained on nor scored
SHARE_WITHIN = 0.2  # of one graph's nodes or pairs, where they are what is held back
_FLAG = re.compile("train|test", re.IGNORECASE)  # the name of a split in ones and zeros has it

Rows = Sequence[Graph | HeedfulError]


def assign(graphs: Rows, how: str | None, kept: Collection[str] = ()) -> None:
    """Set each graph's `split`: as given, by scaffold, from a file, or to none if `random`.

    The `kept` columns are known to be something else.
    """
    read, kept = [g for g in graphs if isinstance(g, Graph)], {name.casefold() for name in kept}
    _take_from_labels(read, kept)
    _take_from_features([graph.node_features for graph in read], kept)
    _take_from_features([graph.edge_features for graph in read], kept)
    if how in (None, "given"):
        for one in read:
            _raise_to_graph(one, one.edge_features, "edges, but only graphs and nodes have one")
        _check_given(read, how is not None)
        return
    parts: dict[int, str] = {}
    if how != "random":
        parts = _by_scaffold(graphs) if how == "scaffold" else _listed(how, len(graphs))
    for index, graph in enumerate(graphs):
        if isinstance(graph, Graph):
            graph.split = parts.get(index, None if how == "random" else UNLISTED)
            graph.node_features.pop("split", None)


def settle(graphs: Sequence[Graph], level: str) -> None:
    """Where nodes are not what is predicted, their split must be their graph's."""
    for graph in graphs if level != "node" else ():
        _raise_to_graph(graph, graph.node_features, f"nodes, but {level}s are predicted")


def of_nodes(graph: Graph) -> np.ndarray | None:
    """Each node's split, or "" for none."""
    if (given := graph.node_features.get("split")) is None:
        return None
    return np.array([split_named(one) or "" for one in given[:, 0]], "U40")


def for_training(graphs: list[Graph]) -> list[Graph]:
    return [graph for graph in graphs if graph.split in (None, "train")]


def hold_back_nodes(graphs: list[Graph], rng: np.random.Generator) -> None:
    for graph in graphs:
        marks = of_nodes(graph)
        marks = np.full(graph.nodes, "train", "U10") if marks is None else marks
        trained = rng.permutation(np.flatnonzero(marks == "train"))
        marks[trained[: round(SHARE_WITHIN * len(trained) + 0.5)]] = "validation"
        graph.node_features["split"] = marks[:, None]


def _take_from_labels(graphs: Sequence[Graph], kept: Collection[str]) -> None:
    texts = {name for g in graphs for name, value in g.labels.items() if isinstance(value, str)}
    columns = {
        name: ["" if (value := g.labels.get(name)) is None else str(value) for g in graphs]
        for name in dict.fromkeys(name for graph in graphs for name in graph.labels)
        if name.casefold() not in kept and (name in texts or _FLAG.search(name))
    }
    if found := find_split(columns):
        for graph, part in zip(graphs, found[1], strict=True):
            graph.labels.pop(found[0], None)
            graph.split = graph.split or part


def _take_from_features(tables: Sequence[Features], kept: Collection[str]) -> None:
    """The feature that gives a split is renamed "split"."""
    columns: dict[str, list[str]] = defaultdict(list)
    for name, values in (column for table in tables for column in table.items()):
        could_be = values.shape[1] == 1 and (values.dtype.kind == "U" or _FLAG.search(name))
        if could_be and name.casefold() not in kept:
            columns[name] += map(str, values[:, 0].tolist())
    if found := find_split(columns):
        name, parts = found[0], iter(found[1])
        for table in tables:
            if name in table and table[name].shape[1] == 1:
                table["split"] = np.array([[next(parts) or ""] for _ in table.pop(name)])


def _raise_to_graph(graph: Graph, features: Features, otherwise: str) -> None:
    """What all its nodes or edges say is true of the graph."""
    if "split" in features:
        parts = {graph.split, *map(split_named, np.unique(features.pop("split")))} - {None}
        if len(parts) > 1:
            message = f"the split varies among one graph's {otherwise}"
            raise HeedfulError(f"{message}; remove it, or use --split random")
        graph.split = next(iter(parts), None)


def _check_given(graphs: Sequence[Graph], is_needed: bool) -> None:
    marks = (mark for mark in map(of_nodes, graphs) if mark is not None)
    names = {graph.split or "" for graph in graphs}.union(*map(set, marks)) - {""}
    if is_needed and not names:
        raise HeedfulError("the data gives no split")
    if unknown := sorted(names.difference(SPLITS)):
        message = f"the split {str(unknown[0])!r:.40} is not train, valid or test"
        raise HeedfulError(f"{message}; rename it, or use --split random")


def _by_scaffold(graphs: Rows) -> dict[int, str]:
    """80, 10 and 10 percent. The rarest scaffolds are tested on, as in the Open Graph Benchmark."""
    smiles = [graph.smiles if isinstance(graph, Graph) else "" for graph in graphs]
    if None in smiles:
        raise HeedfulError("a scaffold split needs molecules with their SMILES")
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for index, scaffold in enumerate(scaffolds([one or "" for one in smiles])):
        groups[index if isinstance(scaffold, HeedfulError) else scaffold].append(index)
    parts: dict[str, list[int]] = {"train": [], "validation": [], "test": []}
    for group in sorted(groups.values(), key=lambda group: (len(group), group[0]), reverse=True):
        trained = len(parts["train"]) + len(group)
        fits = trained + len(parts["validation"]) <= 0.9 * len(graphs)
        parts["train" if trained <= 0.8 * len(graphs) else "validation" if fits else "test"] += (
            group
        )
    if not parts["train"]:
        raise HeedfulError("most molecules share one scaffold, or have no ring; use --split random")
    return {index: name for name, rows in parts.items() for index in rows}


def _listed(how: str, count: int) -> dict[int, str]:
    """From JSON with lists of row numbers, or a list of such folds, chosen as `FILE:3`."""
    path, _, fold = how.rpartition(":") if how.rpartition(":")[2].isdigit() else (how, "", "")
    if not Path(path).is_file():
        raise HeedfulError(f"the split is random, scaffold, given or a JSON file, not {how!r}")
    try:
        lists: Any = json.loads(read_data(path))
        if isinstance(lists, list):
            if not fold or int(fold) >= len(lists):
                raise HeedfulError(f"choose a fold, from {path}:0 to {path}:{len(lists) - 1}")
            lists = lists[int(fold)]
        lists = {**lists, **lists.get("model_selection", [{}])[0]}
        rows = [
            (row, str(part))
            for name, rows in lists.items()
            if (part := split_named(name)) in SPLITS
            for row in rows
        ]
    except (ValueError, TypeError, AttributeError, LookupError, RecursionError) as error:
        raise HeedfulError(
            f"not a JSON object of train, valid and test rows ({error})", path
        ) from error
    if not rows or not all(type(row) is int and 0 <= row < count for row, _ in rows):
        raise HeedfulError(f"its rows must be whole numbers from 0 to {count - 1:,}", path)
    if len(parts := dict(rows)) < len(set(rows)):
        raise HeedfulError("it has a row in two parts", path)
    return parts
