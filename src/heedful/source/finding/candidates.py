"""Pairs of functions that may be copies, from their shapes, without comparing all pairs."""

from __future__ import annotations

import numpy as np

from heedful.source.finding.shapes import SHAPE_BYTES

LEAST_SHARED = 0.4  # of two shapes' bytes
_KEY_BYTES, _STEP, _WINDOW = 8, 3, 3


def candidates(shapes: np.ndarray, sizes: np.ndarray, least_ratio: float) -> np.ndarray:
    """Pairs of rows with like shapes, where neither is much the larger. The most alike come first.

    As in an LSH forest, the rows are sorted by one run of their MinHash after another. Alike rows
    share a long prefix in some of these orders, so each is compared only with the next few.
    """
    # A pair is kept as one number, which sorts by likeness.
    found, dimensions = [], (SHAPE_BYTES, len(shapes) + 1, len(shapes) + 1)
    for start in range(0, SHAPE_BYTES, _STEP):
        run = shapes.take(range(start, start + _KEY_BYTES), axis=1, mode="wrap")
        order = np.argsort(np.ascontiguousarray(run).view(">u8")[:, 0], kind="stable")
        in_order, sized = shapes[order], sizes[order]
        for gap in range(1, _WINDOW + 1):
            unlike = (in_order[gap:] != in_order[:-gap]).sum(axis=1, dtype=np.uint8)
            ratio = sized[gap:] / sized[:-gap]
            fits = (ratio >= least_ratio) & (ratio * least_ratio <= 1)
            at = np.flatnonzero(fits & (unlike <= (1 - LEAST_SHARED) * SHAPE_BYTES))
            pair = np.sort([order[at], order[at + gap]], axis=0)
            found.append(np.ravel_multi_index((unlike[at], *pair), dimensions))
    _, *pairs = np.unravel_index(np.unique(np.concatenate(found)), dimensions)
    return np.transpose(pairs)
