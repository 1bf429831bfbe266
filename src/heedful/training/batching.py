"""Batches by token budget: examples of like length go together, so that little is padding."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np


def pack(order: Iterable[int], lengths: Sequence[float], tokens: int) -> list[list[int]]:
    """Cut `order` into batches that, padded, hold at most `tokens`. A longer example goes alone."""
    batches: list[list[int]] = []
    longest = 0.0
    for index in order:
        longest = max(longest, lengths[index])
        if not batches or longest * (len(batches[-1]) + 1) > tokens:
            batches.append([])
            longest = lengths[index]
        batches[-1].append(index)
    return batches


def sorted_batches(lengths: Sequence[float], tokens: int) -> list[list[int]]:
    return pack(sorted(range(len(lengths)), key=lengths.__getitem__), lengths, tokens)


def shuffled_batches(
    lengths: Sequence[float], tokens: int, seed: int, epoch: int
) -> list[list[int]]:
    """An epoch's batches. They depend on the arguments alone, so a resumed run can redo them."""
    rng = np.random.default_rng([seed, epoch])
    order = np.lexsort((rng.random(len(lengths)), np.asarray(lengths)))
    batches = pack(order.tolist(), lengths, tokens)
    return [batches[index] for index in rng.permutation(len(batches))]
