"""Users' text files: lines, parallel lines, and texts with labels. No torch."""

from __future__ import annotations

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from heedful.files.datasets import ending_of, json_objects, lines_of, read_data
from heedful.files.errors import HeedfulError
from heedful.files.numbers import BLANKS, is_number
from heedful.files.tables import TABLE_ENDINGS, Table, parse_table
from heedful.report.records import Error

_TEXT_NAMES = ("text", "sentence", "review", "content", "body", "message", "comment", "tweet")
_LABEL_NAMES = ("label", "labels", "class", "target", "category", "sentiment", "intent", "y")
_JSON_ENDINGS = (".jsonl", ".ndjson", ".json")
_SEPARATED = re.compile(r"\t|^\{|^[\w-]+[,;]\S")
_SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!)")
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
    is_table = 2 * sum(bool(_SEPARATED.search(text)) for _, text in rows) > len(rows)
    errors: list[Error] = []
    if is_table or column or target or ending_of(path) in TABLE_ENDINGS + _JSON_ENDINGS:
        table, errors = _table(path, content)
        labels = _label_column(table, target, column)
        texts = _text_column(table, column, labels)
        lines = [Line(path, row.line, row.cells[texts], row.cells[labels]) for row in table.rows]
    else:
        split = ((number, [*text.split(None, 1), ""]) for number, text in rows)
        lines = [Line(path, number, parts[1], parts[0]) for number, parts in split]
        if lines[0].text.lower() in _TEXT_NAMES:
            del lines[0]

    found = []
    for line in lines:
        label = unicodedata.normalize("NFC", line.label or "").strip().removeprefix("__label__")
        if label.lower() in BLANKS or _SPREADSHEET_ERROR.fullmatch(label) or not line.text.strip():
            problem = f"there is no {'label' if line.text.strip() else 'text'}"
        elif label.startswith("[") or line.text.startswith("__label__"):
            problem = "a text can have only one label"
        else:  # pandas writes 1.0 where a column of whole numbers has a gap
            found.append(
                line._replace(label=m[1] if (m := _WHOLE_NUMBER.fullmatch(label)) else label)
            )
            continue
        errors.append(
            Error(path=path, line=line.number, message=f"{problem}, so the row is left out")
        )
    _warn_of_twins(path, found)
    return found, errors


def _warn_of_twins(path: str, lines: Sequence[Line]) -> None:
    spellings: dict[str, str] = {}
    for label in dict.fromkeys(line.label or "" for line in lines):
        if (other := spellings.setdefault(label.casefold().rstrip("."), label)) != label:
            message = "warning: %a: the labels %a and %a count as two classes"
            logging.getLogger("heedful").warning(message, path, other[:40], label[:40])
            return


def _table(path: str, content: str) -> tuple[Table, list[Error]]:
    if ending_of(path) in _JSON_ENDINGS or content.lstrip().startswith("{"):
        objects, faults = json_objects(content, path)
        table = Table.of_objects(path, [(line, _flat(fields)) for line, fields in objects])
    else:
        table = parse_table(content, path, _is_header, _TEXT_NAMES + _LABEL_NAMES)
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


def _text_column(table: Table, asked: str | None, labels: int | None, say: bool = True) -> int:
    """The one of a usual name, or else the one with the most words."""
    if (found := table.column(asked, _TEXT_NAMES)) is not None and found != labels:
        return found
    words = Counter({at: 0 for at in range(len(table.names)) if at != labels})
    for at in words:
        words[at] = sum(len(row.cells[at].split()) + len(row.cells[at]) // 30 for row in table.rows)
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


def _label_column(table: Table, asked: str | None, column: str | None) -> int:
    if (found := table.column(asked, _LABEL_NAMES)) is not None:
        return found
    texts = _text_column(table, column, None, say=False)
    others = [at for at in range(len(table.names)) if at != texts]
    if len(others) > 1:  # ids and the like never repeat
        counts = {at: Counter(row.cells[at] for row in table.rows) for at in others}
        others = [at for at in others if 1 < len(counts[at]) <= len(table.rows) / 2]
    if len(others) != 1:
        names = ", ".join(table.names)
        raise HeedfulError(f"name the column of labels with --target: one of {names}", table.path)
    return others[0]
