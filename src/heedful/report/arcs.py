"""Syntax-tree paths as arcs over monospaced code. A unit is a character across and a line down."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Sequence

from heedful.records import Span
from heedful.report.safe import printable

COLOURS, _TAB = 5, 4  # as in page.css
_GAP = 0.25  # of a line, above and below its text, where the arcs run

Box = dict[str, float]  # the attributes of a <rect>


def boxes(ends: Iterable[Span], first_line: int, lines: Sequence[str]) -> list[Box]:
    """Around those of a path's two leaves that lie within the lines."""
    found = []
    for end in ends:
        if 0 <= (row := end.line - first_line) < len(lines) and end.column <= len(lines[row]):
            left = _width(lines[row][: end.column - 1])
            size = _width(lines[row][: end.column - 1 + end.length]) - left
            found.append({"x": left, "y": row + _GAP, "width": size, "height": 1 - 2 * _GAP})
    return found


def curve(start: Box, end: Box) -> str:
    (x1, y1), (x2, y2) = ((box["x"] + box["width"] / 2, box["y"] - _GAP) for box in (start, end))
    leaves, arrives = y1 + 1 - _GAP, y2 + _GAP
    if y1 == y2:
        dip = y1 + 1.05 + min(abs(x2 - x1) / 60, 0.3)
        return f"M{x1} {leaves}C{x1} {dip:.2f} {x2} {dip:.2f} {x2} {leaves}"
    return f"M{x1} {leaves}C{x1} {y1 + 1.3} {x2} {y2 - 0.3} {x2} {arrives}"


def width(lines: Iterable[str]) -> int:
    return max(map(_width, lines))


def _width(text: str) -> int:
    shown = printable(text, keep="\t").expandtabs(_TAB)
    if shown.isascii():
        return len(shown)
    return sum(
        1 + (unicodedata.east_asian_width(c) in "WF") - bool(unicodedata.combining(c))
        for c in shown
    )
