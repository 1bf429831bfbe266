"""Tables with a column of SMILES."""

from __future__ import annotations

import json
import re
from collections import Counter
from contextlib import suppress

from heedful.files.datasets import Saved, ending_of, lines_of
from heedful.files.errors import HeedfulError
from heedful.files.numbers import BLANKS, is_number
from heedful.files.sheets import as_written
from heedful.files.tables import Row, Table, parse_table
from heedful.graph.graphs import Dataset, Graph, Value, Wishes, flat_labels
from heedful.graph.readers.chemistry import MAX_SMILES, molecules

_SMILES = re.compile(
    r"(?=.*[A-Za-z])(?:\[[^\]\s]+\]|Br|Cl|[BCNOPSFIbcnops*=#$:/\\().%\d-])++(?: \|.*\|)?"
)
_NAMES = ("smiles", "canonical_smiles", "isomeric_smiles", "smile")
_SMI_ENDINGS = (".smi", ".smiles", ".cxsmiles", ".ism", ".can")
_SMI_LINE = re.compile(r"\s*(\S*(?: \|[^|\t]*\|)?)\s?(.*)")
_SAMPLE = 200


def table_in(path: str, text: str, column: str | None) -> tuple[Table, int] | None:
    """The table and its column of SMILES, if it has one."""
    if _is_spaced(path, text):
        text = _with_tabs(lines_of(text))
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


def read_table(table: Table, column: int, saved: Saved, wishes: Wishes) -> Dataset:
    if not table.rows and not table.faults:
        raise HeedfulError("it has a header, but no rows", table.path)
    graphs = molecules([row.cells[column] for row in table.rows], wishes)
    for at, name in enumerate(table.names):
        for graph, value in zip(graphs, table.values(at), strict=True) if at != column else ():
            if isinstance(graph, Graph):
                graph.labels |= _labels(name, value)
    read = list(zip(table.rows, graphs, strict=True))
    read += [(Row(n, table.faulty_cells[n]), HeedfulError(fault)) for n, fault in table.faults]
    read.sort(key=lambda pair: pair[0].line)
    rows, is_sheet = [row for row, _ in read], not _is_spaced(table.path, saved.text)
    cells = as_written(table, rows, saved, is_sheet)
    return Dataset(table.path, [graph for _, graph in read], [row.line for row in rows], cells)


def _is_spaced(path: str, text: str) -> bool:
    """Whether spaces part each molecule from its name and values, as in a SMILES file."""
    lines = [line.strip() for line in lines_of(text[: 1 << 16]) if line.strip()]
    parts = [match.groups() for line in lines if (match := _SMI_LINE.match(line))]
    spaced = [
        (smiles, rest)
        for line, (smiles, rest) in zip(lines, parts, strict=True)
        if is_smiles(smiles) and not line[len(smiles) :].startswith("\t")
    ]
    if ending_of(path) in _SMI_ENDINGS:
        return any(rest for _, rest in spaced)
    is_named = bool(parts) and parts[0][0].lower() == "smiles" and not re.search("[\t,;]", lines[0])
    clear = [
        one
        for one, rest in spaced
        if len(one) > 2 and rest[:1] not in "\t,;|" and not is_smiles(rest.split()[0])
    ]
    return (is_named and bool(parts[0][1])) or 2 * len(clear) > len(lines)


def _with_tabs(lines: list[str]) -> str:
    """A header counts the columns. Without one, they are a name and the numbers that follow it."""
    parts = [match.groups() for line in lines if (match := _SMI_LINE.match(line))]
    filled = [(first, rest.split()) for first, rest in parts if first and first[0] != "#"]
    if "smiles" in filled[0][0].lower():
        columns = len(filled[0][1])
    else:
        ends = ([is_number(w) or w.lower() in BLANKS for w in words[:0:-1]] for _, words in filled)
        columns = 1 + min([*end, False].index(False) for end in ends)

    def cells(rest: str) -> list[str]:
        if "\t" in rest:
            return [rest]
        if (spare := len(words := rest.split()) - columns) < 0:
            return rest.split(" ")[:columns] if rest.count(" ") <= columns else words  # with blanks
        return [" ".join(words[: spare + 1]), *words[spare + 1 :]]

    return "\n".join(
        "" if first[:1] == "#" else "\t".join([first, *cells(rest)]) for first, rest in parts
    )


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
