"""Users' text files: lines, parallel lines, and texts with labels and splits. No torch."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice, repeat
from pathlib import PurePath
from typing import NamedTuple

from heedful.files.datasets import ending_of, lines_of, read_data
from heedful.files.errors import HeedfulError
from heedful.files.labels import classes_of
from heedful.files.numbers import BLANKS
from heedful.files.splits import SPLITS, find_split, split_named
from heedful.files.tables import TABLE_ENDINGS, Row, Table
from heedful.records import Error
from heedful.runtime.choices import Choices, one_target
from heedful.text.columns import (
    JSON_ENDINGS,
    LABEL_NAMES,
    TEXT_NAMES,
    label_column,
    table_of,
    text_column,
)
from heedful.text.plain import plain

_SEPARATED = re.compile(r"\t|^\{|^[\w-]+[,;]\S")
_SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!)")
_WHOLE_NUMBER = re.compile(r"\A(-?\d+)[.,]0+\Z")  # as pandas writes a column that has a gap


class Line(NamedTuple):
    path: str
    number: int
    text: str
    label: str | None = None
    split: str | None = None


class TextOptions(NamedTuple):
    """What the user said of the files."""

    column: str | None = None
    target: str | None = None
    encoding: str | None = None
    # As a run that began in checkpoint format 1 read them: no split is given, and no two spellings
    # of a label or a text are one.
    as_written: bool = False

    @classmethod
    def of(cls, choices: Choices, as_written: bool = False) -> TextOptions:
        return cls(choices.column, one_target(choices.target), choices.encoding, as_written)

    def splits_of(self, paths: Sequence[str]) -> list[str | None]:
        """What the files' names say, if one is named for training and another is not."""
        splits = list(map(_split_in_name, paths))
        is_given = "train" in splits and {"validation", "test"}.intersection(splits)
        return [split or "train" if is_given and not self.as_written else None for split in splits]


def read_lines(path: str, encoding: str | None = None, split: str | None = None) -> list[Line]:
    lines = enumerate(lines_of(read_data(path, encoding)), 1)
    return [Line(path, number, text, split=split) for number, text in lines]


def read_parallel(paths: Sequence[str], options: TextOptions) -> list[tuple[Line, Line]]:
    """Of source and target files in turn. Pairs with an empty side are left out."""
    if not paths or len(paths) % 2:
        raise HeedfulError(f"translation needs a source file and a target file, not {len(paths)}")
    pairs: list[tuple[Line, Line]] = []
    files = zip(paths[::2], paths[1::2], options.splits_of(paths[::2]), strict=True)
    for source, target, split in files:
        sources, targets = (read_lines(one, options.encoding, split) for one in (source, target))
        longer = max(sources, targets, key=len)
        if any(line.text.strip() for line in longer[min(len(sources), len(targets)) :]):
            counts = f"has {len(sources):,} lines, but {target} has {len(targets):,}"
            raise HeedfulError(f"{counts}; parallel files must pair line by line", source)
        pairs += zip(sources, targets, strict=False)
    return [pair for pair in pairs if all(plain(line.text) for line in pair)]


def read_texts(
    path: str, column: str | None = None, encoding: str | None = None
) -> list[Line | Error]:
    """A table's or JSON lines' texts, or else the file's lines."""
    table, errors = _read(path, TextOptions(column, None, encoding), labelled=False)
    texts = text_column(table, column, None)
    lines = [Line(path, row.line, row.cells[texts]) for row in table.rows]
    return sorted(
        [*lines, *errors], key=lambda one: one.number if isinstance(one, Line) else one.line or 0
    )


def read_examples(
    paths: Sequence[str], options: TextOptions, labelled: bool = True, known: Collection[str] = ()
) -> tuple[list[Line], list[Error]]:
    """From tables, JSON lines, or lines of "label text". Labels are spelled as they are `known`."""
    tables, lines, errors = [], list[Line](), list[Error]()
    for path, split in zip(paths, options.splits_of(paths), strict=True):
        try:
            table, faults = _read(path, options, labelled)
            for asked in (options.column, options.target):
                table.column(asked)  # it must exist
            tables.append((table, split))
            errors += faults
        except HeedfulError as error:
            errors.append(Error(path=path, message=error.message))
    name, marks = _given_split([table for table, _ in tables], options, labelled)
    for table, split in tables:
        marks_of_rows, usual = list(islice(marks, len(table.rows))), split or (name and "train")
        if name in table.names:
            table = _without(table, table.names.index(name))
        try:
            labels = label_column(table, options.target, options.column) if labelled else None
            texts = text_column(table, options.column, labels)
        except HeedfulError as error:
            errors.append(Error(path=table.path, message=error.message))
            continue
        for (number, cells), mark in zip(table.rows, marks_of_rows, strict=True):
            label = None if labels is None else _label(cells[labels])
            lines.append(Line(table.path, number, cells[texts], label, mark or usual))
    if options.as_written:
        known = {one.label for one in lines if one.label and one.label.lower() not in BLANKS}
    classes, found = classes_of((line.label for line in lines if line.label), known), []
    for line in lines:
        line = line._replace(label=classes.get(line.label or ""))
        if problem := _problem(line, labelled):
            message = f"{problem}, so the row is left out"
            errors.append(Error(path=line.path, line=line.number, message=message))
        elif plain(line.text):
            found.append(line)
    return found, errors


def _split_in_name(path: str) -> str | None:
    words = re.findall("[a-z]{3,}", PurePath(path).name.lower())  # "te" is a language
    return next((split for split in map(split_named, words) if split in SPLITS), None)


def _read(path: str, options: TextOptions, labelled: bool) -> tuple[Table, list[Error]]:
    content = read_data(path, options.encoding)
    if options.column or options.target or ending_of(path) in TABLE_ENDINGS + JSON_ENDINGS:
        return table_of(path, content)
    lines = list(enumerate(lines_of(content), 1))
    if not labelled:
        return Table(path, ["text"], [Row(number, [text]) for number, text in lines]), []
    if not (lines := [(number, text.strip()) for number, text in lines if plain(text)]):
        raise HeedfulError("it is empty", path)
    if 2 * sum(bool(_SEPARATED.search(text)) for _, text in lines) > len(lines):
        return table_of(path, content)
    rows = [Row(number, [*text.split(None, 1), ""][:2]) for number, text in lines]
    return Table(path, ["label", "text"], rows[rows[0].cells[1].lower() in TEXT_NAMES :]), []


def _given_split(
    tables: Sequence[Table], options: TextOptions, labelled: bool
) -> tuple[str | None, Iterator[str | None]]:
    """Its column's name, and a mark for each row. A file may hold one split, so all are read."""
    size, at = sum(len(table.rows) for table in tables), 0
    columns: dict[str, list[str]] = {}
    for table in () if options.as_written else tables:
        taken = {
            table.column(options.column, TEXT_NAMES),
            table.column(options.target, LABEL_NAMES),
        }
        for index, name in enumerate(table.names if len(table.names) > 1 + labelled else ()):
            if index not in taken:
                cells = columns.setdefault(name, [""] * size)
                cells[at : at + len(table.rows)] = table.cells(index)
        at += len(table.rows)
    found = find_split(columns)
    return (found[0], iter(found[1])) if found else (None, repeat(None))


def _without(table: Table, column: int) -> Table:
    rows = [Row(line, cells[:column] + cells[column + 1 :]) for line, cells in table.rows]
    return replace(table, names=table.names[:column] + table.names[column + 1 :], rows=rows)


def _label(cell: str) -> str:
    label = _WHOLE_NUMBER.sub(r"\1", plain(cell).removeprefix("__label__"))
    return "" if _SPREADSHEET_ERROR.fullmatch(label) else label


def _problem(line: Line, labelled: bool) -> str | None:
    if line.split not in (None, *SPLITS):
        return f"the split {line.split!r:.40} is none of {', '.join(SPLITS)}"
    if not labelled:
        return None
    if not (has_text := plain(line.text)) or not line.label:
        return f"there is no {'label' if has_text else 'text'}"
    is_several = line.label.startswith("[") or line.text.startswith("__label__")
    return "a text can have only one label" if is_several else None
