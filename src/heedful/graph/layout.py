"""Where to draw a graph's nodes. No torch."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
from scipy.sparse import csgraph

from heedful.files.errors import HeedfulError
from heedful.graph.graphs import Graph
from heedful.graph.readers.chemistry import sketch
from heedful.graph.structure import adjacency
from heedful.records import Drawing

MAX_DRAWN_NODES = 500
_ROUNDS, _BOND = 150, 1.5


def drawing_of(graph: Graph) -> Drawing | None:
    if graph.nodes > MAX_DRAWN_NODES:
        return None
    links, places, symbols = adjacency(graph.edges, graph.nodes), None, None
    if graph.smiles:
        with suppress(HeedfulError):  # an OGB folder has SMILES, and needs no RDKit
            places, symbols = sketch(graph.smiles)
    if places is None or len(places) != graph.nodes:
        places, symbols = _by_stress(csgraph.shortest_path(links, unweighted=True)), None
    return Drawing(
        places=tuple(map(tuple, places.tolist())),
        edges=tuple((u, v) for u, v in np.column_stack(links.nonzero()).tolist() if u < v),
        names=tuple(map(graph.name, range(graph.nodes))),
        symbols=tuple(symbols) if symbols else None,
    )


def _by_stress(distances: np.ndarray) -> np.ndarray:  # [nodes, 2]
    """Distances on paper follow those in the graph, the short ones most (Gansner and others)."""
    distances = np.minimum(distances, distances[np.isfinite(distances)].max() + 1)
    centre = np.eye(len(distances)) - 1 / len(distances)
    values, vectors = np.linalg.eigh(-centre @ distances**2 @ centre / 2)
    places = np.random.default_rng(0).normal(0, 0.05, (len(distances), 2))
    places[:, : len(values)] += (vectors * np.sqrt(values.clip(0)))[:, ::-1][:, :2]
    weights = (distances > 0) / np.maximum(distances, 1) ** 2
    inverse = np.linalg.pinv(np.diag(weights.sum(1)) - weights, hermitian=True)
    for _ in range(_ROUNDS):
        apart = np.hypot(*(places.T[:, :, None] - places.T[:, None]))
        pull = weights * distances / np.maximum(apart, 1e-9)
        places = inverse @ (pull.sum(1)[:, None] * places - pull @ places)
    nearest = np.sort(apart)[:, min(1, len(apart) - 1)]
    return places * _BOND / np.clip(np.quantile(nearest, 0.25), 0.25, 1)
