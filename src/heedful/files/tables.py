"""Tables as people and spreadsheets save them: any separator, titles above, blank rows."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from heedful.files.datasets import MAX_DATA_BYTES, Fault, ending_of
from heedful.files.errors import HeedfulError

TABLE_ENDINGS = (".csv", ".tsv", ".tab")
_SEPARATORS = "\t;,|"
_DECLARED = re.compile(r'\A"?sep=(.)"?[^\w\n]*\n', re.IGNORECASE)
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
    separator: str = ","

    @classmethod
    def of_objects(cls, path: str, objects: Sequence[tuple[int, Mapping[str, str]]]) -> Table:
        names = list(dict.fromkeys(name for _, fields in objects for name in fields))
        rows = [Row(line, [fields.get(name, "") for name in names]) for line, fields in objects]
        return cls(path, names, rows)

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
    mend: Callable[[list[str], str], list[str]] | None = None,
) -> Table:
    """`is_header` judges the first row by those below. `mend` may join a row's surplus cells."""
    if declared := _DECLARED.match(text):
        text = "\n" + text[declared.end() :]
    separator = declared[1] if declared else _separator(text, ending_of(path))
    rows = list(_rows(text, separator, path))
    if not rows:
        raise HeedfulError("it is empty", path)
    if mend:
        rows = [Row(line, mend(cells, separator)) for line, cells in rows]
    rows = rows[_titles(rows) :]
    width = max(_usual_width(rows), len(rows[0].cells))
    padded = [Row(line, cells + [""] * (width - len(cells))) for line, cells in rows]
    names = [str(number + 1) for number in range(width)]
    if is_header(padded[0].cells, [row.cells for row in padded[1:_SAMPLE_ROWS]]):
        header = padded.pop(0).cells
        names = [name or number for name, number in zip(header, names, strict=True)]
        padded = [row for row in padded if row.cells != header]  # as where files were joined
    message = f"more than the table's {width} cells; put quotes around one that has {separator!r}"
    faults = [(row.line, message) for row in padded if len(row.cells) > width]
    return Table(path, names, [row for row in padded if len(row.cells) == width], faults, separator)


def _rows(text: str, separator: str, path: str) -> Iterator[Row]:
    """Those that are not blank, without empty cells at their ends."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DATA_BYTES))
    # Most tab-separated files are not quoted, and a quote that opens a text is just a quote.
    for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_NONE):
        reader = csv.reader(
            io.StringIO(text),
            delimiter=separator,
            quoting=quoting,
            skipinitialspace=True,
            strict=separator == "\t",
        )
        rows, line = [], 1
        try:
            for cells in reader:
                cells = [cell.strip() for cell in cells]
                while cells and not cells[-1]:
                    cells.pop()
                rows += [Row(line, cells)] if cells else []
                line = reader.line_num + 1
        except csv.Error as error:
            if separator != "\t" or quoting == csv.QUOTE_NONE:
                raise HeedfulError(
                    f"line {line} cannot be read as a table ({error})", path
                ) from error
        else:
            if rows and rows[-1].line < reader.line_num and text.count('"') % 2:
                if separator == "\t":
                    continue
                raise HeedfulError(
                    f"the quote that opens in line {rows[-1].line} never closes", path
                )
            yield from rows
            return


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
    """The greatest that a tenth of the rows reach, since empty cells at a row's end are gone."""
    widths = sorted(len(row.cells) for row in rows[:_SAMPLE_ROWS])
    return widths[min(len(widths) * 9 // 10, max(len(widths) - 2, len(widths) // 2))]


def _titles(rows: Sequence[Row]) -> int:
    """How many rows stand above the table: comments, and those with far fewer cells."""
    filled = sorted(sum(map(bool, row.cells)) for row in rows[:_SAMPLE_ROWS])
    usual = filled[len(filled) // 2]
    for number, (_, cells) in enumerate(rows[:_MOST_TITLES]):
        is_comment = cells[0].startswith("# ")
        # A header may leave its first cell empty, above the numbers of the rows.
        if not is_comment and sum(map(bool, cells)) + (not cells[0]) >= usual:
            return number
    return 0
