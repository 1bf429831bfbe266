"""Records as JSON, JSON lines, CSV and TSV."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Iterable, Iterator
from typing import Any

from heedful.records import (
    Bottleneck,
    Completion,
    Duplicate,
    Error,
    Explanation,
    Function,
    FunctionPair,
    Head,
    Label,
    Match,
    Metrics,
    Overview,
    Record,
    Text,
)
from heedful.report import pairs
from heedful.report.safe import cell

# By the type of record.
_COLUMNS = {
    "function": "path line column address size language scope name "
    "suggestion confidence confident reason alternatives evidence library topics teaches",
    "finding": "path line column address size language scope name "
    "suggestion confidence confident reason alternatives evidence word instead score message",
    "pair": "status old_address new_address name confidence confident new_name old_size new_size "
    "old_language new_language differences",
    "overview": "path language toolchain library version functions size evidence",
    "metrics": "language",
    "match": "path line language scope name score words address",
    "duplicate": "group path line end_line language scope name score",
    "description": "path line language scope name text comment",
    "text": "line source text cut",
    "label": "line source label confidence others cut",
    "bottleneck": "index rank source target score crossing resistance curvature",
    "head": "kind layer head space position token verdict low high",
    "explanation": "index node importance",
    "completion": "path line column language code bits rank candidate confidence",
}


def jsonl(records: Iterable[Record]) -> Iterator[str]:
    for record in records:
        yield json.dumps(record.to_json()) + "\n"


def json_array(records: Iterable[Record]) -> Iterator[str]:
    yield "["
    for number, line in enumerate(jsonl(records)):
        yield from (",\n" if number else "\n", line.removesuffix("\n"))
    yield "\n]\n"


def csv_lines(
    records: Iterable[Record], kind: str = "function", separator: str = ","
) -> Iterator[str]:
    for row in _table(records, kind):
        line = io.StringIO()
        csv.writer(line, delimiter=separator, lineterminator="\n").writerow(map(cell, row))
        yield line.getvalue()


def _table(records: Iterable[Record], kind: str) -> Iterator[Iterable[object]]:
    """One row a record or candidate, and none for errors. `kind` heads an empty table."""
    if kind == "metrics":
        yield from _ragged(records)
        return
    columns: list[str] = []
    for number, record in enumerate((one for one in records if not isinstance(one, Error)), 1):
        for row in _rows(record, number):
            if not columns:
                columns = _COLUMNS[row["type"]].split()
                yield columns
            values = map(row.get, columns)
            yield (" ".join(one) if isinstance(one, list) else one for one in values)
    if not columns:
        yield _COLUMNS[kind].split()


def _ragged(records: Iterable[Record]) -> Iterator[Iterable[object]]:
    """Metrics, whose columns are known only at the end."""
    rows = [dict(list(one.to_json().items())[2:]) for one in records if isinstance(one, Metrics)]
    columns = list(dict.fromkeys(name for row in rows for name in row))
    yield columns or _COLUMNS["metrics"].split()
    yield from (map(row.get, columns) for row in rows)


def _rows(record: Record, number: int) -> list[dict[str, Any]]:
    if isinstance(record, Duplicate):
        return [{"type": "duplicate", "group": number, **vars(copy)} for copy in record.functions]
    if isinstance(record, Match) and record.address is not None:
        return [record.to_json() | {"address": hex(record.address)}]
    if isinstance(record, FunctionPair):
        return [_pair_row(record)]
    if isinstance(record, Overview):  # a row for the author's code, and one for each library
        whole = vars(record) | {
            "type": "overview",
            "functions": record.own_functions,
            "size": record.own_size,
        }
        return [whole, *(whole | vars(one) | {"library": one.name} for one in record.libraries)]
    if isinstance(record, Head):
        return [
            {"type": "head", **vars(record), "position": at, "token": token}
            | ({"verdict": record.verdicts[at].kind} if record.verdicts else {})
            | (vars(record.ceilings[at]) if record.ceilings else {})
            for at, token in enumerate(record.tokens)
        ]
    if isinstance(record, Bottleneck):
        own = {"type": "bottleneck", "index": record.index}
        return [own | vars(one) | {"rank": n} for n, one in enumerate(record.edges, 1)]
    if isinstance(record, Explanation):
        shares = zip(record.nodes, record.importance, strict=True)
        own = {"type": "explanation", "index": record.index}
        return [own | {"node": node, "importance": share} for node, share in shares]
    if isinstance(record, Completion):
        return [
            record.to_json() | {"rank": rank, "candidate": one.code, "confidence": one.confidence}
            for rank, one in enumerate(record.candidates, start=1)
        ]
    if isinstance(record, Text | Label):
        others = "; ".join(f"{label} {share}" for label, share in getattr(record, "others", ()))
        return [record.to_json() | {"source": record.source, "others": others}]
    return [_function_row(record) if isinstance(record, Function) else record.to_json()]


def _pair_row(pair: FunctionPair) -> dict[str, Any]:
    differences = (f"{one.kind} {pairs.sign(one)} {pairs.thing(one)}" for one in pair.differences)
    return vars(pair) | {
        "type": "pair",
        "old_address": None if pair.old_address is None else hex(pair.old_address),
        "new_address": None if pair.new_address is None else hex(pair.new_address),
        "differences": "; ".join(differences),
    }


def _function_row(function: Function) -> dict[str, Any]:
    best, *others = function.suggestions
    return {
        **vars(function),
        "type": "function" if function.score is None else "finding",
        "suggestion": best.name,
        "confidence": best.confidence,
        "reason": best.reason,
        "address": None if function.address is None else hex(function.address),
        "topics": " ".join(function.topics or ()),
        "alternatives": " ".join(other.name for other in others),
        "evidence": "; ".join(piece.text for piece in function.evidence),
    }
