"""Records as one HTML page that needs no network. The markup is in templates/."""

from __future__ import annotations

import base64
import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from heedful import records as types
from heedful.records import Curve, Error, Record
from heedful.report import (
    arcs,
    audits,
    differences,
    drawings,
    graph_text,
    groups,
    heatmaps,
    layer_norm,
    overviews,
    pairs,
    plots,
    shading,
    text,
)
from heedful.report.safe import printable

if TYPE_CHECKING:
    from jinja2 import Environment

_TEMPLATES = Path(__file__).with_name("templates")
# By the type of record: the page's title, and what its footer counts.
_WORDS = {
    "function": ("Function names", "Functions"),
    "overview": ("Overview", "Programs"),
    "pair": ("What changed", "Functions"),
    "metrics": ("Scores", "Rows"),
    "match": ("Matches", "Matches"),
    "duplicate": ("Copied functions", "Groups"),
    "description": ("Descriptions", "Functions"),
    "completion": ("Completions", "Completions"),
    "text": ("Texts", "Texts"),
    "label": ("Labels", "Texts"),
    "prediction": ("Predictions", "Predictions"),
    "bottleneck": ("Bottlenecks", "Graphs"),
    "explanation": ("Explanations", "Explanations"),
    "head": ("What attention can see", "Heads"),
}
# These pages have an index and filters, and so a script.
_INDEXED = ("function", "pair")
# These templates show one `record` as it comes, after a legend if its `number` is 0.
_ALONE: dict[type, str] = {
    types.Overview: "overview.html",
    types.Duplicate: "duplicate.html",
    types.Description: "description.html",
    types.Completion: "completion.html",
    types.Text: "attention.html",
    types.Label: "attention.html",
    types.Bottleneck: "bottleneck.html",
    types.Explanation: "explanation.html",
}
# These show all the `records` of a type, at the end.
_TOGETHER: dict[type, str] = {
    types.Metrics: "metrics.html",
    types.Curve: "curves.html",
    types.FunctionPair: "pairs.html",
    types.Match: "matches.html",
    types.Prediction: "predictions.html",
    types.Head: "audit.html",
}


def page(
    records: Iterable[Record], *, findings: bool = False, kind: str = "function"
) -> Iterator[str]:
    title, things = _WORDS[kind]
    style, script = (
        (_TEMPLATES / name).read_text(encoding="utf-8") for name in ("page.css", "page.js")
    )
    counts = Counter[str]()
    yield from (
        _environment()
        .get_template("page.html")
        .generate(
            title="Misleading names" if findings else title,
            style=style,
            script=script if kind in _INDEXED else None,
            parts=_parts(records, findings, counts),
            things=things,
            counts=counts,
        )
    )


def _parts(records: Iterable[Record], findings: bool, counts: Counter[str]) -> Iterator[str]:
    template, path = _environment().get_template, None
    gathered: dict[type, list[Record]] = defaultdict(list)
    for record in _by_file(records):
        if isinstance(record, list):
            number = counts["files"]
            yield template("functions.html").render(
                records=record, number=number, findings=findings
            )
            counts.update(files=1, shown=len(record))
            continue
        if isinstance(record, Error):
            yield template("error.html").render(record=record)
            counts["errors"] += 1
            continue
        if name := _ALONE.get(type(record)):
            before, path = path, text.file_title(record)
            yield template(name).render(
                record=record, number=counts["shown"], opens_file=path != before
            )
        else:
            gathered[type(record)].append(record)
        counts["shown"] += not isinstance(record, Curve)
    for kind, name in _TOGETHER.items():
        if kind in gathered:
            yield template(name).render(records=gathered[kind])


def _by_file(records: Iterable[Record]) -> Iterator[Record | list[Record]]:
    """The functions of one file come together, and other records as they are."""

    def file_of(record: Record) -> str | None:
        return text.file_title(record) if isinstance(record, types.Function) else None

    for file, run in groupby(records, file_of):
        if file is None:
            yield from run
        else:
            yield list(run)


@cache
def _environment() -> Environment:
    import jinja2  # slow, and the other formats do without

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=_without_controls,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters |= {
        "format": format,  # Python's, and not printf's
        "printable": printable,
        "base64": _base64,
        "sha256": lambda code: _base64(hashlib.sha256(code.encode()).digest()),
    }
    pictures = arcs, drawings, heatmaps, layer_norm, plots
    for helper in (
        *pictures,
        audits,
        differences,
        graph_text,
        groups,
        overviews,
        pairs,
        shading,
        text,
    ):
        environment.globals[helper.__name__.rpartition(".")[2]] = helper
    return environment


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _without_controls(value: object) -> object:
    """Escaping stops markup, but not the characters that hide or reorder text."""
    return value if hasattr(value, "__html__") else printable(str(value), keep="\n\t")
