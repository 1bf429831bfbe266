"""Which expressions of a file are learned from, and which are scored."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from heedful.source.completing.outline import NO_TEXT, Outline
from heedful.source.completing.syntax import FUNCTIONS, is_compound, is_expression

LARGEST_LEARNED = 24  # nodes
# The paper's limits. Its size counts an end node for each node that has children.
LARGEST_SCORED, LONGEST_FUNCTION = 10, 20
TEST_WORD, _WORD = re.compile(rb"(?<![a-z])test|Test"), re.compile(rb"\w\w")
_NOT_CODE = re.compile(r"annotation|decorator|attribute_list|^type$|ERROR")


class Targets(NamedTuple):
    compound: np.ndarray
    single: np.ndarray  # of one node, and in a place where compound ones stand too


def targets_of(outline: Outline) -> Targets:
    """Leaves out what is in an annotation, and what touches a syntax error."""
    labels, kinds, ends, language = outline.labels, outline.kinds, outline.ends, outline.language
    nodes = np.arange(len(kinds))
    is_bad = np.array([bool(_NOT_CODE.search(label)) for label in labels])[kinds]
    is_bad |= outline.starts == outline.stops  # the parser made it up
    bad_before = np.append(0, is_bad.cumsum())
    is_good = (np.maximum.accumulate(ends * is_bad) <= nodes) & (
        bad_before[ends] == bad_before[:-1]
    )
    is_good &= (ends - nodes <= LARGEST_LEARNED) & (nodes > 0)

    compound = np.array([is_compound(language, label) for label in labels])[kinds]
    # The brackets of `if (x)` belong to the statement, though some grammars say otherwise.
    is_bracketed = np.array([label == "parenthesized_expression" for label in labels])[kinds]
    is_good &= ~(is_bracketed & np.array([*map(_has_brackets, labels)])[kinds[outline.parents]])
    places = kinds[outline.parents].astype(np.int64) * len(labels) + outline.edges
    single = np.array([is_expression(language, label) for label in labels])[kinds] & ~compound
    single &= np.isin(places, places[compound])
    return Targets(np.flatnonzero(compound & is_good), np.flatnonzero(single & is_good))


def _has_brackets(kind: str) -> bool:
    return kind.startswith(("if_st", "while_st", "do_st", "switch_", "synchronized_"))


def twins(outline: Outline, node: int) -> np.ndarray:
    """The other nodes of the file with the very same tree."""
    size = outline.ends[node] - node
    found = np.flatnonzero(outline.kinds == outline.kinds[node])
    found = found[(outline.ends[found] - found == size) & (found != node)]
    for column in (outline.texts, outline.kinds):
        found = found[(column[found[:, None] + np.arange(size)] == column[node:][:size]).all(1)]
    return found


def scored_targets(outline: Outline, source: bytes) -> list[int]:
    """The paper's targets, with the whole file as the context that they must not appear in."""
    chosen = []
    for node in targets_of(outline).compound.tolist():
        inside = range(node, outline.ends[node])
        size = sum(2 * is_compound(outline.language, outline.kind(one)) for one in inside)
        size += int((outline.texts[node : inside.stop] != NO_TEXT).sum())
        functions = [one for one in outline.ancestors(node) if outline.kind(one) in FUNCTIONS]
        is_callee = outline.labels[outline.edges[node]].endswith("\tfunction")
        if functions and 2 < size <= LARGEST_SCORED and not is_callee:
            code = source[outline.starts[functions[-1]] : outline.stops[functions[-1]]]
            if code.count(b"\n") < LONGEST_FUNCTION and not TEST_WORD.search(code):
                chosen += [node] * (
                    _stands_alone(outline, node, source) and not len(twins(outline, node))
                )
    return chosen


def _stands_alone(outline: Outline, node: int, source: bytes) -> bool:
    """Its text is nowhere else, and a name in its place would not join what is before it."""
    start, stop = int(outline.starts[node]), int(outline.stops[node])
    before, code = source[start - 1 : start], source[start:stop]
    at = -1
    while (at := source.find(code, at + 1)) >= 0:
        ends = source[max(0, at - 1) : at + 1], source[at + len(code) - 1 : at + len(code) + 1]
        if at != start and not any(_WORD.fullmatch(pair) for pair in ends):
            return False
    return not (before.isalnum() or before == b"?")
