"""Syntax-tree paths as arcs between their leaves, in an SVG that lies over monospaced code."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence

from heedful.report.records import Evidence, Span
from heedful.report.safe import markup, printable

COLOURS = 5
_TAB = 4  # as in page.css


def arcs(paths: Sequence[Evidence], first_line: int, text: str, most: float) -> str:
    """One unit is a character across and a line down."""
    lines = text.split("\n")
    width, shapes = max(map(_width, lines)) + 2, []
    for number, path in enumerate(paths):
        places = [_place(end, first_line, lines) for end in path.ends or ()]
        if len(boxes := [box for box in places if box]) < 2:
            continue  # it ends beyond the excerpt
        (x1, y1), (x2, y2) = ((left + size / 2, row) for left, row, size in boxes)
        if y1 == y2:
            bend = 1.3 + min(abs(x2 - x1) / 30, 1) + number / 8
            curve = f"M{x1} {y1 + 0.92}Q{(x1 + x2) / 2} {y1 + bend:.2f} {x2} {y2 + 0.92}"
        else:
            middle = (y1 + y2 + 1) / 2
            curve = f"M{x1} {y1 + 0.92}C{x1} {middle + 0.5} {x2} {middle - 0.5} {x2} {y2 + 0.08}"
        rectangles = "".join(
            f'<rect x="{left}" y="{row + 0.08}" width="{size}" height=".84"/>'
            for left, row, size in boxes
        )
        shapes.append(
            f'<g class="p{number % COLOURS}"><title>{path.weight:.0%} {markup(path.text)}</title>'
            f'{rectangles}<path d="{curve}" stroke-width="{1 + 2.5 * path.weight / most:.1f}"/></g>'
        )
    height = len(lines) + 1
    return (
        f'<svg viewBox="0 0 {width} {height}" preserveAspectRatio="none" '
        f'style="width:{width}ch;height:{1.5 * height}em">{"".join(reversed(shapes))}</svg>'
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
