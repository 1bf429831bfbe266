"""Users' text stays text, in terminals, pages and spreadsheets."""

from __future__ import annotations

import html
import re
from collections import UserString

# Controls, marks that reorder or break a line, and the surrogates of undecodable file names.
_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
_NEGATIVE = re.compile(r"-[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?")


def printable(text: str, keep: str = "") -> str:
    """`text` with those characters written as escapes, except the ones to `keep`."""
    return _UNSAFE.sub(lambda match: match[0] if match[0] in keep else ascii(match[0])[1:-1], text)


def markup(text: str) -> str:
    return html.escape(printable(text, keep="\n\t"))


def cell(value: object) -> object:
    """A spreadsheet would run a cell that begins like a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def kept_cell(text: str) -> object:
    """A cell of the user's own table, where a negative number must stay a number."""
    return UserString(text) if _NEGATIVE.fullmatch(text) else text
