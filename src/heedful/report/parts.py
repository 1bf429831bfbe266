"""Pieces of markup that several pages share."""

from __future__ import annotations

from collections.abc import Iterable


def table(rows: Iterable[Iterable[object]], style: str) -> str:
    """The first row is the heading. Cells must be markup already."""
    lines = ("".join(f"<td>{cell}</td>" for cell in row) for row in rows)
    return f'<table class="{style}">' + "".join(f"<tr>{one}</tr>\n" for one in lines) + "</table>\n"


def figure(content: str, caption: str) -> str:
    return f"<figure>{content}<figcaption>{caption}</figcaption></figure>"
