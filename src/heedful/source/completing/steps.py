"""The decisions that a network makes. Where the grammar leaves one way on, there is none."""

from __future__ import annotations

from typing import NamedTuple

from torch import Tensor

from heedful.source.completing.actions import END, FLAT, Draft, Frame, Mode, actions_of, replay
from heedful.source.completing.scene import Scene

MAX_DECISIONS = 48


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
    """A row for each question of that mode, in order."""

    nodes: Tensor  # [questions, symbols]: logits, before the grammar is applied
    texts: Tensor  # [questions, choices]: log-probabilities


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
