"""The decisions that a network makes. Where the grammar leaves one way on, there is none."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from heedful.nn.inputs import MAX_DECISIONS, UNKNOWN
from heedful.source.completing.actions import END, FLAT, Draft, Frame, Mode, actions_of, replay
from heedful.source.completing.scene import Scene


class Question(NamedTuple):
    """What comes next in this hole?"""

    hole: int
    draft: Draft
    number: int  # of decisions before it


class Lesson(NamedTuple):
    """A scene, with each decision that fills its holes."""

    scene: Scene
    questions: list[Question]
    answers: list[int]  # a symbol's index, or a choice of the scene
    is_whole: bool = True  # False if the grammar lacks one of its productions


class Answers(NamedTuple):
    """Log-probabilities, with a row for each question of that mode. To train, they are tensors."""

    nodes: Any  # [questions, symbols]
    texts: Any  # [questions, at least the scene's choices]


class Decoder(Protocol):
    """A network that has read some scenes."""

    def answer(self, questions: Sequence[Sequence[Question]]) -> Answers:
        """All of each scene's questions."""

    def advance(self, questions: Sequence[Question]) -> Answers:
        """The next question of each beam, in the only scene."""

    def select(self, rows: np.ndarray) -> None:
        """Go on with these beams."""


def allowed_symbols(scenes: Sequence[Scene], questions: Sequence[Sequence[Question]]) -> np.ndarray:
    """What the grammar allows, for each question that asks for a node: [those, symbols]."""
    rows = [
        scene.grammar.allowed(scene.outline.language, draft)
        for scene, asked in zip(scenes, questions, strict=True)
        for _, draft, _ in asked
        if draft.mode == Mode.NODE
    ]
    allowed = np.zeros((len(rows), len(scenes[0].grammar.symbols)), bool)
    for row, symbols in zip(allowed, rows, strict=True):
        row[symbols] = True
    return allowed


def marked(decoder: Decoder, lessons: Sequence[Lesson]) -> Answers:
    """Only the log-probability of each right answer. One that cannot be said counts as unknown."""
    nodes, texts = decoder.answer([lesson.questions for lesson in lessons])
    is_node = np.array([one.draft.mode == Mode.NODE for each in lessons for one in each.questions])
    answers = np.concatenate([lesson.answers for lesson in lessons])
    symbols, choices, rows = answers[is_node], answers[~is_node], np.arange(len(texts))
    choices[np.array(texts[rows, choices].tolist()) == -math.inf] = UNKNOWN
    return Answers(nodes[np.arange(len(nodes)), symbols], texts[rows, choices])


def first_draft(is_flat: bool) -> Draft:
    return Draft((Frame(FLAT),)) if is_flat else Draft()


def forced(scene: Scene, draft: Draft) -> str | None:
    if draft.is_done or draft.mode != Mode.NODE:
        return None
    allowed = scene.grammar.allowed(scene.outline.language, draft)
    return scene.grammar.symbols[allowed[0]] if len(allowed) == 1 else None


def lesson_of(scene: Scene, is_flat: bool) -> Lesson:
    """A hole is followed as far as the grammar allows, and for MAX_DECISIONS at most."""
    outline, grammar, lesson = scene.outline, scene.grammar, Lesson(scene, [], [])
    for index, hole in enumerate(scene.holes):
        if is_flat:
            tokens = (outline.strings[text] for text in outline.texts[hole.start : hole.stop])
            actions = [*(action for token in tokens for action in scene.say(token)), END]
        else:
            actions = actions_of(outline, hole.start, scene.say)
        first = len(lesson.questions)
        for draft, action, _ in replay(actions, first_draft(is_flat)):
            if draft.mode == Mode.NODE:
                answer = grammar.symbol_ids.get(action, 0)
                allowed = grammar.allowed(outline.language, draft)
                if answer not in allowed:
                    lesson = lesson._replace(is_whole=False)
                    break
                if len(allowed) == 1:
                    continue
            else:
                answer = scene.choice(action)
            if (number := len(lesson.questions) - first) == MAX_DECISIONS:
                break
            lesson.questions.append(Question(index, draft, number))
            lesson.answers.append(answer)
    return lesson
