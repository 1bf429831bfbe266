"""Records that share one table, or one picture, in HTML."""

from __future__ import annotations

import base64
from collections.abc import Iterator, Sequence
from itertools import groupby

from heedful.records import Curve, Match, Metrics, Prediction
from heedful.report import graph_text, plots
from heedful.report.parts import card, table
from heedful.report.safe import markup
from heedful.report.text import full_name, metric_cells


def matches(found: Sequence[Match]) -> Iterator[str]:
    columns = {
        "score": [f'<meter value="{one.score}"></meter> {one.score:.2f}' for one in found],
        "name": [f"<code>{markup(full_name(one))}</code>" for one in found],
        "where": [markup(f"{one.path}:{one.line}") if one.path else "" for one in found],
        "shared words": [markup(" ".join(one.words or ())) for one in found],
    }
    filled = {title: cells for title, cells in columns.items() if any(cells)}
    yield card(table(filled, zip(*filled.values(), strict=True), "list"))


def predictions(found: Sequence[Prediction]) -> Iterator[str]:
    """Each is followed by the input's own row, if it came from a table."""
    inputs = list(found[0].cells or ())
    rows = (
        map(markup, [*graph_text.cells(one), *((one.cells or {}).get(name, "") for name in inputs)])
        for one in found
    )
    yield card(table(map(markup, ["graph", "prediction", *inputs]), rows, "list"))


def metrics(found: Sequence[Metrics]) -> Iterator[str]:
    for titles, group in groupby(map(metric_cells, found), key=lambda row: row[0]):
        rows = (map(markup, figures) for _, figures in group)
        yield card(table(map(markup, titles), rows, "figures"))


def curves(found: Sequence[Curve]) -> Iterator[str]:
    picture = base64.b64encode(plots.draw(found)).decode()
    titles = markup("; ".join(dict.fromkeys(curve.plot for curve in found)))
    yield card(
        f'<div class="plot"><img alt="{titles}" src="data:image/png;base64,{picture}"></div>'
    )
