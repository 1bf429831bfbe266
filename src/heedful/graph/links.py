"""Pairs of nodes to learn from or to ask about, for a graph that lists none. No torch."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import sparse

from heedful.graph.graphs import Graph
from heedful.graph.splits import SHARE_WITHIN
from heedful.graph.structure import adjacency

HIDDEN_SHARE = 0.15
MOST_CANDIDATES = 100_000
_LINK_SAMPLES, _LINK_SAMPLE_EDGES = 20, 200_000


def hide_links(graph: Graph, rng: np.random.Generator, whole: Graph | None = None) -> Graph:
    """Some edges become pairs to predict, beside as many pairs that `whole` does not join."""
    links = np.column_stack(sparse.triu(adjacency(graph.edges, graph.nodes)).nonzero()).astype(int)
    hidden = rng.permutation(links)[: round(HIDDEN_SHARE * len(links) + 0.5)]
    hidden = rng.permuted(hidden, axis=1)
    others = np.column_stack(
        [np.tile(hidden[:, 0], 8), rng.integers(graph.nodes, size=8 * len(hidden))]
    )
    joined = np.isin(_keys(others, graph), _keys((whole or graph).edges, graph))
    others = others[~joined & (others[:, 0] != others[:, 1])][: len(hidden)]
    pairs = np.column_stack(
        [np.concatenate([hidden, others]), np.repeat([1.0, 0.0], [len(hidden), len(others)])]
    )
    return replace(without_links(graph, hidden), pairs=pairs, whole=whole or graph)


def with_pairs(graph: Graph, rng: np.random.Generator) -> Graph:
    return graph if graph.pairs is not None else hide_links(graph, rng)


def link_samples(graph: Graph, rng: np.random.Generator) -> list[Graph]:
    """The pairs that validate are never edges of a graph that trains."""
    if graph.split == "test":
        return [with_pairs(graph, rng)]
    if graph.pairs is not None:
        count = round(SHARE_WITHIN * len(graph.pairs))
        held, rest = np.split(rng.permutation(graph.pairs), [count])
        graph = without_links(graph, held[held[:, 2] == 1, :2].astype(int))
        return [replace(graph, pairs=rest), replace(graph, pairs=held, split="validation")]
    held_out = replace(hide_links(graph, rng), split="validation")
    count = max(1, min(_LINK_SAMPLES, _LINK_SAMPLE_EDGES // max(1, len(graph.edges))))
    samples = (replace(hide_links(held_out, rng, graph), split="train") for _ in range(count))
    return [held_out, *samples]


def without_links(graph: Graph, links: np.ndarray) -> Graph:  # links: [links, 2]
    kept = ~np.isin(_keys(graph.edges, graph), _keys(links, graph))
    features = {name: values[kept] for name, values in graph.edge_features.items()}
    return replace(graph, edges=graph.edges[kept], edge_features=features)


def with_candidates(graph: Graph) -> Graph:
    """The pairs that share the most neighbours without being joined."""
    links = adjacency(graph.edges, graph.nodes)
    shared = links @ links
    shared = sparse.triu(shared - shared.multiply(links), 1)
    shared.eliminate_zeros()
    order = (-shared.data).argsort(kind="stable")[:MOST_CANDIDATES]
    ends = shared.row[order], shared.col[order]
    return replace(graph, pairs=np.column_stack([*ends, np.full(len(order), np.nan)]))


def _keys(pairs: np.ndarray, graph: Graph) -> np.ndarray:
    return pairs.min(1) * graph.nodes + pairs.max(1)
