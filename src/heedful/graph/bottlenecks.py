"""Where a graph squeezes information, from its edges alone. No torch."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.sparse import csgraph

from heedful.files.errors import HeedfulError
from heedful.graph.graphs import Graph
from heedful.graph.structure import adjacency
from heedful.nn.search import top_k

MAX_NODES = 5000  # of one connected part, whose Laplacian is inverted
_CURRENTS_AT_ONCE = 4_000_000


class Measures(NamedTuple):
    edges: np.ndarray  # [edges, 2], each once
    resistance: np.ndarray  # [edges]: 1 for a bridge, and less where there are other ways round
    crossing: np.ndarray  # [edges]: its share of a current between two nodes, over all pairs
    far: list[tuple[float, int, int, int]]  # resistance, distance and two nodes; greatest first


def measure(graph: Graph, pairs: int) -> Measures:
    links = adjacency(graph.edges, graph.nodes)
    _, parts = csgraph.connected_components(links)
    if (largest := np.bincount(parts).max()) > MAX_NODES:
        raise HeedfulError(
            f"it joins {largest:,} nodes, and resistance is computed for {MAX_NODES:,}"
        )
    found = [Measures(np.zeros((0, 2), int), np.zeros(0), np.zeros(0), [])]
    order = parts.argsort(kind="stable")
    for nodes in np.split(order, np.flatnonzero(np.diff(parts[order])) + 1):
        if len(nodes) > 1:
            found.append(_measure_part(links[nodes][:, nodes].toarray(), nodes, graph.nodes, pairs))
    edges, resistance, crossing, far = zip(*found, strict=True)
    worst = sorted((pair for some in far for pair in some), key=lambda pair: -round(pair[0], 9))
    edges_of, resistances, crossings = map(np.concatenate, (edges, resistance, crossing))
    return Measures(edges_of, resistances, crossings, worst[:pairs])


def _measure_part(links: np.ndarray, nodes: np.ndarray, total: int, pairs: int) -> Measures:
    size = len(links)
    # Adding a constant makes the Laplacian invertible, and cancels in every difference.
    inverse = np.linalg.inv(np.diag(links.sum(1)) - links + 1 / size)
    resistance = inverse.diagonal()[:, None] + inverse.diagonal() - 2 * inverse
    sources, targets = np.triu(links).nonzero()
    # The current from s to t is a difference of two potentials, so sorted they sum over all pairs.
    signs, crossing = 2 * np.arange(size) - size + 1, []
    for start in range(0, len(sources), step := max(1, _CURRENTS_AT_ONCE // size)):
        some = slice(start, start + step)
        crossing.append(np.sort(inverse[sources[some]] - inverse[targets[some]]) @ signs)
    upper = np.triu(resistance, 1).round(9).ravel()
    best = top_k(upper[None], pairs)[1][0]
    ends = [divmod(int(at), size) for at in np.sort(best) if upper[at] > 0]
    distances = csgraph.shortest_path(links, unweighted=True, indices=[one for one, _ in ends])
    far = [
        (float(resistance[one, other]), int(row[other]), int(nodes[one]), int(nodes[other]))
        for (one, other), row in zip(ends, distances, strict=True)
    ]
    shares = np.concatenate(crossing) / (total * (total - 1) / 2)
    return Measures(
        nodes[np.column_stack([sources, targets])], resistance[sources, targets], shares, far
    )


def curvatures(graph: Graph, edges: np.ndarray) -> list[float]:
    """Balanced Forman curvature (Topping and others, 2022). The most negative are bottlenecks."""
    links = adjacency(graph.edges, graph.nodes)
    around = [set(row.tolist()) for row in np.split(links.indices, links.indptr[1:-1])]

    def curvature(one: int, other: int) -> float:
        low, high = sorted((len(around[one]), len(around[other])))
        if low == 1:
            return 0.0
        triangles = len(around[one] & around[other])
        left, right = around[one] - around[other] - {other}, around[other] - around[one] - {one}
        squares = [
            len(around[node] & far) for near, far in ((left, right), (right, left)) for node in near
        ]
        cycles = sum(map(bool, squares)) / max([1, *squares]) / high
        return 2 / low + 2 / high - 2 + 2 * triangles / high + triangles / low + cycles

    return [curvature(one, other) for one, other in edges.tolist()]
