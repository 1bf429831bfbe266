"""Records as one HTML page that needs no script and no network."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from importlib.resources import files

from heedful.naming.words import word_spans
from heedful.report.records import Error, Evidence, Excerpt, Function, Metrics, Record
from heedful.report.safe import markup
from heedful.report.text import METRIC_TITLES, figure, where

_SHADES = 5
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>heedful: {title}</title>
<style>{style}</style>
<h1>{title}</h1>
"""
_LEGEND = """<p class="legend">The model never saw a function's own name. Shading shows
<mark class="s1">how</mark> <mark class="s3">much</mark> <mark class="s5">attention</mark> a word
or call drew. A confidence is the share of a suggestion's words that is expected to be right.</p>
"""


def page(records: Iterable[Record], *, findings: bool = False) -> Iterator[str]:
    style = files("heedful.report").joinpath("page.css").read_text()
    yield _HEAD.format(title="Misleading names" if findings else "Function names", style=style)
    path, count, metrics = None, 0, []
    for record in records:
        if isinstance(record, Metrics):
            metrics.append(record)
        elif isinstance(record, Error):
            yield f'<p class="error">{markup(record.path)}: {markup(record.message)}</p>\n'
        else:
            if record.path != path:
                yield f"{'' if count else _LEGEND}<h2>{markup(record.path)}</h2>\n"
            path, count = record.path, count + 1
            yield _function(record)
    yield _table(metrics) if metrics else f"<footer>Functions shown: {count:,}</footer>\n"


def _function(function: Function) -> str:
    verdict = "confident" if function.confident else "unsure"
    suggestions = "".join(
        f'<li><code>{markup(one.name)}</code><meter value="{one.confidence}"></meter>'
        f"{one.confidence:.2f}</li>"
        for one in function.suggestions
    )
    # A recognised match is listed with the full weight, but it is no share of the attention.
    most = max((c.weight for c in function.evidence if c.source != "recognised"), default=0) or 1.0
    reasons = "".join(
        f"<li><code>{_shaded(clue.text, clue, most)}</code> {markup(where(clue))}</li>"
        for clue in function.evidence
        if clue.address is None or not function.excerpt
    )
    place = (
        f"line {function.line}"
        if function.address is None
        else f"{function.size} bytes at {function.address:x}"
    )
    reason = function.suggestions[0].reason
    title = function.name or f"sub_{function.address:x}"
    return (
        f'<article class="{verdict}"><div><h3>{markup(title)}</h3>'
        f"<p>{place} · <b>{verdict}</b>{f' · {reason}' if reason else ''}</p>"
        f"<ol>{suggestions}</ol><ul>{reasons}</ul></div>"
        f"{_code(function.excerpt, title, most) if function.excerpt else ''}</article>\n"
    )


def _code(excerpt: Excerpt, name: str, most: float) -> str:
    if excerpt.text is None or excerpt.line is None:
        numbers = [f"{site.address:x}" for site in excerpt.attention]
        body = "\n".join(_shaded(site.text, site, most) for site in excerpt.attention)
    else:
        numbers = [str(excerpt.line + offset) for offset in range(excerpt.text.count("\n") + 1)]
        attention = {clue.text: clue for clue in excerpt.attention}
        parts = re.split(rf"(?<!\w){re.escape(name)}(?!\w)", excerpt.text)
        body = f"<u>{markup(name)}</u>".join(_shade_words(p, attention, most) for p in parts)
    margin = "\n".join(numbers)
    return f'<div class="code"><pre class="numbers">{margin}</pre><pre>\n{body}</pre></div>'


def _shade_words(text: str, attention: Mapping[str, Evidence], most: float) -> str:
    pieces, done = [], 0
    for start, end in word_spans(text):
        word = text[start:end].lower()
        # The model reads the "Returns" that opens a doc comment as "return".
        if clue := attention.get(word) or attention.get(word.removesuffix("s")):
            pieces += [markup(text[done:start]), _shaded(text[start:end], clue, most)]
            done = end
    return "".join(pieces) + markup(text[done:])


def _shaded(text: str, clue: Evidence, most: float) -> str:
    if not (shade := min(_SHADES, round(_SHADES * (clue.weight / most) ** 0.7))):
        return markup(text)
    return f'<mark class="s{shade}" title="{clue.weight:.0%}">{markup(text)}</mark>'


def _table(metrics: list[Metrics]) -> str:
    rows = [["language", *METRIC_TITLES.values()]]
    rows += [[m.language, *(figure(m.figures[key]) for key in METRIC_TITLES)] for m in metrics]
    cells = ("".join(f"<td>{markup(text)}</td>" for text in row) for row in rows)
    return "<table>" + "".join(f"<tr>{row}</tr>\n" for row in cells) + "</table>\n"
