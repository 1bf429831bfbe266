"""A table of texts, and which of its columns are the texts and the labels. No torch."""

from __future__ import annotations

import logging
from collections import Counter
from typing import Any

from heedful.files.datasets import ending_of, json_objects
from heedful.files.errors import HeedfulError
from heedful.files.numbers import is_number
from heedful.files.tables import Table, parse_table
from heedful.records import Error

TEXT_NAMES = ("text", "sentence", "review", "content", "body", "message", "comment", "tweet")
LABEL_NAMES = ("label", "labels", "class", "target", "category", "sentiment", "intent", "y")
JSON_ENDINGS = (".jsonl", ".ndjson", ".json")


def table_of(path: str, content: str) -> tuple[Table, list[Error]]:
    if ending_of(path) in JSON_ENDINGS or content.lstrip().startswith("{"):
        objects, faults = json_objects(content, path)
        table = Table.of_objects(path, [(line, _flat(fields)) for line, fields in objects])
    else:
        table = parse_table(content, path, _is_header, TEXT_NAMES + LABEL_NAMES)
        faults = table.faults
    return table, [Error(path=path, line=line, message=message) for line, message in faults]


def _flat(fields: dict[str, Any]) -> dict[str, str]:
    """A text that was cut short can end in half of an escaped emoji, which no tokenizer takes."""
    texts = {name: "" if value is None else str(value) for name, value in fields.items()}
    return {name: text.encode(errors="replace").decode() for name, text in texts.items()}


def _is_header(first: list[str], others: list[list[str]]) -> bool:
    """Short cells that are no numbers, above a column of labels that has none of them."""
    if not others or any(is_number(cell) or len(cell.split()) > 3 for cell in first):
        return False
    columns = list(zip(*others, strict=True))
    if any(cell in column for cell, column in zip(first, columns, strict=True) if cell):
        return False
    return any(len(set(one)) <= len(one) / 2 or all(map(is_number, one)) for one in columns)


def text_column(table: Table, asked: str | None, labels: int | None, say: bool = True) -> int:
    """The one of a usual name, or else the one with the most words."""
    if (found := table.column(asked, TEXT_NAMES)) is not None and found != labels:
        return found
    words = Counter[int]()
    for at in (at for at in range(len(table.names)) if at != labels):
        words[at] = sum(len(cell.split()) + len(cell) // 30 for cell in table.cells(at))
    if not words:
        raise HeedfulError("it has no column of text", table.path)
    (best, most), *others = words.most_common(2)
    if say and others and others[0][1] > max(most / 2, 1.5 * len(table.rows)):
        names = ", ".join(table.names)
        raise HeedfulError(f"name the column of text with --column: one of {names}", table.path)
    if say and others:
        message = "warning: %a: reading the text in column %a; --column chooses another"
        logging.getLogger("heedful").warning(message, table.path, table.names[best])
    return best


def label_column(table: Table, asked: str | None, column: str | None) -> int:
    if (found := table.column(asked, LABEL_NAMES)) is not None:
        return found
    texts = text_column(table, column, None, say=False)
    others = [at for at in range(len(table.names)) if at != texts]
    if len(others) > 1:  # ids and the like never repeat
        counts = {at: Counter(table.cells(at)) for at in others}
        others = [at for at in others if 1 < len(counts[at]) <= len(table.rows) / 2]
    if len(others) != 1:
        names = ", ".join(table.names)
        raise HeedfulError(f"name the column of labels with --target: one of {names}", table.path)
    return others[0]
