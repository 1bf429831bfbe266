"""A table's rows just as they were written, to give them back in the same form."""

from __future__ import annotations

import codecs
import csv
import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from heedful.files.datasets import Saved
from heedful.files.tables import DECLARED, Row, Table


@dataclass(frozen=True)
class TableStyle:
    separator: str = ","
    decimal: str = "."
    encoding: str = "utf-8"
    newline: str = "\n"
    preamble: str = ""  # a byte-order mark, and Excel's "sep=" line
    titles: Mapping[str, str] = field(default_factory=dict)  # the header's cells, by our names


class Cells(dict[str, str]):
    """One row, by the names of its columns."""

    style = TableStyle()


def as_written(
    table: Table, rows: Iterable[Row], saved: Saved, is_spreadsheet: bool
) -> list[Cells]:
    """Unless it `is_spreadsheet`, its separator is none that a spreadsheet should get."""
    encoding = "utf-8" if saved.content.isascii() and saved.encoding == "cp1252" else saved.encoding
    if saved.content.startswith(codecs.BOM_UTF16_BE):
        encoding = "utf-16-be"  # which keeps the mark as a character
    text = saved.content.decode(encoding)
    mark = "\ufeff" * text.startswith("\ufeff")
    lines = list(io.StringIO(text[len(mark) :], newline="\n" if "\n" in text else ""))

    def written(row: Row) -> Iterable[tuple[str, str]]:
        """Reading trims the cells and their line ends. It also mends rows, which then stay so."""
        try:
            rest = (lines[at] for at in range(row.line - 1, len(lines)))
            cells = next(csv.reader(rest, delimiter=table.separator), [])
        except csv.Error:
            cells = []
        for name, read, own in zip(table.names, row.cells, cells + row.cells, strict=False):
            yield name, own if own.split() == read.split() else read

    declared = DECLARED.match(saved.text)
    separator = table.separator if declared or (is_spreadsheet and len(table.names) > 1) else ","
    style = TableStyle(
        separator,
        table.decimal or ("," if separator == ";" else "."),
        encoding,
        "\r\n" if lines[0].endswith("\r\n") else "\n",
        mark + lines[0] * bool(declared),
        dict(written(table.header)) if table.header else {},
    )
    found = [Cells(written(row)) for row in rows]
    for cells in found:
        cells.style = style
    return found
