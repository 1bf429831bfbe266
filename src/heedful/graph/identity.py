"""Hashes that tell a graph's copies, however their nodes are numbered. No torch.

Stored models depend on `row_hashes`, by which they know their training rows again.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Sequence
from itertools import accumulate, pairwise
from zlib import crc32

import numpy as np

from heedful.graph.features import Schema, without_tags
from heedful.graph.graphs import CIP, Features, Graph
from heedful.graph.structure import for_json, mixed, refined
from heedful.workers.pool import chunks_of

_ROUNDS, _CHUNK = 24, 256


def is_molecule(graph: Graph, level: str) -> bool:
    """Two equal molecules are one compound, where two equal graphs may be different cases."""
    return level == "graph" and graph.smiles is not None


def copy_key(graph: Graph) -> Hashable:
    """The same for copies, and for one molecule however its atoms are ordered."""
    if graph.smiles and "x" in graph.node_features:
        atoms = graph.node_features["x"].astype(np.int64)
        codes = np.delete(atoms, 1, 1) @ 131 ** np.arange(atoms.shape[1] - 1)  # less the handedness
        return hash((*np.sort(codes), *np.sort(codes[graph.edges] @ (1, 3))))
    parts = graph.edges, *graph.node_features.values(), *graph.edge_features.values()
    return hash((graph.nodes, *(part.tobytes() for part in parts)))


def row_hashes(
    graphs: Sequence[Graph], truths: Sequence[np.ndarray], schema: Schema, level: str
) -> Iterator[np.ndarray]:
    """For each graph, a hash for each row of its truth: of the graph, a node or a pair.

    A molecule is known by its structure, and anything else by its features and labels too.
    """
    wholes = chunks_of((graph.whole or graph for graph in graphs), _CHUNK)
    coloured = (colours for chunk in wholes for colours in _colours(chunk, schema))
    for graph, truth, colours in zip(graphs, truths, coloured, strict=True):
        rows = np.full(len(truth), colours.sum())
        if level == "node":
            rows += mixed(colours)
        elif level == "link" and graph.pairs is not None and graph.whole is None:
            rows += mixed(colours)[graph.pairs[:, :2].astype(int)].sum(1)
        if not is_molecule(graph, level):
            rows += _hashes({"y": truth}, ["y"], len(truth))
        yield for_json(mixed(rows))


def _colours(graphs: Sequence[Graph], schema: Schema) -> list[np.ndarray]:
    firsts = [0, *accumulate(graph.nodes for graph in graphs)]
    edges = np.concatenate([g.edges + first for g, first in zip(graphs, firsts, strict=False)])
    of_nodes, of_edges = [], []
    for graph in graphs:
        chemical = () if graph.smiles is None else ("x", CIP, "edge_attr")
        of_nodes.append(_hashes(without_tags(graph), {*schema.nodes, *chemical}, graph.nodes))
        of_edges.append(_hashes(graph.edge_features, {*schema.edges, *chemical}, len(graph.edges)))
    colours, edge_colours = np.concatenate(of_nodes), np.concatenate(of_edges)
    for _ in range(_ROUNDS):
        colours = refined(colours, edges, edge_colours)
    return [colours[start:stop] for start, stop in pairwise(firsts)]


def _hashes(features: Features, names: Collection[str], rows: int) -> np.ndarray:  # [rows]
    """Numbers count as 32-bit floats, as a network reads them, and a zero as no feature."""
    total = np.zeros(rows, np.uint64)
    for name in features.keys() & names:
        if (values := features[name]).dtype.kind == "U":
            values = np.array([[crc32(ascii(one).encode()) for one in r] for r in values.tolist()])
        with np.errstate(over="ignore"):
            bits = values.astype(np.float32).view(np.uint32)
        places = np.arange(values.shape[1], dtype=np.uint64) + crc32(ascii(name).encode())
        total += (mixed(bits + (places << np.uint64(32))) * (abs(values) > 0)).sum(1)
    return total
