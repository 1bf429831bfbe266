"""Tables as people and spreadsheets save them: any separator, titles above, blank rows."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from heedful.files.datasets import MAX_DATA_BYTES, Fault, check_cells, ending_of
from heedful.files.errors import HeedfulError
from heedful.files.numbers import decimal_mark, values_in

TABLE_ENDINGS = (".csv", ".tsv", ".tab")
_SEPARATORS, _NO_SEPARATOR = "\t;,|", "\x1f"
DECLARED = re.compile(r'\A"?sep=([^"\n])"?[^\w\n]*\n', re.IGNORECASE)
_SAMPLE_ROWS, _MOST_TITLES = 1000, 20


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass
class Table:
    """Every row has a cell for each name. Without a header, the names are 1, 2, 3 and so on."""

    path: str
    names: list[str]
    rows: list[Row]
    faults: list[Fault] = field(default_factory=list)  # rows with more cells than that
    faulty_cells: dict[int, list[str]] = field(default_factory=dict)  # the last joins the surplus
    separator: str = ","
    header: Row | None = None

    @classmethod
    def of_objects(cls, path: str, objects: Sequence[tuple[int, Mapping[str, str]]]) -> Table:
        names = list(dict.fromkeys(name for _, fields in objects for name in fields))
        check_cells(len(objects), len(names), path)
        rows = [Row(line, [fields.get(name, "") for name in names]) for line, fields in objects]
        return cls(path, names, rows)

    @cached_property
    def decimal(self) -> str | None:
        return decimal_mark(zip(*(row.cells for row in self.rows[:_SAMPLE_ROWS]), strict=True))

    def cells(self, column: int) -> list[str]:
        return [row.cells[column] for row in self.rows]

    def values(self, column: int) -> list[float | str | None]:
        return values_in(self.cells(column), self.separator, self.decimal)

    def column(self, asked: str | None, usual: Sequence[str] = ()) -> int | None:
        """The one that was `asked` for, which must exist; or else the first of a `usual` name."""
        folded = [name.strip().lower() for name in self.names]
        if asked is None:
            return next((folded.index(name) for name in usual if name in folded), None)
        if asked in self.names:
            return self.names.index(asked)
        if asked.strip().lower() not in folded:
            raise HeedfulError(
                f"it has no column {asked!r}, only: {', '.join(self.names)}", self.path
            )
        return folded.index(asked.strip().lower())


def parse_table(
    text: str,
    path: str,
    is_header: Callable[[list[str], list[list[str]]], bool],
    usual: Collection[str] = (),
    mend: Callable[[list[str], str], list[str]] | None = None,
    is_data: Callable[[list[str]], bool] = lambda _: False,
) -> Table:
    """The header has one of the `usual` names, or `is_header` judges the first row by the rest.

    `mend` may join a row's surplus cells. A short row that `is_data` is no title. In a table of one
    column, an empty line is a row.
    """
    if declared := DECLARED.match(text):
        text = "\n" + text[declared.end() :]
    first_line = text.lstrip().partition("\n")[0].strip().strip('"').lower()
    separator = declared[1] if declared else _separator(text, ending_of(path))
    if first_line in usual:
        separator = _NO_SEPARATOR
    every = [
        Row(n, mend(cells, separator) if mend else cells)
        for n, cells in _rows(text, separator, path)
    ]
    if not (rows := [row for row in every if any(row.cells)]):
        raise HeedfulError("it is empty", path)
    named = _named_header(rows, usual)
    titles = _titles(rows)
    titles = next((at for at in range(titles) if is_data(rows[at].cells)), titles)
    rows = rows[titles if named is None else named :]
    width = max(_usual_width(rows), _used(rows[0].cells))
    if named is not None:  # a separator at the end of every line adds no column
        width = max(_used(row.cells[: len(rows[0].cells)]) for row in rows)
    check_cells(len(rows), width, path)
    if width == 1:
        rows = [row for row in every if rows[0].line <= row.line <= rows[-1].line]
    message = f"more than the table's {width} cells; put quotes around one that has {separator!r}"
    surplus = {
        line: [*cells[: width - 1], separator.join(cells[width - 1 :])]
        for line, cells in rows
        if any(cells[width:])
    }
    rows = [Row(n, (cells + [""] * width)[:width]) for n, cells in rows if not any(cells[width:])]
    names = [str(number + 1) for number in range(width)]
    header = None
    if named is not None or is_header(rows[0].cells, [row.cells for row in rows[1:_SAMPLE_ROWS]]):
        header = rows[0]
        rows = [row for row in rows if row.cells != header.cells]  # it recurs in joined files
        names = [name or number for name, number in zip(header.cells, names, strict=True)]
        first = {name: at for at, name in reversed(list(enumerate(names)))}
        names = [
            name if first[name] == at else f"{name} ({at + 1})" for at, name in enumerate(names)
        ]
    return Table(path, names, rows, [(n, message) for n in surplus], surplus, separator, header)


def _rows(text: str, separator: str, path: str) -> list[Row]:
    """A stray quote must not swallow the rows after it."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DATA_BYTES))
    lines, rows, start = list(io.StringIO(text)), [], 0
    swallowed = 0  # lines before this were inside a stray quote, and start no search of their own

    def reader(some: Iterable[str], strict: bool = False) -> Any:
        return csv.reader(some, delimiter=separator, skipinitialspace=True, strict=strict)

    def is_sound(record: list[str]) -> bool:
        if separator == "\t" and len(record) > 1 and len({one.count("\t") for one in record}) == 1:
            return "\t" not in record[0]
        try:
            return bool(list(reader(record, strict=True)))
        except csv.Error:
            return False

    while start < len(lines):
        cells, count = [], 1
        if '"' in lines[start]:
            end = start + 1 if start < swallowed else len(lines)
            records = reader(lines[at] for at in range(start, end))
            cells, count = next(records), records.line_num
        if cells and not is_sound(lines[start : start + count]):
            if separator in ("\t", _NO_SEPARATOR):  # few such files are quoted at all
                cells, count, swallowed = [], 1, max(swallowed, start + count - 1)
            elif count > 1:
                raise HeedfulError(
                    f"a quote opens in line {start + 1}, and does not close there", path
                )
        rows.append(
            Row(start + 1, [cell.strip() for cell in cells or lines[start].split(separator)])
        )
        start += count
    return rows


def _named_header(rows: Sequence[Row], usual: Collection[str]) -> int | None:
    """A label can be spelled like a usual name, but then it recurs in its column."""
    least = min(2, _usual_width(rows))
    for number, (_, cells) in enumerate(rows[:_MOST_TITLES]):
        others = [row.cells for row in rows[:_SAMPLE_ROWS] if row.cells != cells]
        names = [(at, cell) for at, cell in enumerate(cells) if cell.lower() in usual]
        recurs = any(row[at : at + 1] == [cell] for at, cell in names for row in others)
        # Further down, it must be a better header than the table's first row could be.
        is_clear = number <= _titles(rows) or len(names) > 1
        if names and is_clear and not recurs and _used(cells) >= least:
            return number
    return None


def _used(cells: list[str]) -> int:
    return max((at + 1 for at, cell in enumerate(cells) if cell), default=0)


def _separator(text: str, ending: str) -> str:
    """The one that cuts the most rows into the same number of cells. Commas occur by chance."""

    def agreement(separator: str) -> float:
        reader = csv.reader(
            io.StringIO(text[: 1 << 20]), delimiter=separator, skipinitialspace=True
        )
        try:
            widths = [len(row) for row in islice(reader, _SAMPLE_ROWS) if any(row)]
        except csv.Error:
            return 0.0
        counts = Counter(width for width in widths if width > 1)
        return max(counts.values(), default=0) / max(len(widths), 1)

    shares = {separator: agreement(separator) for separator in _SEPARATORS}
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] >= 0.5 else "," if ending == ".csv" else "\t"


def _usual_width(rows: Sequence[Row]) -> int:
    """The greatest that a tenth of the rows reach, not counting empty cells at a row's end."""
    widths = sorted(_used(row.cells) for row in rows[:_SAMPLE_ROWS])
    return widths[min(len(widths) * 9 // 10, max(len(widths) - 2, len(widths) // 2))]


def _titles(rows: Sequence[Row]) -> int:
    """How many rows stand above the table: those with fewer cells than most."""
    filled = sorted(sum(map(bool, row.cells)) for row in rows[:_SAMPLE_ROWS])
    usual = filled[len(filled) // 2]
    for number, (_, cells) in enumerate(rows[:_MOST_TITLES]):
        # A header may leave its first cell empty, above the numbers of the rows.
        if sum(map(bool, cells)) + (not cells[0]) >= usual:
            return number
    return 0
