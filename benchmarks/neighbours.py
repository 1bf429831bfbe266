"""The nearest-neighbour baseline: the highest TF-IDF cosine between sets of words."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np
from scipy import sparse

from heedful.naming.words import Words


def nearest(known: Sequence[Words]) -> Callable[[Sequence[Words]], list[int]]:
    """Gives, for each set of words that it is asked, the index of the nearest known one."""
    columns = {word: index for index, word in enumerate(dict.fromkeys(chain(*known)))}

    def matrix(sets: Sequence[Words]) -> sparse.csr_array:
        rows = [[columns[word] for word in words if word in columns] for words in sets]
        cells, starts = np.fromiter(chain(*rows), int), np.cumsum([0, *map(len, rows)])
        ones = np.ones(len(cells), np.float32)
        return sparse.csr_array((ones, cells, starts), (len(sets), len(columns)))

    counts = matrix(known)
    rarity = np.log(len(known) / counts.sum(0)).astype(np.float32)
    lengths = np.sqrt(counts @ rarity**2) + 1e-9

    def ask(sets: Sequence[Words]) -> list[int]:
        parts = (matrix(sets[start : start + 100]) for start in range(0, len(sets), 100))
        scores = ((counts @ (part.toarray() * rarity**2).T) / lengths[:, None] for part in parts)
        return [row for part in scores for row in part.argmax(0).tolist()]

    return ask
