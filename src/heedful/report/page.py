"""Records as one HTML page that needs no script and no network."""

from __future__ import annotations

import base64
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib.resources import files
from itertools import groupby
from typing import Any

from heedful.naming.words import word_spans
from heedful.report import audits, drawings, graph_text, growth, heads, plots
from heedful.report.arcs import COLOURS, arcs
from heedful.report.parts import table
from heedful.report.records import (
    Bottleneck,
    Completion,
    Curve,
    Description,
    Error,
    Evidence,
    Excerpt,
    Explanation,
    Function,
    Head,
    Label,
    Match,
    Metrics,
    Prediction,
    Record,
    Text,
)
from heedful.report.safe import markup
from heedful.report.text import full_name, metric_cells, where

_SHADES = 5
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<title>heedful: {title}</title>
<style>{style}</style>
<h1>{title}</h1>
"""
_SHADING = """Shading shows <mark class="s1">how</mark> <mark class="s3">much</mark>
<mark class="s5">attention</mark> a word or call drew."""
_ARCS = "Each arc is a path through the syntax tree: the thicker, the more attention it drew."
_TITLES = {
    "function": "Function names",
    "metrics": "Scores",
    "match": "Matches",
    "description": "Descriptions",
    "completion": "Completions",
    "text": "Texts",
    "label": "Labels",
    "prediction": "Predictions",
    "bottleneck": "Bottlenecks",
    "explanation": "Explanations",
    "head": "What attention can see",
}


def page(
    records: Iterable[Record], *, findings: bool = False, kind: str = "function"
) -> Iterator[str]:
    style = files("heedful.report").joinpath("page.css").read_text()
    yield _HEAD.format(title="Misleading names" if findings else _TITLES[kind], style=style)
    path, count = None, 0
    gathered: dict[type, list[Any]] = defaultdict(list)
    for record in records:
        if isinstance(record, Error):
            yield f'<p class="error">{markup(str(record))}</p>\n'
            continue
        if isinstance(record, Bottleneck | Explanation):
            yield ("" if count else drawings.LEGENDS[kind]) + drawings.article(record)
        elif isinstance(record, Text | Label):
            yield ("" if count else heads.LEGEND) + heads.article(record, count)
        elif isinstance(record, Function | Description | Completion):
            if record.path != path:
                yield f"{'' if count else _legend(record)}<h2>{markup(record.path)}</h2>\n"
            path = record.path
            yield _article(record)
        else:
            gathered[type(record)].append(record)
        count += 1
    together: dict[type, Callable[[Any], Iterable[str]]] = {
        Metrics: _table,
        Curve: _plot,
        Match: _matches,
        Prediction: _predictions,
        Head: audits.page,
    }
    yield from ("".join(show(gathered[one])) for one, show in together.items() if one in gathered)
    if not gathered:
        what = "Functions" if kind == "function" else _TITLES[kind]
        yield f"<footer>{what} shown: {count:,}</footer>\n"


def _predictions(predictions: list[Prediction]) -> str:
    rows = (map(markup, graph_text.cells(one)) for one in predictions)
    return table([["graph", "prediction"], *rows], "list")


def _plot(curves: list[Curve]) -> str:
    picture = base64.b64encode(plots.draw(curves)).decode()
    return f'<img class="plot" alt="the curves" src="data:image/png;base64,{picture}">\n'


def _article(record: Function | Description | Completion) -> str:
    if isinstance(record, Completion):
        return growth.completion(record)
    return _function(record) if isinstance(record, Function) else _description(record)


def _legend(record: Function | Description | Completion) -> str:
    if isinstance(record, Completion):
        return growth.LEGEND
    if isinstance(record, Description):
        return f'<p class="legend">The model never saw a function\'s doc comment. {_SHADING}</p>\n'
    how = _ARCS if any(clue.ends for clue in record.evidence) else _SHADING
    return (
        f'<p class="legend">The model never saw a function\'s own name. {how} A confidence is the '
        "share of a suggestion's words that is expected to be right.</p>\n"
    )


def _description(record: Description) -> str:
    most = max((clue.weight for clue in record.evidence), default=0) or 1.0
    return (
        f"<article><div><h3>{markup(record.name)}</h3><p>line {record.line}</p>"
        f'<p class="sentence">{markup(record.text)}</p></div>'
        f"{_code(record.excerpt, None, most) if record.excerpt else ''}</article>\n"
    )


def _matches(matches: list[Match]) -> str:
    rows = [["score", "name", *["where", "shared words"] * bool(matches[0].path)]]
    for one in matches:
        score = f'<meter value="{one.score}"></meter> {one.score:.2f}'
        more = [f"{one.path}:{one.line}", " ".join(one.words or ())] if one.path else []
        rows.append([score, f"<code>{markup(full_name(one))}</code>", *map(markup, more)])
    return table(rows, "list")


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
        if not clue.ends and (clue.address is None or not function.excerpt)
    )
    paths = "".join(_path(clue, n) for n, clue in enumerate(function.evidence) if clue.ends)
    paths = f'<ul class="paths">{paths}</ul>' if paths else ""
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
        f"{_code(function.excerpt, title, most) if function.excerpt else ''}{paths}</article>\n"
    )


def _path(clue: Evidence, number: int) -> str:
    share = f'<span class="p{number % COLOURS}">■ {clue.weight:.0%}</span>'
    return f"<li>{share} <code>{markup(clue.text)}</code></li>"


def _code(excerpt: Excerpt, masked: str | None, most: float) -> str:
    drawing = ""
    if excerpt.text is None or excerpt.line is None:
        numbers = [f"{site.address:x}" for site in excerpt.attention]
        body = "\n".join(_shaded(site.text, site, most) for site in excerpt.attention)
    else:
        numbers = [str(excerpt.line + offset) for offset in range(excerpt.text.count("\n") + 1)]
        attention = {clue.text: clue for clue in excerpt.attention}
        parts = [excerpt.text]
        if masked:
            parts = re.split(rf"(?<!\w){re.escape(masked)}(?!\w)", excerpt.text)
        body = f"<u>{markup(masked or '')}</u>".join(
            _shade_words(p, attention, most) for p in parts
        )
        if paths := [clue for clue in excerpt.attention if clue.ends]:
            drawing = arcs(paths, excerpt.line, excerpt.text, most)
    margin = "\n".join(numbers)
    code = f'<pre class="drawn">\n{body}{drawing}</pre>' if drawing else f"<pre>\n{body}</pre>"
    return f'<div class="code"><pre class="numbers">{margin}</pre>{code}</div>'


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
    tables = []
    for titles, rows in groupby(map(metric_cells, metrics), key=lambda row: row[0]):
        cells = [titles, *(row[1] for row in rows)]
        tables.append(table([list(map(markup, row)) for row in cells], "figures"))
    return "".join(tables)
