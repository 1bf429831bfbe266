"""The decisions that a network makes. Where the grammar leaves one way on, there is none."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from heedful.nn.inputs import MAX_DECISIONS, UNKNOWN
from heedful.source.completing.actions import END, FLAT, Draft, Frame, Mode, actions_of, replay
from heedful.source.completing.context import HoleContext


class Question(NamedTuple):
    """What comes next in this hole?"""

    hole: int
    draft: Draft
    number: int  # of decisions before it


class HoleExample(NamedTuple):
    """A context, with each decision that fills its holes."""

    context: HoleContext
    questions: list[Question]
    answers: list[int]  # a symbol's index, or a choice of the context
    is_whole: bool = True  # False if the grammar lacks one of its productions


class Answers(NamedTuple):
    """Log-probabilities, with a row for each question of that mode. To train, they are tensors."""

    nodes: Any  # [questions, symbols]
    texts: Any  # [questions, at least the context's choices]


class HoleDecoder(Protocol):
    """A network that has read some contexts."""

    def answer(self, questions: Sequence[Sequence[Question]]) -> Answers:
        """All of each context's questions."""

    def advance(self, questions: Sequence[Question]) -> Answers:
        """The next question of each beam, in the only context."""

    def select(self, rows: np.ndarray) -> None:
        """Go on with these beams."""


def allowed_symbols(
    contexts: Sequence[HoleContext], questions: Sequence[Sequence[Question]]
) -> np.ndarray:
    """What the grammar allows, for each question that asks for a node: [those, symbols]."""
    rows = [
        context.grammar.allowed(context.outline.language, draft)
        for context, asked in zip(contexts, questions, strict=True)
        for _, draft, _ in asked
        if draft.mode == Mode.NODE
    ]
    allowed = np.zeros((len(rows), len(contexts[0].grammar.symbols)), bool)
    for row, symbols in zip(allowed, rows, strict=True):
        row[symbols] = True
    return allowed


def marked(decoder: HoleDecoder, examples: Sequence[HoleExample]) -> Answers:
    """Only the log-probability of each right answer. One that cannot be said counts as unknown."""
    nodes, texts = decoder.answer([example.questions for example in examples])
    is_node = np.array([one.draft.mode == Mode.NODE for each in examples for one in each.questions])
    answers = np.concatenate([example.answers for example in examples])
    symbols, choices, rows = answers[is_node], answers[~is_node], np.arange(len(texts))
    choices[np.array(texts[rows, choices].tolist()) == -math.inf] = UNKNOWN
    return Answers(nodes[np.arange(len(nodes)), symbols], texts[rows, choices])


def first_draft(is_flat: bool) -> Draft:
    return Draft((Frame(FLAT),)) if is_flat else Draft()


def forced(context: HoleContext, draft: Draft) -> str | None:
    if draft.is_done or draft.mode != Mode.NODE:
        return None
    allowed = context.grammar.allowed(context.outline.language, draft)
    return context.grammar.symbols[allowed[0]] if len(allowed) == 1 else None


def example_of(context: HoleContext, is_flat: bool) -> HoleExample:
    """A hole is followed as far as the grammar allows, and for MAX_DECISIONS at most."""
    outline, grammar, example = context.outline, context.grammar, HoleExample(context, [], [])
    for index, hole in enumerate(context.holes):
        if is_flat:
            tokens = (outline.strings[text] for text in outline.texts[hole.start : hole.stop])
            actions = [*(action for token in tokens for action in context.say(token)), END]
        else:
            actions = actions_of(outline, hole.start, context.say)
        first = len(example.questions)
        for draft, action, _ in replay(actions, first_draft(is_flat)):
            if draft.mode == Mode.NODE:
                answer = grammar.symbol_ids.get(action, 0)
                allowed = grammar.allowed(outline.language, draft)
                if answer not in allowed:
                    example = example._replace(is_whole=False)
                    break
                if len(allowed) == 1:
                    continue
            else:
                answer = context.choice(action)
            if (number := len(example.questions) - first) == MAX_DECISIONS:
                break
            example.questions.append(Question(index, draft, number))
            example.answers.append(answer)
    return example
