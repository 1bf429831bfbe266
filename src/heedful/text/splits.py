"""Which texts and passages are held back, so that none of them is trained on. No torch."""

from __future__ import annotations

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, tee
from statistics import median
from typing import TypeVar

from heedful.files.splits import SPLITS
from heedful.text.corpus import Line
from heedful.text.plain import key_of

Item = TypeVar("Item")

_LEAST_PASSAGES = 10
_PASSAGE = re.compile(r"\s*\S(?:.{0,200}$|.{0,200}?[.!?\u3002]|.{0,200})\s*|\s+", re.MULTILINE)
_SHORT = 30  # characters
_WORD = re.compile(r"[^\W\u0e00-\u0eff\u2e80-\u9fff]+|\w")  # a letter, in scripts without spaces
_REPEATED_WORDS = 13  # as GPT-3's authors found test text in their training text


def split_texts(
    items: Sequence[Item],
    lines: Sequence[Line],
    choose: Callable[[dict[str, str]], set[str]],
    as_written: bool = False,
) -> dict[str, list[Item]]:
    """By split. All the copies of a text go to one: the last that any of them is marked for.

    Each item has a line. If none is marked to validate, `choose` picks among the texts' labels.
    """
    keys = [" ".join(one.text.lower().split()) if as_written else key_of(one.text) for one in lines]
    marks = [line.split or "train" for line in lines]
    homes = {k: s for s in SPLITS for k, mark in zip(keys, marks, strict=True) if mark == s}
    parts: dict[str, list[int]] = {split: [] for split in SPLITS}
    for at, mark in enumerate(marks):
        if homes[keys[at]] == mark:
            parts[mark].append(at)
    if copies := len(items) - sum(map(len, parts.values())):
        message = "warning: %d rows repeat a text that is held back, and are left out"
        logging.getLogger("heedful").warning(message, copies)
    if not parts["validation"]:
        train = parts["train"]
        chosen = choose({keys[at]: lines[at].label or "" for at in train})
        parts["validation"] = list({keys[at]: at for at in train if keys[at] in chosen}.values())
        parts["train"] = [at for at in train if keys[at] not in chosen]
    return {split: [items[at] for at in part] for split, part in parts.items()}


def hold_back_ends(texts: Sequence[str], share: float) -> tuple[list[str], list[str]]:
    """To train on, and to hold back: the last of each text's new passages, and their copies."""
    counts = Counter(key_of(one) for text in texts for one in _PASSAGE.findall(text))
    # A speaker's name or a closing brace is no copy. It stays with the passage before it.
    often = 2 * median(counts.values())
    new = {key for key, count in counts.items() if len(key) >= _SHORT or count <= often}
    if len(new) < _LEAST_PASSAGES:
        return list(texts), []
    training, held_out, is_held, owed = [], [], dict[str, bool](), 0.0
    for text in texts:
        passages = [(key_of(one), one) for one in _PASSAGE.findall(text)]
        fresh = {key: len(one) for key, one in passages if key in new and key not in is_held}
        owed += share * sum(fresh.values())
        for key in reversed(fresh):
            is_held[key] = owed > fresh[key] / 2
            owed -= fresh[key] * is_held[key]
        kept, held, dropped = list[str](), list[str](), list[str]()
        side = kept
        for key, one in passages:
            if key in new:
                side = kept if not is_held[key] else held if fresh.pop(key, 0) else dropped
            side.append(one)
        training.append("".join(kept))
        held_out.append("".join(held))
    return training, held_out


def without_repeats(texts: Sequence[str], training: Iterable[str]) -> list[str]:
    """Less the passages that share a long run of words with the training text."""
    runs = {run for text in texts for run in _runs(text)}
    seen = {run for text in training for run in runs.intersection(_runs(text))} if runs else set()

    def unseen(text: str) -> Iterator[str]:
        starts, at = [run in seen for run in _runs(text)], 0
        for passage in _PASSAGE.findall(text):
            first, at = at, at + len(_WORD.findall(passage.lower()))
            if not any(starts[max(0, first - _REPEATED_WORDS + 1) : at]):
                yield passage

    return [left for text in texts if (left := "".join(unseen(text))).strip()]


def _runs(text: str) -> Iterator[tuple[str, ...]]:
    copies = tee((word[0] for word in _WORD.finditer(text.lower())), _REPEATED_WORDS)
    return zip(*(islice(words, at, None) for at, words in enumerate(copies)), strict=False)
