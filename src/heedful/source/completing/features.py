"""Contexts and questions as arrays, for the tree Transformer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from heedful.nn.inputs import (
    COUNTS,
    DISTANCES,
    HEIGHTS,
    LABELS_A_NODE,
    LINKS,
    MASKED,
    PAD,
    UNKNOWN,
    WORDS_A_TOKEN,
)
from heedful.source.completing.actions import Draft, Mode
from heedful.source.completing.context import HoleContext
from heedful.source.completing.outline import NO_TEXT
from heedful.source.completing.steps import Answers, Question, allowed_symbols

_PARTS = 1 + WORDS_A_TOKEN


class TreeDecoder:
    """Sources are laid out as near leaves, far tokens and words, each padded to the longest.

    `run` calls a method of the network. To train, it gives tensors, and so then do the answers.
    """

    def __init__(self, run: Callable[..., Sequence[Any]], contexts: Sequence[HoleContext]) -> None:
        self.run, self.contexts = run, contexts
        parts = [(len(s.near), len(s.far), len(s.words)) for s in contexts]
        # ONNX Runtime cannot reshape what is empty.
        self.sizes = near, far, words = np.max([*parts, (1, 1, 1)], 0).tolist()
        self.columns = [
            np.concatenate([np.arange(a), near + np.arange(b), near + far + np.arange(c)])
            for a, b, c in parts
        ]
        tokens = self._laid_out([context.tokens[:, :_PARTS] for context in contexts])
        counts = self._laid_out([_scale(s.counts, COUNTS)[:, None] for s in contexts])
        labels = self._laid_out([_labels(context) for context in contexts])[:, : near + far]
        choices = self._laid_out([context.choices for context in contexts])
        paths, orders = map(padded, zip(*map(_relations, contexts), strict=True))
        holders = padded([_holders(context, words) for context in contexts])
        encoded = run("encode", tokens, counts, labels, paths, orders, holders)
        self.memory = [*encoded, labels[:, :near, 0] != PAD, orders, choices]
        self.past = encoded[1][..., :0, :]

    def answer(self, questions: Sequence[Sequence[Question]]) -> Answers:
        """Each context's questions, in one sequence."""
        return self._ask(questions, beams=1)

    def advance(self, questions: Sequence[Question]) -> Answers:
        """The next question of each beam, in the only context."""
        return self._ask([questions], beams=len(questions))

    def select(self, rows: np.ndarray) -> None:
        self.past = self.past[rows]

    def _ask(self, questions: Sequence[Sequence[Question]], beams: int) -> Answers:
        pairs = list(zip(self.contexts, questions, strict=True))
        table = padded(
            [np.array([_row(context, one) for one in asked]) for context, asked in pairs]
        )
        modes, (near, far, _) = table[..., 0] - 1, self.sizes
        is_word = np.arange(sum(self.sizes)) >= near + far
        nodes, texts, self.past = self.run(
            "step",
            *self.memory,
            self.past,
            table[..., 1:].reshape(len(table), beams, -1, table.shape[-1] - 1),
            self._links(questions, table.shape[1]),
            is_word == (modes == Mode.WORD)[..., None],
            np.flatnonzero(modes == Mode.NODE),
            allowed_symbols(self.contexts, questions),
            np.flatnonzero(modes > Mode.NODE),
        )
        return Answers(nodes, texts)

    def _laid_out(self, arrays: Sequence[np.ndarray]) -> np.ndarray:
        table = np.zeros((len(arrays), sum(self.sizes), *arrays[0].shape[1:]), np.int64)
        for row, (array, columns) in enumerate(zip(arrays, self.columns, strict=True)):
            table[row, columns[: len(array)]] = array
        return table

    def _links(self, questions: Sequence[Sequence[Question]], most: int) -> np.ndarray:
        links = np.zeros((len(questions), most, sum(self.sizes), LINKS), np.float32)
        for row, (context, asked) in enumerate(zip(self.contexts, questions, strict=True)):
            for column, (hole, draft, _) in enumerate(asked):
                if draft.mode != Mode.NODE:
                    links[row, column, self.columns[row]] = context.links(hole, draft)
                elif draft.leaves:  # only which leaves are the last one said
                    last = draft.leaves[-1].text
                    is_last = [text == last for text in context.sources[: len(context.near)]]
                    links[row, column, : len(is_last), 0] = is_last
        return links


def padded(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """One array of whole numbers, with zeros after each along every axis."""
    table = np.zeros((len(arrays), *np.max([array.shape for array in arrays], 0)), np.int64)
    for row, array in zip(table, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    return table


def _scale(numbers: np.ndarray, steps: int) -> np.ndarray:
    """0, 1, 2 to 3, 4 to 7, and so on."""
    return np.minimum(np.frexp(numbers)[1], steps - 1)


def _labels(context: HoleContext) -> np.ndarray:  # [near + far, LABELS_A_NODE]
    """The kind and the edge of each leaf and of its nearest ancestors. A hole has no kind."""
    outline, nodes, columns = context.outline, context.nodes, []
    ids = np.array([context.grammar.label_ids.get(label, UNKNOWN) for label in outline.labels])
    for _ in range(LABELS_A_NODE // 2):
        columns += [ids[part[nodes]] * (nodes >= 0) for part in (outline.kinds, outline.edges)]
        nodes = np.where(nodes >= 0, outline.parents[nodes], nodes)
    columns[0][context.texts[context.nodes] == NO_TEXT] = MASKED
    return np.stack(columns, 1)


def _relations(context: HoleContext) -> tuple[np.ndarray, np.ndarray]:  # twice [near, near]
    """Of two leaves: the path's edges up and down; and their distance, and if they are equal."""
    near, depths = context.near, context.outline.depths
    # The common ancestor of two leaves is just above the highest node from one to the other.
    turns = np.minimum.reduceat(depths[: near[-1] + 1], near[:-1] + 1) - 1
    offsets = np.arange(len(near)) - np.arange(len(near))[:, None]
    common = np.minimum.accumulate(np.where(offsets > 0, np.append(0, turns), 1 << 30), 1)
    common = np.minimum(np.minimum(common, common.T), depths[near])
    ups = np.minimum(depths[near][:, None] - common, HEIGHTS - 1).astype(np.int64)
    texts, is_later = context.texts[near], offsets > 0
    distances = np.where(abs(offsets) < 4, abs(offsets), 1 + _scale(abs(offsets), DISTANCES - 1))
    is_equal = (texts == texts[:, None]) & (texts != NO_TEXT)
    return (ups * HEIGHTS + ups.T) * 2 + is_later, (distances * 2 + is_equal) * 2 + is_later


def _holders(context: HoleContext, words: int) -> np.ndarray:  # [words, near]
    rows = {word: row for row, word in enumerate(context.words)}
    holds = np.zeros((words, len(context.near)), np.int64)
    for column, own in enumerate(context.near_words):
        for word in own:
            if word in rows:
                holds[rows[word], column] = 1
    return holds


def _row(context: HoleContext, question: Question) -> list[int]:
    """The mode (0 is padding), the hole's place, the number, the labels and the last text."""
    hole, draft, number = question
    last = draft.spelled[-1] if draft.spelled else draft.leaves[-1].text if draft.leaves else ""
    labels = [context.grammar.label_ids.get(label, UNKNOWN) for label in _state(draft)]
    place = context.hole_places[hole]
    return [draft.mode + 1, place, 1 + number, *labels, *context.grammar.token(last)[:_PARTS]]


def _state(draft: Draft) -> tuple[str, ...]:
    *_, grandparent, parent, top = (draft.frames[0],) * 2 + draft.frames
    style = draft.spelled[0] if draft.spelled else "<pad>"
    own = top.kind, top.edge, top.last_kind, top.last_edge
    return *own, parent.kind, parent.edge, grandparent.kind, style
