"""Joins and groups, on NumPy's arrays."""

from __future__ import annotations

import numpy as np


def join(wanted: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The indexes into each of every two that are equal. `keys` are sorted."""
    starts = np.searchsorted(keys, wanted)
    counts = np.searchsorted(keys, wanted, side="right") - starts
    rows = np.repeat(np.arange(len(wanted)), counts)
    return rows, np.arange(len(rows)) + (starts + counts - np.cumsum(counts))[rows]


def ranks(groups: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each score's place in its group, from 0 for the highest."""
    order = np.lexsort((-scores, groups))
    ordered, found = groups[order], np.empty(len(order), int)
    found[order] = np.arange(len(order)) - np.searchsorted(ordered, ordered)
    return found


def sums(groups: np.ndarray, values: np.ndarray, size: int = 0) -> np.ndarray:
    return np.bincount(groups, values, size).astype(float)
