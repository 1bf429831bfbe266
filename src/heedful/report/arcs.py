"""Syntax-tree paths as arcs between their leaves, in an SVG that lies over monospaced code."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence

from heedful.records import Evidence, Span
from heedful.report.safe import markup, printable

COLOURS = 5
_TAB, _LINE_HEIGHT = 4, 2.5  # as in page.css
_GAP = 0.25  # of a line, above and below its text, where the arcs run


def arcs(paths: Sequence[Evidence], first_line: int, text: str, most: float) -> str:
    """One unit is a character across and a line down."""
    lines = text.split("\n")
    width, shapes = max(map(_width, lines)) + 2, []
    for number, path in enumerate(paths):
        places = [_place(end, first_line, lines) for end in path.ends or ()]
        if len(boxes := [box for box in places if box]) < 2:
            continue  # it ends beyond the excerpt
        (x1, y1), (x2, y2) = ((left + size / 2, row) for left, row, size in boxes)
        leaves, arrives = y1 + 1 - _GAP, y2 + _GAP
        if y1 == y2:
            dip = y1 + 1.05 + min(abs(x2 - x1) / 60, 0.3)
            curve = f"M{x1} {leaves}C{x1} {dip:.2f} {x2} {dip:.2f} {x2} {leaves}"
        else:
            curve = f"M{x1} {leaves}C{x1} {y1 + 1.3} {x2} {y2 - 0.3} {x2} {arrives}"
        rectangles = "".join(
            f'<rect x="{left}" y="{row + _GAP}" width="{size}" height="{1 - 2 * _GAP}"/>'
            for left, row, size in boxes
        )
        thickness = 1 + 2.5 * path.weight / most
        shapes.append(
            f'<g class="p{number % COLOURS}"><title>{path.weight:.0%} {markup(path.text)}</title>'
            f'{rectangles}<path d="{curve}" stroke-width="{thickness:.1f}"/></g>'
        )
    height = len(lines) + 0.5
    size = f"width:{width}ch;height:{_LINE_HEIGHT * height}em"
    return (
        f'<svg viewBox="0 0 {width} {height}" preserveAspectRatio="none" '
        f'style="{size}">{"".join(reversed(shapes))}</svg>'
    )


def _place(end: Span, first_line: int, lines: Sequence[str]) -> tuple[int, int, int] | None:
    """The left edge, the row and the width."""
    if not 0 <= (row := end.line - first_line) < len(lines) or end.column > len(lines[row]):
        return None
    left = _width(lines[row][: end.column - 1])
    return left, row, _width(lines[row][: end.column - 1 + end.length]) - left


def _width(text: str) -> int:
    shown = printable(text, keep="\t").expandtabs(_TAB)
    if shown.isascii():
        return len(shown)
    return sum(
        1 + (unicodedata.east_asian_width(c) in "WF") - bool(unicodedata.combining(c))
        for c in shown
    )
