"""Records as JSON lines and as CSV."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Iterable, Iterator
from typing import Any

from heedful.report.records import Completion, Error, Function, Label, Record, Text
from heedful.report.safe import cell

# By the type of record.
_COLUMNS = {
    "function": (
        *("path", "line", "column", "address", "size", "language", "scope", "name"),
        *("suggestion", "confidence", "confident", "reason", "alternatives", "evidence"),
    ),
    "metrics": ("language",),
    "match": ("path", "line", "language", "scope", "name", "score", "words"),
    "description": ("path", "line", "language", "scope", "name", "text", "comment"),
    "text": ("line", "source", "text", "cut"),
    "label": ("line", "source", "label", "confidence", "cut"),
    "completion": (
        "path",
        "line",
        "column",
        "language",
        "code",
        "bits",
        "rank",
        "candidate",
        "confidence",
    ),
}


def jsonl(records: Iterable[Record]) -> Iterator[str]:
    for record in records:
        yield json.dumps(record.to_json()) + "\n"


def csv_lines(records: Iterable[Record], kind: str = "function") -> Iterator[str]:
    """One row a record or candidate, and none for errors. `kind` heads an empty table."""
    columns: tuple[str, ...] = ()
    for record in records:
        if isinstance(record, Error):
            continue
        for row in _rows(record):
            if not columns:
                own = tuple(column for column in row if column not in ("schema", "type"))
                columns = own if row["type"] == "metrics" else _COLUMNS[row["type"]]
                yield _csv_line(columns)
            values = map(row.get, columns)
            yield _csv_line(" ".join(one) if isinstance(one, list) else one for one in values)
    if not columns:
        yield _csv_line(_COLUMNS[kind])


def _rows(record: Record) -> list[dict[str, Any]]:
    if isinstance(record, Completion):
        return [
            record.to_json() | {"rank": rank, "candidate": one.code, "confidence": one.confidence}
            for rank, one in enumerate(record.candidates, start=1)
        ]
    if isinstance(record, Text | Label):
        return [record.to_json() | {"source": record.source}]
    return [_function_row(record) if isinstance(record, Function) else record.to_json()]


def _function_row(function: Function) -> dict[str, Any]:
    best, *others = function.suggestions
    return {
        **vars(function),
        "type": "function",
        "suggestion": best.name,
        "confidence": best.confidence,
        "reason": best.reason,
        "address": None if function.address is None else hex(function.address),
        "alternatives": " ".join(other.name for other in others),
        "evidence": "; ".join(clue.text for clue in function.evidence),
    }


def _csv_line(values: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(map(cell, values))
    return line.getvalue()
