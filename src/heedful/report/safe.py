"""Users' text stays text, in terminals, pages and spreadsheets."""

from __future__ import annotations

import html
import re

# Controls, marks that reorder or break a line, and the surrogates of undecodable file names.
_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
# A number, or signs alone, is no formula.
_FORMULA = re.compile(
    r"\s*+(?:[=@]|[-+](?![-+/]*\s*$|[.,]?\d[\d.,' \u00a0\u202f]*+([eE][-+]?\d+)?%?\s*$))"
)


def printable(text: str, keep: str = "") -> str:
    """`text` with those characters written as escapes, except the ones to `keep`."""
    return _UNSAFE.sub(lambda match: match[0] if match[0] in keep else ascii(match[0])[1:-1], text)


def markup(text: str) -> str:
    return html.escape(printable(text, keep="\n\t"))


def cell(value: object) -> object:
    return guarded(printable(value)) if isinstance(value, str) else value


def guarded(text: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return "'" + text if _FORMULA.match(text) else text
