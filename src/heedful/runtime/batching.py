"""Batches by token budget: examples of like length go together, so that little is padding."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import TypeVar

import numpy as np

from heedful.workers.pool import available_cores

Result = TypeVar("Result")

# More would only queue for the interpreter.
MOST_AT_ONCE = 4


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


def usable_cores() -> int:
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(limit)) if limit.isdecimal() else available_cores()


def in_threads(
    run: Callable[[list[int]], list[Result]],
    batches: Sequence[list[int]],
    threads: int,
    prepare: Callable[[], None] | None = None,
) -> list[Result]:
    """The result for each index of the batches, in order. Each thread first calls `prepare`.

    A core does more for a small model by taking a batch of its own than by sharing each product,
    and it does not spin when a parser has the other cores.
    """
    with ThreadPoolExecutor(min(threads, MOST_AT_ONCE), initializer=prepare) as pool:
        by_index = dict(zip(chain(*batches), chain(*pool.map(run, batches)), strict=True))
    return [by_index[index] for index in range(len(by_index))]


def shuffled_batches(
    lengths: Sequence[float], tokens: int, seed: int, epoch: int
) -> list[list[int]]:
    """An epoch's batches. They depend on the arguments alone, so a resumed run can redo them."""
    rng = np.random.default_rng([seed, epoch])
    order = np.lexsort((rng.random(len(lengths)), np.asarray(lengths)))
    batches = pack(order.tolist(), lengths, tokens)
    return [batches[index] for index in rng.permutation(len(batches))]
