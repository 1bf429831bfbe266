"""Which graphs train, validate and test. No torch."""

from __future__ import annotations

import json
import random
from collections import defaultdict
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

from heedful.files.datasets import read_data
from heedful.files.errors import HeedfulError
from heedful.graph.graphs import Graph, split_named
from heedful.graph.readers.chemistry import scaffold_of

HELD_OUT_SHARE = 0.1

Rows = Sequence[Graph | HeedfulError]


def assign(graphs: Rows, how: str | None) -> None:
    """Set each graph's `split`: from a file, by scaffold, as given, or to none if `random`."""
    if how in (None, "given"):
        if how and not any(
            g.split or "split" in g.node_features for g in graphs if isinstance(g, Graph)
        ):
            raise HeedfulError("the data gives no split")
        return
    parts = (
        {}
        if how == "random"
        else _by_scaffold(graphs)
        if how == "scaffold"
        else _listed(how, len(graphs))
    )
    for index, graph in enumerate(graphs):
        if isinstance(graph, Graph):
            graph.split = parts.get(index)
            if how == "random":
                graph.node_features.pop("split", None)


def held_back(keys: Sequence[Hashable], seed: int) -> list[bool]:
    """A random tenth, with all the copies of a graph on one side."""
    distinct = list(dict.fromkeys(keys))
    chosen = set(
        random.Random(seed).sample(distinct, max(1, round(HELD_OUT_SHARE * len(distinct))))
    )
    return [key in chosen for key in keys]


def _by_scaffold(graphs: Rows) -> dict[int, str]:
    """80, 10 and 10 percent. The rarest scaffolds are tested on, as in the Open Graph Benchmark."""
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for index, graph in enumerate(graphs):
        if isinstance(graph, Graph) and graph.smiles is None:
            raise HeedfulError("a scaffold split needs molecules with their SMILES")
        groups[scaffold_of(graph.smiles or "") if isinstance(graph, Graph) else index].append(index)
    parts: dict[str, list[int]] = {"train": [], "validation": [], "test": []}
    for group in sorted(groups.values(), key=lambda group: (len(group), group[0]), reverse=True):
        trained = len(parts["train"]) + len(group)
        fits = trained + len(parts["validation"]) <= 0.9 * len(graphs)
        parts["train" if trained <= 0.8 * len(graphs) else "validation" if fits else "test"] += (
            group
        )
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
            (row, part)
            for name, rows in lists.items()
            if (part := split_named(name))
            for row in rows
        ]
    except (ValueError, TypeError, AttributeError, LookupError, RecursionError) as error:
        raise HeedfulError(
            f"not a JSON object of train, valid and test rows ({error})", path
        ) from error
    if not rows or not all(isinstance(row, int) and 0 <= row < count for row, _ in rows):
        raise HeedfulError(f"its rows must be numbers from 0 to {count - 1:,}", path)
    if len(parts := dict(rows)) < len(set(rows)):
        raise HeedfulError("it has a row in two parts", path)
    return parts
