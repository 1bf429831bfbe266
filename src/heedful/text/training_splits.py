"""Which texts train, validate and test, so that none is in two parts."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from typing import TypeVar

from heedful.files.splits import SPLITS
from heedful.text.corpus import Line
from heedful.text.plain import key_of
from heedful.training.splits import stratified

Item = TypeVar("Item")

_MOST_HELD_OUT = 500


def split_texts(
    items: Sequence[Item], line_of: Callable[[Item], Line], seed: int
) -> dict[str, list[Item]]:
    """By split. All the copies of a text go to one: the last that any of them is marked for."""
    lines = list(map(line_of, items))
    keys = [key_of(line.text) for line in lines]
    marks = [line.split or "train" for line in lines]
    homes = {k: s for s in SPLITS for k, mark in zip(keys, marks, strict=True) if mark == s}
    parts: dict[str, list[tuple[str, Item]]] = {split: [] for split in SPLITS}
    for key, mark, item in zip(keys, marks, items, strict=True):
        if homes[key] == mark:
            parts[mark].append((key, item))
    if copies := len(items) - sum(map(len, parts.values())):
        message = "warning: %d rows repeat a text that is held back, and are left out"
        logging.getLogger("heedful").warning(message, copies)
    if not parts["validation"]:
        labels = {key: line_of(item).label or "" for key, item in parts["train"]}
        chosen = stratified(labels, seed, _MOST_HELD_OUT)
        parts["validation"] = list({k: one for k, one in parts["train"] if k in chosen}.items())
        parts["train"] = [(key, one) for key, one in parts["train"] if key not in chosen]
    return {split: [item for _, item in part] for split, part in parts.items()}
