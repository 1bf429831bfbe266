"""Users' text stays text, in terminals, build logs, pages and spreadsheets."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

# Controls, marks that reorder or break a line, and the surrogates of undecodable file names.
_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
# A number, or signs alone, is no formula.
_FORMULA = re.compile(
    r"\s*+(?:[=@]|[-+](?![-+/]*\s*$|[.,]?\d[\d.,' \u00a0\u202f]*+([eE][-+]?\d+)?%?\s*$))"
)
# A CI runner obeys a line that starts "::name::", and "##[name]" or "##vso[name]" anywhere in one.
_COMMAND = re.compile(r"(?<![^\r\n])[^\S\r\n]*:(?=:[\w-]+(?: .*)?::)|#(?=#(?:vso)?\[)")
_WITH_JSON = ("json", "jsonl", "sarif", "ghidra", "ida", "radare2")
_ESCAPES = {"html": "&#{};", **dict.fromkeys(_WITH_JSON, "\\u{:04x}")}


def printable(text: str, keep: str = "") -> str:
    """`text` with those characters written as escapes, except the ones to `keep`."""
    return _UNSAFE.sub(lambda match: match[0] if match[0] in keep else ascii(match[0])[1:-1], text)


def inert(lines: str, form: str = "text") -> str:
    """Without commands to a CI runner. In JSON and HTML, the text that is read back is the same."""
    escape = _ESCAPES.get(form, "\\x{:02x}")
    return _COMMAND.sub(lambda match: match[0][:-1] + escape.format(ord(match[0][-1])), lines)


def inert_lines(pieces: Iterable[str | bytes], form: str) -> Iterator[str | bytes]:
    """A command could be spread over several pieces, so each waits for the end of its line."""
    line: list[str] = []
    for piece in pieces:
        if isinstance(piece, bytes):  # whole lines, in the encoding of the user's table
            yield inert(piece.decode("latin-1"), form).encode("latin-1")
            continue
        line.append(piece)
        if piece.endswith("\n"):
            yield inert("".join(line), form)
            line.clear()
    yield inert("".join(line), form)


def cell(value: object) -> object:
    return guarded(printable(value)) if isinstance(value, str) else value


def guarded(text: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return "'" + text if _FORMULA.match(text) else text
