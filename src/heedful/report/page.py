"""Records as one HTML page that needs no script and no network."""

from __future__ import annotations

import base64
import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from importlib.resources import files
from typing import Any

from heedful.records import (
    Bottleneck,
    Completion,
    Curve,
    Description,
    Error,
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
from heedful.report import audits, drawings, functions, growth, heads, lists
from heedful.report.safe import markup

# Only our own style sheet applies. Style attributes carry sizes, and pictures as data.
_OPENING = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:;
  style-src 'sha256-{digest}'; style-src-attr 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<title>heedful: {title}</title>
<style>{style}</style>
<h1>{title}</h1>
"""
# By the type of record: the page's title, and what its footer counts.
_WORDS = {
    "function": ("Function names", "Functions"),
    "metrics": ("Scores", "Rows"),
    "match": ("Matches", "Matches"),
    "description": ("Descriptions", "Functions"),
    "completion": ("Completions", "Completions"),
    "text": ("Texts", "Texts"),
    "label": ("Labels", "Texts"),
    "prediction": ("Predictions", "Predictions"),
    "bottleneck": ("Bottlenecks", "Graphs"),
    "explanation": ("Explanations", "Explanations"),
    "head": ("What attention can see", "Heads"),
}
# These are shown at the end, when all of a type have come.
_TOGETHER: dict[type, Callable[[Any], Iterable[str]]] = {
    Metrics: lists.metrics,
    Curve: lists.curves,
    Match: lists.matches,
    Prediction: lists.predictions,
    Head: audits.page,
}


def page(
    records: Iterable[Record], *, findings: bool = False, kind: str = "function"
) -> Iterator[str]:
    title, things = _WORDS[kind]
    yield _opening("Misleading names" if findings else title)
    path, count, errors = None, 0, 0
    gathered: dict[type, list[Any]] = defaultdict(list)
    for record in records:
        if isinstance(record, Error):
            yield f'<p class="error">{markup(str(record))}</p>\n'
            errors += 1
            continue
        if isinstance(record, Bottleneck | Explanation):
            yield ("" if count else drawings.LEGENDS[kind]) + drawings.article(record)
        elif isinstance(record, Text | Label):
            yield ("" if count else heads.LEGEND) + heads.article(record, count)
        elif isinstance(record, Function | Description | Completion):
            if record.path != path:
                yield f"{'' if count else _legend(record)}<h2>{markup(record.path)}</h2>\n"
            path = record.path
            yield _article(record, findings)
        else:
            gathered[type(record)].append(record)
        count += not isinstance(record, Curve)
    yield from ("".join(show(gathered[one])) for one, show in _TOGETHER.items() if one in gathered)
    trouble = f" · Errors: {errors:,}" if errors else ""
    yield f"<footer>{things} shown: {count:,}{trouble}</footer>\n"


def _opening(title: str) -> str:
    style = files("heedful.report").joinpath("page.css").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    return _OPENING.format(title=title, style=style, digest=digest)


def _legend(record: Function | Description | Completion) -> str:
    return growth.LEGEND if isinstance(record, Completion) else functions.legend_for(record)


def _article(record: Function | Description | Completion, is_finding: bool) -> str:
    if isinstance(record, Completion):
        return growth.completion(record)
    if isinstance(record, Description):
        return functions.described(record)
    return functions.named(record, is_finding)
