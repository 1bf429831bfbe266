"""Holding data back to validate on. A domain says what must stay together, and this chooses.

A run resumes only with the data that it began with, so what each function picks for a seed is
fixed. That is why the two plain draws, `shuffled` and `sampled`, are not one.
"""

from __future__ import annotations

import random
from collections.abc import Hashable, Mapping, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

HELD_OUT_SHARE = 0.1
LEAST = 10  # different items, so that the share is at least one


def whole_files(
    files: Sequence[list[Item]], seed: int, most: int = 3000
) -> tuple[list[list[Item]], list[Item]]:
    """The files to train on, and the items held back.

    Files stay whole if possible, since a function's features tell of its neighbours.
    """
    wanted = min(most, _share_of(sum(map(len, files))))
    training: list[list[Item]] = []
    held_out: list[Item] = []
    for file in random.Random(seed).sample(files, len(files)):
        if len(held_out) < wanted and len(held_out) + len(file) <= 2 * wanted:
            held_out += file
        else:
            training.append(file)
    if 2 * len(held_out) < wanted:  # the files are too large to spare one
        training.sort(key=len)
        training[-1], held_out = training[-1][:-wanted], held_out + training[-1][-wanted:]
    return training, held_out


def shuffled(items: Sequence[Item], seed: int, most: int) -> tuple[list[Item], list[Item]]:
    """The items to train on, and at least one that is held back."""
    order, count = list(items), min(most, max(1, _share_of(len(items))))
    random.Random(seed).shuffle(order)
    return order[count:], order[:count]


def sampled(keys: Sequence[Key], seed: int) -> set[Key]:
    """The keys held back. Copies of an item have one key, and so stay on one side."""
    return set(random.Random(seed).sample(keys, _share_of(len(keys))))


def stratified(classes: Mapping[Key, str], seed: int, most: int) -> set[Key]:
    """The keys held back, taken evenly through the classes so that each gives its share."""
    count = min(most, _share_of(len(classes)))
    order = sorted(random.Random(seed).sample(list(classes), len(classes)), key=classes.__getitem__)
    return {order[(2 * n + 1) * len(order) // (2 * count)] for n in range(count)}


def _share_of(count: int) -> int:
    return round(HELD_OUT_SHARE * count)
