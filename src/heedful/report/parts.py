"""Pieces of markup that several pages share. What they are given must be markup already."""

from __future__ import annotations

from collections.abc import Iterable


def card(content: str, style: str = "") -> str:
    return f'<article class="{style}">{content}</article>\n'


def legend(content: str) -> str:
    return f'<p class="legend">{content}</p>\n'


def table(titles: Iterable[str], rows: Iterable[Iterable[object]], style: str) -> str:
    heading = "".join(f"<th>{title}</th>" for title in titles)
    lines = (heading, *("".join(f"<td>{cell}</td>" for cell in row) for row in rows))
    body = "".join(f"<tr>{line}</tr>\n" for line in lines)
    return f'<div class="{style}"><table>{body}</table></div>'


def figure(content: str, caption: str) -> str:
    return f"<figure>{content}<figcaption>{caption}</figcaption></figure>"


def listing(numbers: Iterable[str], code: str, drawing: str = "") -> str:
    """Lines of code with their numbers in a margin, and a `drawing` laid over them."""
    margin, style = "\n".join(numbers), "drawn" if drawing else ""
    # A browser drops the line break that opens a <pre>, so the code must not supply it.
    return (
        f'<div class="code"><pre class="numbers">{margin}</pre>'
        f'<pre class="{style}">\n{code}{drawing}</pre></div>'
    )
