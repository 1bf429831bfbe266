"""Records as JSON lines and as CSV."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Iterable, Iterator
from typing import Any

from heedful.report.records import Error, Function, Record
from heedful.report.safe import cell

_FUNCTION_COLUMNS = (
    *("path", "line", "column", "address", "size", "language", "scope", "name"),
    *("suggestion", "confidence", "confident", "reason", "alternatives", "evidence"),
)


def jsonl(records: Iterable[Record]) -> Iterator[str]:
    for record in records:
        yield json.dumps(record.to_json()) + "\n"


def csv_lines(records: Iterable[Record]) -> Iterator[str]:
    """One row a function or a language. Errors have no place in the table."""
    columns: tuple[str, ...] = ()
    for record in records:
        if isinstance(record, Error):
            continue
        if isinstance(record, Function):
            row = _function_row(record)
        else:
            row = {"language": record.language, **record.figures}
        if not columns:
            columns = tuple(row)
            yield _csv_line(columns)
        yield _csv_line(row.get(column) for column in columns)
    if not columns:
        yield _csv_line(_FUNCTION_COLUMNS)


def _function_row(function: Function) -> dict[str, Any]:
    best, *others = function.suggestions
    fields = {
        **vars(function),
        "suggestion": best.name,
        "confidence": best.confidence,
        "reason": best.reason,
        "address": None if function.address is None else hex(function.address),
        "alternatives": " ".join(other.name for other in others),
        "evidence": "; ".join(clue.text for clue in function.evidence),
    }
    return {column: fields[column] for column in _FUNCTION_COLUMNS}


def _csv_line(values: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(map(cell, values))
    return line.getvalue()
