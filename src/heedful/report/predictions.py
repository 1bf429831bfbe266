"""Predictions as CSV: the user's own table, in the form that it came in, with our columns added."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from heedful.files.spreadsheets import TableStyle
from heedful.records import Error, Prediction, Record
from heedful.report.safe import cell, guarded

_FIELDS = ("node", "source", "target", "value", "uncertainty", "probability", "probability_of")


def csv_bytes(
    records: Iterable[Record], for_terminal: bool = False, tabs: bool = False
) -> Iterator[bytes]:
    """An error keeps its row. A terminal gets UTF-8, and no control characters."""
    kept = [r for r in records if isinstance(r, Prediction | Error) and r.index is not None]
    style: TableStyle = getattr(kept[0].cells if kept else None, "style", TableStyle())
    if tabs and style.separator != "\t":
        style = replace(style, separator="\t", preamble=style.preamble.partition("sep=")[0])
    theirs = list(dict.fromkeys(name for record in kept for name in record.cells or ()))
    rows = list(map(_ours, kept))
    ours = list(dict.fromkeys(name for row in rows for name in row if name != "heedful_error"))
    ours = ["index"] * (not kept or not all(record.cells for record in kept)) + (
        ours or ["prediction", "uncertainty"]
    )
    ours += ["heedful_error"] * any(isinstance(record, Error) for record in kept)

    def title(name: str) -> str:
        return title(f"heedful_{name}") if name in theirs else name

    def written(value: object) -> object:
        return str(value).replace(".", style.decimal) if isinstance(value, float) else cell(value)

    own = cell if for_terminal else guarded
    text = io.StringIO()
    writer = csv.writer(text, delimiter=style.separator, lineterminator=style.newline)
    titles = (style.titles.get(name, name) for name in theirs)
    writer.writerow([*map(own, titles), *map(cell, map(title, ours))])
    for record, row in zip(kept, rows, strict=True):
        cells, row = record.cells or {}, row | {"index": record.index}
        writer.writerow(
            [*(own(cells.get(n, "")) for n in theirs), *map(written, map(row.get, ours))]
        )
    if for_terminal:
        style = TableStyle()
    yield (style.preamble + text.getvalue()).encode(style.encoding, "backslashreplace")


def _ours(record: Prediction | Error) -> dict[str, Any]:
    if isinstance(record, Error):
        return {"heedful_error": record.message}
    row: dict[str, Any] = {}
    for name in _FIELDS:
        title = "prediction" if name == "value" else name
        if isinstance(value := getattr(record, name), Mapping):
            row |= {f"{target}_{title}": one for target, one in value.items()}
        elif value is not None:
            row[title] = value
    return row
