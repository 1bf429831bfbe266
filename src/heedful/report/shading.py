"""Which parts of an excerpt a page marks, and how strongly."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator

from heedful.records import Evidence, Excerpt

_SHADES = 5  # as in page.css
_HOLE = "__HOLE__"


def shade(share: float) -> int:
    return min(_SHADES, round(_SHADES * math.pow(share, 0.7)))


def heaviest(evidence: Iterable[Evidence]) -> float:
    # A recognised match is listed with the full weight, but it is no share of the attention.
    return max((one.weight for one in evidence if one.source != "recognised"), default=0) or 1.0


def runs(excerpt: Excerpt, masked: str | None) -> Iterator[tuple[str, float | None]]:
    """Its text in pieces, each with its attention. The name that was `masked` has None."""
    text, done = excerpt.text or "", 0
    weights = {piece.text: piece.weight for piece in excerpt.attention}
    names = re.finditer(rf"(?<!\w){re.escape(masked)}(?!\w)", text) if masked else ()
    marks: list[tuple[int, int, float | None]] = [(*name.span(), None) for name in names]
    for start, end in excerpt.words:
        word = text[start:end].lower()
        # The model reads the "Returns" that opens a doc comment as "return".
        if weight := weights.get(word, weights.get(word.removesuffix("s"))):
            marks.append((start, end, weight))
    for start, end, weight in sorted(marks, key=lambda mark: mark[0]):
        if start >= done:  # or else it is a word of the name
            yield from ((text[done:start], 0), (text[start:end], weight))
            done = end
    yield text[done:], 0


def around_hole(excerpt: Excerpt, line: int, column: int) -> tuple[str, str, str]:
    text = excerpt.text or ""
    above = text.split("\n")[: line_numbers(excerpt).index(line)]
    start = sum(len(one) + 1 for one in above) + column - 1
    return text[:start], _HOLE, text[start + len(_HOLE) :]


def line_numbers(excerpt: Excerpt) -> range:
    first = excerpt.line or 1
    return range(first, first + (excerpt.text or "").count("\n") + 1)
