"""Users' text files: lines, parallel lines, and texts with labels. No torch."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from heedful.files.datasets import ending_of, json_objects, lines_of, read_data
from heedful.files.errors import HeedfulError
from heedful.files.tables import TABLE_ENDINGS, Table, parse_table
from heedful.report.records import Error

_TEXT_NAMES = ("text", "sentence", "review", "content", "body", "message", "comment", "tweet")
_LABEL_NAMES = ("label", "labels", "class", "target", "category", "sentiment", "intent", "y")
_JSON_ENDINGS = (".jsonl", ".ndjson", ".json")
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0+")


class Line(NamedTuple):
    path: str
    number: int
    text: str
    label: str | None = None


def read_lines(path: str) -> list[Line]:
    return [Line(path, number, text) for number, text in enumerate(lines_of(read_data(path)), 1)]


def read_parallel(paths: Sequence[str]) -> list[tuple[Line, Line]]:
    """Of source and target files in turn. Pairs with an empty side are left out."""
    if not paths or len(paths) % 2:
        raise HeedfulError(f"translation needs a source file and a target file, not {len(paths)}")
    pairs: list[tuple[Line, Line]] = []
    for source_path, target_path in zip(paths[::2], paths[1::2], strict=True):
        sources, targets = read_lines(source_path), read_lines(target_path)
        longer = max(sources, targets, key=len)
        if any(line.text.strip() for line in longer[min(len(sources), len(targets)) :]):
            counts = f"has {len(sources):,} lines, but {target_path} has {len(targets):,}"
            raise HeedfulError(f"{counts}; parallel files must pair line by line", source_path)
        pairs += zip(sources, targets, strict=False)
    return [pair for pair in pairs if all(line.text.strip() for line in pair)]


def read_texts(path: str, column: str | None = None) -> list[Line | Error]:
    """A table's or JSON lines' texts, or else the file's lines."""
    if column is None and ending_of(path) not in TABLE_ENDINGS + _JSON_ENDINGS:
        return list(read_lines(path))
    table, errors = _table(path, read_data(path))
    texts = _text_column(table, column, None)
    lines = [Line(path, row.line, row.cells[texts]) for row in table.rows]
    return sorted(
        [*lines, *errors], key=lambda one: one.number if isinstance(one, Line) else one.line or 0
    )


def read_labelled(
    path: str, column: str | None = None, target: str | None = None
) -> tuple[list[Line], list[Error]]:
    """From a table, JSON lines, or lines of "label text"."""
    content = read_data(path)
    rows = [(n, text.strip()) for n, text in enumerate(lines_of(content), 1) if text.strip()]
    if not rows:
        raise HeedfulError("it is empty", path)
    is_table = 2 * sum("\t" in text for _, text in rows) > len(rows) or rows[0][1][0] == "{"
    errors: list[Error] = []
    if is_table or column or target or ending_of(path) in TABLE_ENDINGS + _JSON_ENDINGS:
        table, errors = _table(path, content)
        labels = _label_column(table, target, column)
        texts = _text_column(table, column, labels)
        lines = [Line(path, row.line, row.cells[texts], row.cells[labels]) for row in table.rows]
    else:
        split = ((number, [*text.split(None, 1), ""]) for number, text in rows)
        lines = [Line(path, number, parts[1], parts[0]) for number, parts in split]
        if len(lines) > 1 and lines[0].text in _TEXT_NAMES:
            del lines[0]

    found = []
    for line in lines:
        label = (line.label or "").strip().removeprefix("__label__")
        if label and line.text.strip():
            # A spreadsheet or pandas writes 1.0 where a column of whole numbers has a gap.
            found.append(
                line._replace(label=m[1] if (m := _WHOLE_NUMBER.fullmatch(label)) else label)
            )
        else:
            message = f"there is no {'text' if label else 'label'}, so the row is left out"
            errors.append(Error(path=path, line=line.number, message=message))
    return found, errors


def _table(path: str, content: str) -> tuple[Table, list[Error]]:
    if ending_of(path) in _JSON_ENDINGS or content.lstrip().startswith("{"):
        objects, faults = json_objects(content, path)
        table = Table.of_objects(path, [(line, _flat(fields)) for line, fields in objects])
    else:
        table = parse_table(content, path, _is_header)
        faults = table.faults
    return table, [Error(path=path, line=line, message=message) for line, message in faults]


def _flat(fields: dict[str, Any]) -> dict[str, str]:
    return {name: "" if value is None else str(value) for name, value in fields.items()}


def _is_header(first: list[str], others: list[list[str]]) -> bool:
    """It has a usual name, or else no value that recurs below it as a label would."""
    if any(cell.lower() in _TEXT_NAMES + _LABEL_NAMES for cell in first):
        return True
    recurs = any(cell == row[at] for row in others for at, cell in enumerate(first) if cell)
    return len(first) > 1 and not recurs and all(len(cell.split()) <= 3 for cell in first)


def _text_column(table: Table, asked: str | None, labels: int | None) -> int:
    if (found := table.column(asked, _TEXT_NAMES)) is not None and found != labels:
        return found
    sizes = {
        at: sum(len(row.cells[at]) for row in table.rows)
        for at in range(len(table.names))
        if at != labels
    }
    if not sizes:
        raise HeedfulError("it has no column of text", table.path)
    return max(sizes, key=sizes.__getitem__)


def _label_column(table: Table, asked: str | None, column: str | None) -> int:
    if (found := table.column(asked, _LABEL_NAMES)) is not None:
        return found
    texts = _text_column(table, column, None)
    others = [at for at in range(len(table.names)) if at != texts]
    if len(others) > 1:  # ids and the like never repeat
        counts = {at: Counter(row.cells[at] for row in table.rows) for at in others}
        others = [at for at in others if 1 < len(counts[at]) <= len(table.rows) / 2]
    if len(others) != 1:
        names = ", ".join(table.names)
        raise HeedfulError(f"name the column of labels with --target: one of {names}", table.path)
    return others[0]
