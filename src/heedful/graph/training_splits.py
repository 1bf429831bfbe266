"""What a graph model validates on, where the data does not say."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from typing import cast

import numpy as np

from heedful.graph import splits
from heedful.graph.graphs import Graph
from heedful.graph.links import hide_links, without_links
from heedful.graph.rows import GraphRow
from heedful.training.job import Job
from heedful.training.splits import LEAST, sampled

_SHARE_WITHIN = 0.2  # of one graph's nodes or pairs
_LINK_SAMPLES, _LINK_SAMPLE_EDGES = 20, 200_000


def with_validation(job: Job, rows: list[GraphRow], level: str) -> list[GraphRow]:
    """Holds back graphs; or, where there are too few, some of their nodes or links."""
    graphs, rng = graphs_of(rows), np.random.default_rng(job.seed)
    marks = [m for m in map(splits.of_nodes, graphs) if m is not None and level == "node"]
    is_given = any(g.split == "validation" for g in graphs) or any("validation" in m for m in marks)
    are_few = not is_given and len(for_training(graphs)) < LEAST
    if level == "link":
        rows = [
            row._replace(graph=one)
            for row, graph in zip(rows, graphs, strict=True)
            for one in (_link_samples(graph, rng) if are_few else [_with_pairs(graph, rng)])
        ]
    if is_given or (level == "link" and are_few):
        return rows
    if level == "node" and (marks or are_few):
        _hold_back_nodes(for_training(graphs), rng)
    else:
        _hold_back_graphs(job, for_training(graphs_of(rows)))
    return rows


def graphs_of(rows: list[GraphRow]) -> list[Graph]:
    return cast("list[Graph]", [row.graph for row in rows])


def for_training(graphs: list[Graph]) -> list[Graph]:
    return [graph for graph in graphs if graph.split in (None, "train")]


def _hold_back_graphs(job: Job, graphs: list[Graph]) -> None:
    """A random tenth, with all the copies of a graph on one side."""
    keys = list(map(_key, graphs))
    if len(distinct := list(dict.fromkeys(keys))) < LEAST:
        raise job.too_little(f"{LEAST} different graphs", len(distinct))
    chosen = sampled(distinct, job.seed)
    for graph, key in zip(graphs, keys, strict=True):
        graph.split = "validation" if key in chosen else "train"


def _hold_back_nodes(graphs: list[Graph], rng: np.random.Generator) -> None:
    for graph in graphs:
        marks = splits.of_nodes(graph)
        marks = np.full(graph.nodes, "train", "U10") if marks is None else marks
        trained = rng.permutation(np.flatnonzero(marks == "train"))
        marks[trained[: round(_SHARE_WITHIN * len(trained) + 0.5)]] = "validation"
        graph.node_features["split"] = marks[:, None]


def _with_pairs(graph: Graph, rng: np.random.Generator) -> Graph:
    return graph if graph.pairs is not None else hide_links(graph, rng)


def _link_samples(graph: Graph, rng: np.random.Generator) -> list[Graph]:
    """The pairs that validate are never edges of a graph that trains."""
    if graph.split == "test":
        return [_with_pairs(graph, rng)]
    if graph.pairs is not None:
        held, rest = np.split(
            rng.permutation(graph.pairs), [round(_SHARE_WITHIN * len(graph.pairs))]
        )
        graph = without_links(graph, held[held[:, 2] == 1, :2].astype(int))
        return [replace(graph, pairs=rest), replace(graph, pairs=held, split="validation")]
    held_out = replace(hide_links(graph, rng), split="validation")
    count = max(1, min(_LINK_SAMPLES, _LINK_SAMPLE_EDGES // max(1, len(graph.edges))))
    samples = (replace(hide_links(held_out, rng, graph), split="train") for _ in range(count))
    return [held_out, *samples]


def _key(graph: Graph) -> Hashable:
    """The same for copies, and for one molecule however its atoms are ordered."""
    if graph.smiles and "x" in graph.node_features:
        atoms = graph.node_features["x"].astype(np.int64)
        codes = np.delete(atoms, 1, 1) @ 131 ** np.arange(atoms.shape[1] - 1)  # less the handedness
        return hash((*np.sort(codes), *np.sort(codes[graph.edges] @ (1, 3))))
    parts = graph.edges, *graph.node_features.values(), *graph.edge_features.values()
    return hash((graph.nodes, *(part.tobytes() for part in parts)))
