"""Scoring a completer: hide some of the expressions of a source tree, and ask for them back."""

from __future__ import annotations

import os
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath
from statistics import mean
from typing import NamedTuple

from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input
from heedful.records import Error, Metrics
from heedful.runtime.choices import Choices
from heedful.source.completing.actions import actions_of, skeleton
from heedful.source.completing.completer import Completer
from heedful.source.completing.documents import Document, Span, document_of
from heedful.source.completing.filling import fill
from heedful.source.completing.outline import Outline
from heedful.source.completing.targets import TEST_WORD, scored_targets
from heedful.source.reading.inputs import reading_with

HOLES_A_LANGUAGE = 500
_FIGURES = ("exact_1", "exact_5", "tree_1", "tree_5")


class Hole(NamedTuple):
    item: Input
    language: str
    span: Span
    answer: list[str]  # as actions

    def document(self) -> tuple[Document, Span]:
        """As a user would bring it: the expression is gone from the text."""
        return document_of(self.item).with_hole(self.span)


def outline_in(item: Input) -> Outline:
    return document_of(item).outline()


def holes_in(item: Input) -> list[Hole]:
    document = document_of(item)
    if TEST_WORD.search(os.fsencode(PurePath(item.path).name)):
        return []
    tree = document.outline()
    return [
        Hole(item, tree.language, (int(tree.starts[n]), int(tree.stops[n])), actions_of(tree, n))
        for n in scored_targets(tree, document.source)
    ]


def sample_holes(
    inputs: Iterable[Input], jobs: int | None, count: int = HOLES_A_LANGUAGE
) -> tuple[list[Hole], list[Error]]:
    """Up to `count` for each language, the same each time."""
    kept: dict[str, list[tuple[float, Hole]]] = defaultdict(list)
    rng, errors = random.Random(0), []
    with reading_with(holes_in, inputs, jobs) as files:
        for path, found in files:
            if isinstance(found, HeedfulError):
                errors.append(Error(path=path, message=found.message))
            elif found:
                lots = kept[found[0].language] + [(rng.random(), hole) for hole in found]
                kept[found[0].language] = sorted(lots, key=lambda lot: lot[0])[:count]
    return [hole for lots in kept.values() for _, hole in lots], errors


def hits(hole: Hole, candidates: Sequence[list[str]]) -> list[bool]:
    """The figures of one hole. A tree match ignores what the leaves say."""
    shape, shapes = skeleton(hole.answer), list(map(skeleton, candidates))
    return [hole.answer in candidates[:k] for k in (1, 5)] + [shape in shapes[:k] for k in (1, 5)]


def candidates_for(completer: Completer, hole: Hole) -> list[list[str]]:
    try:
        return [one.actions for one in fill(completer, *hole.document(), top=5)[0]]
    except HeedfulError:  # a refusal is a miss
        return []


def score_holes(completer: Completer, holes: Iterable[Hole]) -> Iterator[Metrics]:
    rows: dict[str, list[list[bool]]] = defaultdict(list)
    for hole in holes:
        rows[hole.language].append(hits(hole, candidates_for(completer, hole)))
    groups = [*sorted(rows.items()), ("all", [row for group in rows.values() for row in group])]
    for language, group in groups:
        shares = [round(100.0 * mean(column), 2) for column in zip(*group, strict=True)]
        figures = dict(zip(_FIGURES, shares or [None] * len(_FIGURES), strict=True))
        yield Metrics(language=language, figures={"holes": len(group), **figures})


def evaluate_completer(
    completer: Completer, inputs: Iterable[Input], choices: Choices
) -> Iterator[Metrics | Error]:
    holes, errors = sample_holes(inputs, choices.jobs)
    yield from errors
    learned = completer.grammar.languages
    unlearned = {hole.language: hole.item.path for hole in holes if hole.language not in learned}
    for language, path in unlearned.items():
        yield Error(path=path, message=f"this model has not learned {language}")
    if not (holes := [hole for hole in holes if hole.language in learned]):
        raise HeedfulError("there are no expressions to evaluate")
    yield from score_holes(completer, holes)
