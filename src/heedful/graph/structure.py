"""What a graph's edges alone say about each node. No torch."""

from __future__ import annotations

import numpy as np
from scipy import sparse

RADIUS = 2
_ODD = np.uint64(0x9E3779B97F4A7C15)


def adjacency(edges: np.ndarray, nodes: int) -> sparse.csr_array:
    """Without directions, duplicates or self-loops."""
    both = np.concatenate([edges, edges[:, ::-1]])
    both = both[both[:, 0] != both[:, 1]]
    matrix = sparse.csr_array((np.ones(len(both)), both.T), (nodes, nodes))
    matrix.data[:] = 1
    return matrix


def return_chances(edges: np.ndarray, nodes: int, steps: int) -> np.ndarray:  # [nodes, steps]
    """How likely a random walk is back at its start after 2, 3, 4... steps, on a scale near 1."""
    found = np.zeros((nodes, steps), np.float32)
    if not steps:
        return found
    links = adjacency(edges, nodes).astype(np.float32)
    scale = sparse.diags_array(np.maximum(links.sum(1), 1) ** -0.5)
    # This symmetric form has the same diagonal, which two half-length walks then give.
    walk = half = scale @ links @ scale
    for step in range(steps):
        other = half @ walk if step % 2 else half
        found[:, step], half = half.multiply(other).sum(1), other
    # Odd rings make small chances, which the root spreads out.
    return 4 * np.sqrt(found) - np.arange(1, steps + 1) % 2 * 2


def fragments(flags: np.ndarray, edges: np.ndarray, edge_flags: np.ndarray) -> np.ndarray:
    """[nodes, RADIUS + 1] hashes of what surrounds each node: for molecules, like Morgan's.

    Stored vocabularies depend on these hashes.
    """
    colours, bonds = [_hash_of_rows(flags)], _hash_of_rows(edge_flags)
    for _ in range(RADIUS):
        colours.append(refined(colours[-1], edges, bonds))
    return for_json(np.stack(colours, 1))


def refined(colours: np.ndarray, edges: np.ndarray, edge_colours: np.ndarray) -> np.ndarray:
    """One round of Weisfeiler and Leman's: each node's hash takes in its neighbours'."""
    sums = colours * _ODD
    np.add.at(sums, edges[:, 1], mixed(colours[edges[:, 0]] + edge_colours))
    return mixed(sums)


def for_json(hashes: np.ndarray) -> np.ndarray:
    return (hashes >> np.uint64(11)).astype(np.int64)  # exact in any reader


def _hash_of_rows(flags: np.ndarray) -> np.ndarray:
    codes = mixed(np.arange(flags.shape[1], dtype=np.uint64))
    return mixed(flags.astype(np.uint64) @ codes)


def mixed(x: np.ndarray) -> np.ndarray:
    for shift in (31, 29):
        x = (x + np.uint64(1)) * _ODD
        x ^= x >> np.uint64(shift)
    return x
