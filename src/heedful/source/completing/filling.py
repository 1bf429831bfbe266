"""From a hole in a document to ranked code that parses there."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from heedful.files.errors import HeedfulError
from heedful.source.completing.actions import actions_of, replay
from heedful.source.completing.completer import Completer, Grown
from heedful.source.completing.context import HoleContext
from heedful.source.completing.documents import Document, Span
from heedful.source.completing.printing import code_of
from heedful.source.completing.steps import first_draft

_LEAST_BEAMS = 10


class Filling(NamedTuple):
    code: str
    probability: float  # over all the ways in which the search came to it
    actions: list[str]  # with whole tokens, as the parser reads the code
    grown: Grown  # the likeliest way


def fill(
    completer: Completer, document: Document, hole: Span, top: int
) -> tuple[list[Filling], HoleContext]:
    completer.check_language(language := document.language.name)
    tree = document.outline(around=hole[0])
    (nodes,) = np.nonzero((tree.starts == hole[0]) & (tree.stops == hole[1]))  # outermost first
    if not len(nodes) or not document.takes_expression(hole):
        cause = ", or a syntax error is too near it" * bool(document.errors)
        raise HeedfulError(f"no expression can stand here{cause}")
    (context,) = completer.contexts(tree, nodes[-1:].tolist())

    # Where few candidates parse in place, as left of an assignment, a wider beam finds more.
    for beams in (max(_LEAST_BEAMS, 2 * top), 4 * max(_LEAST_BEAMS, top)):
        found: dict[str, Filling] = {}
        for grown in completer.search(context, beams):
            probability = math.exp(sum(filter(None, grown.log_probs)))
            if placed := document.placed(hole, code := _code(completer, grown, language)):
                actions = actions_of(placed, 0)
                code = code_of(actions, language) if completer.design.is_flat else code
                known = found.get(code) or Filling(code, 0.0, actions, grown)
                found[code] = known._replace(probability=known.probability + probability)
        if len(found) >= min(top, 3):
            break
    return sorted(found.values(), key=lambda filling: -filling.probability)[:top], context


def _code(completer: Completer, grown: Grown, language: str) -> str:
    if not completer.design.is_flat:
        return code_of(grown.actions, language)
    *_, (_, _, last) = replay(grown.actions, first_draft(is_flat=True))
    return " ".join(leaf.text for leaf in last.leaves)
