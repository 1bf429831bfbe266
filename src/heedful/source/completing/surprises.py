"""The expressions of a file that a completer expects least."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input
from heedful.records import Completion, Error
from heedful.source.completing.completer import Completer
from heedful.source.completing.completions import completion
from heedful.source.completing.documents import Document, Span, document_of
from heedful.source.completing.outline import Outline
from heedful.source.completing.parsing import trying
from heedful.source.completing.steps import example_of
from heedful.source.completing.syntax import HOLE
from heedful.source.completing.targets import targets_of
from heedful.workers.pool import chunks_of

MAX_JUDGED = 5000
_EXPECTED = 3  # candidates, beside each surprise


def surprises_in(
    load: Callable[[], Completer], inputs: Iterable[Input], top: int, excerpts: bool
) -> Iterator[Completion | Error]:
    with trying(inputs) as tried:
        completer = load()
        for item in tried:
            try:
                document = document_of(item)
                found = _least_likely(completer, document, top)
            except HeedfulError as error:
                yield Error(path=item.path, message=error.message)
                continue
            for span, bits in found:
                one = completion(completer, item.path, document, span, _EXPECTED, excerpts)
                yield replace(one, bits=round(bits, 1)) if isinstance(one, Completion) else one


def _least_likely(completer: Completer, document: Document, top: int) -> list[tuple[Span, float]]:
    """No two overlap. A surprise shows in all that holds it, so the smallest comes first."""
    tree = document.outline()
    if len(nodes := targets_of(tree).compound.tolist()) > MAX_JUDGED:
        raise HeedfulError(f"has more than the limit of {MAX_JUDGED:,} expressions to judge")
    rated = zip(nodes, _bits(completer, tree, nodes), strict=True)
    chosen: list[tuple[Span, float]] = []
    for node, bits in sorted(rated, key=lambda pair: (tree.ends[pair[0]] - pair[0]) / 4 - pair[1]):
        start, stop = span = int(tree.starts[node]), int(tree.stops[node])
        is_apart = all(stop <= other[0] or other[1] <= start for other, _ in chosen)
        is_judged = bits > 0 and HOLE.encode() not in document.source[start:stop]
        if len(chosen) < top and is_apart and is_judged and document.takes_expression(span):
            chosen.append((span, bits))
    return sorted(chosen, key=lambda pair: -pair[1])


def _bits(completer: Completer, tree: Outline, nodes: Sequence[int]) -> list[float]:
    """For each expression, hidden alone: the bits of its least likely decision.

    A sum over decisions would only find the longest expressions. It is 0 if the model has not
    learned one of the productions.
    """
    completer.check_language(tree.language)
    bits = []
    for contexts in chunks_of(completer.contexts(tree, nodes), 16):
        examples = [example_of(context, completer.design.is_flat) for context in contexts]
        asked = [example for example in examples if example.questions]
        log_probs = iter(completer.log_probs(asked) if asked else ())
        bits += [
            max((-next(log_probs) for _ in one.answers), default=0) * one.is_whole
            for one in examples
        ]
    return [nats / math.log(2) for nats in bits]
