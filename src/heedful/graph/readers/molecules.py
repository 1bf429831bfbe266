"""Tables with a column of SMILES."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from heedful.files.datasets import Saved
from heedful.files.errors import HeedfulError
from heedful.files.numbers import is_number
from heedful.files.spreadsheets import as_written
from heedful.files.tables import Row, Table, parse_table
from heedful.graph.graphs import Dataset, Graph, GraphOptions, Value, flat_labels
from heedful.graph.readers.chemistry import MAX_SMILES, molecules
from heedful.graph.readers.smiles_files import is_smiles, is_spaced, with_tabs

_NAMES = ("smiles", "canonical_smiles", "isomeric_smiles", "smile")
_SAMPLE = 200


def table_in(path: str, text: str, column: str | None) -> tuple[Table, int] | None:
    """The table and its column of SMILES, if it has one."""
    if is_spaced(path, text):
        text = with_tabs(text)
    table = parse_table(text, path, _is_header, _NAMES, _mend_extended, lambda c: is_smiles(c[0]))
    if (found := table.column(column, _NAMES)) is not None:
        return table, found
    rows = [row.cells for row in table.rows[:_SAMPLE]]
    if any(cell.startswith("InChI=") for row in rows for cell in row) and not any(
        "smiles" in name.lower() for name in table.names
    ):
        raise HeedfulError("it has InChI, and molecules are read as SMILES", path)
    if {"source", "target"} <= {name.lower() for name in table.names}:
        return None
    columns = enumerate(zip(*rows, strict=True))
    candidates = [at for at, name in enumerate(table.names) if "smiles" in name.lower()] or [
        at for at, cells in columns if _are_molecules(cells)
    ]
    if len(candidates) > 1:
        names = ", ".join(table.names[at] for at in candidates)
        raise HeedfulError(f"name the column of molecules with --column: one of {names}", path)
    return (table, candidates[0]) if candidates else None


def read_table(table: Table, column: int, saved: Saved, options: GraphOptions) -> Dataset:
    if not table.rows and not table.faults:
        raise HeedfulError("it has a header, but no rows", table.path)
    graphs = molecules(table.cells(column), options)
    for at, name in enumerate(table.names):
        for graph, value in zip(graphs, table.values(at), strict=True) if at != column else ():
            if isinstance(graph, Graph):
                graph.labels |= _labels(name, value)
    read = list(zip(table.rows, graphs, strict=True))
    read += [(Row(n, table.faulty_cells[n]), HeedfulError(fault)) for n, fault in table.faults]
    read.sort(key=lambda pair: pair[0].line)
    rows, is_spreadsheet = [row for row, _ in read], not is_spaced(table.path, saved.text)
    cells = as_written(table, rows, saved, is_spreadsheet)
    return Dataset(table.path, [graph for _, graph in read], [row.line for row in rows], cells)


def _are_molecules(cells: Sequence[str]) -> bool:
    """Of the nodes A, B and C, two could be."""
    found = list(filter(is_smiles, cells))
    return len(found) == len(cells) or (2 * len(found) > len(cells) and max(map(len, found)) > 1)


def _labels(name: str, value: Value) -> dict[str, Value]:
    if isinstance(value, str) and value.startswith("["):  # several labels in one cell
        with suppress(ValueError, RecursionError):
            return flat_labels([(name, json.loads(value))])
    return {name: value}


def _is_header(first: list[str], others: list[list[str]]) -> bool:
    if any("smiles" in cell.lower() for cell in first):
        return True
    if len(first) == 1:
        return bool(re.fullmatch(r"mol\w*|structures?|compounds?|drugs?", first[0].lower()))
    columns = zip(first, *others[:_SAMPLE], strict=True)
    of_smiles = (one for one in columns if 2 * sum(map(is_smiles, one)) > len(one))
    return not any(is_smiles(one[0]) for one in of_smiles) and not all(map(is_number, first[1:]))


def _mend_extended(cells: list[str], separator: str) -> list[str]:
    """Extended SMILES ends in `|a,b|`, which people often leave without quotes."""
    mended: list[str] = []
    for cell in cells:
        last = mended[-1] if mended else ""
        if len(last) <= MAX_SMILES and " |" in last and last.count("|") % 2:
            mended[-1] += separator + cell
        else:
            mended.append(cell)
    return mended
