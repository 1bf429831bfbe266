"""Tables with a column of SMILES."""

from __future__ import annotations

import json
import re
from collections import Counter
from contextlib import suppress

from heedful.files.datasets import ending_of
from heedful.files.errors import HeedfulError
from heedful.files.numbers import is_number, values_in
from heedful.files.tables import Table, parse_table
from heedful.graph.graphs import (
    SPLIT_COLUMNS,
    SPLITS,
    Dataset,
    Graph,
    Value,
    Wishes,
    flat_labels,
    split_named,
)
from heedful.graph.readers.chemistry import MAX_SMILES, molecules

_SMILES = re.compile(
    r"(?=.*[A-Za-z])(?:\[[^\]\s]+\]|Br|Cl|[BCNOPSFIbcnops*=#$:/\\().%\d-])++(?: \|.*\|)?"
)
_NAMES = ("smiles", "canonical_smiles", "isomeric_smiles", "smile")
_SAMPLE = 200


def table_in(path: str, text: str, column: str | None) -> tuple[Table, int] | None:
    """The table and its column of SMILES, if it has one."""
    if ending_of(path) in (".smi", ".smiles"):  # a molecule, a space, and a name or a value
        text = re.sub(r"(?m)^(\S+(?: \|.*\|)?) +", "\\1\t", text)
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
        at for at, cells in columns if 2 * sum(map(is_smiles, cells)) > len(cells)
    ]
    if len(candidates) > 1:
        names = ", ".join(table.names[at] for at in candidates)
        raise HeedfulError(f"name the column of molecules with --column: one of {names}", path)
    return (table, candidates[0]) if candidates else None


def read_table(table: Table, column: int, wishes: Wishes) -> Dataset:
    graphs = molecules([row.cells[column] for row in table.rows], wishes.descriptors, wishes.jobs)
    split = table.column(None, SPLIT_COLUMNS)
    for at, name in enumerate(table.names):
        cells = [row.cells[at] for row in table.rows]
        if at == split and any(split_named(cell) in SPLITS for cell in cells):
            for graph, cell in zip(graphs, cells, strict=True):
                if isinstance(graph, Graph):
                    graph.split = split_named(cell)
        elif at != column:
            for graph, value in zip(graphs, values_in(cells, table.separator), strict=True):
                if isinstance(graph, Graph):
                    graph.labels |= _labels(name, value)

    rows = [(r.line, one, r.cells) for r, one in zip(table.rows, graphs, strict=True)]
    rows += [(line, HeedfulError(fault), table.faulty_cells[line]) for line, fault in table.faults]
    rows.sort(key=lambda row: row[0])
    named = [dict(zip(table.names, cells, strict=True)) for _, _, cells in rows]
    return Dataset(table.path, [row[1] for row in rows], [row[0] for row in rows], named)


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


def is_smiles(cell: str) -> bool:
    """By its looks: the right characters, and every ring closed."""
    if not _SMILES.fullmatch(cell):
        return False
    rings = Counter(re.findall(r"%\d\d|\d", re.sub(r"\[.*?\]| .*", "", cell)))
    return not any(count % 2 for count in rings.values())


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
