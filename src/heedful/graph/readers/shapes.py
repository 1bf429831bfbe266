"""Files that could pass for edge lists and are none. Each is refused by its name."""

from __future__ import annotations

import re
from collections.abc import Sequence

from heedful.files.datasets import ending_of
from heedful.files.errors import HeedfulError
from heedful.files.numbers import is_number
from heedful.files.tables import TABLE_ENDINGS, Table

_AS_TABLE, _AS_GRAPH = "a CSV table with a column of SMILES", "GraphML or an edge list"
# A format's name, its endings, and what its text has.
_FORMATS = {
    _AS_TABLE: [
        ("an SDF or MOL file", ".sdf .sd .mol .rxn", r"^M  END\s*$|^[ \d]{6}.{20,40}V[23]000\s*$"),
        ("a MOL2 file", ".mol2", r"^@<TRIPOS>"),
        ("a PDB file", ".pdb .pdbqt .ent", r"^(ATOM  |HETATM)[ \d]{4}\d "),
        ("a CIF file", ".cif .mmcif", r"^_atom_site[._]"),
        ("an XYZ file", ".xyz", r"\A *\d+ *\n.*\n *[A-Z][a-z]?([ \t]+-?\d*\.\d+){3}"),
        ("a FASTA file", ".fasta .fa", r"\A>.*\n[A-Z]{10}"),
        ("a workbook", ".xlsx .xlsm .xls .ods", None),
        ("a Parquet file", ".parquet", None),
    ],
    _AS_GRAPH: [
        ("a Graphviz DOT file", ".dot .gv", r'^(strict +)?(di)?graph\b *("[^"\n]*"|\w+)?\s*\{'),
        ("a GEXF file", ".gexf", r"<gexf\b"),
        ("a Pajek file", ".paj", r"(?i:^\*vertices +\d)"),
        ("a DIMACS file", ".dimacs", r"^p (edge|col|sp|max|min) +\d+ +\d+\s*$"),
        ("a LEDA file", ".gw .leda", r"^LEDA\.GRAPH"),
        ("a UCINET DL file", ".dl", r"(?i:\Adl\s+n\s*=)"),
        ("a GDF file", ".gdf", r"\Anodedef>"),
        ("a Trivial Graph Format file", ".tgf", None),
        ("a graph6 file", ".g6 .s6", r"\A>>(graph|sparse)6<<"),
        ("an adjacency list", ".adjlist", None),
        ("a dense matrix", ".npy .npz .mat", r"\A%%MatrixMarket matrix array"),
        ("a pickle", ".pkl .pickle .gpickle .pt .pth", None),
    ],
}
_SAMPLE = 1000


def refuse_other_formats(path: str, text: str = "") -> None:
    for remedy, formats in _FORMATS.items():
        for name, endings, signature in formats:
            is_signed = signature and re.search(signature, text[: 1 << 16], re.MULTILINE)
            if is_signed or ending_of(path) in endings.split():
                raise HeedfulError(f"it is {name}, which is not read; save it as {remedy}", path)


def check_edge_list(table: Table, free: Sequence[int], is_declared: bool) -> None:
    """For a table whose header names no source and target. The first two `free` columns may be."""
    if len(free) < 2 or not table.rows:
        raise HeedfulError("neither an edge list nor a table with a column of SMILES", table.path)
    if fault := _fault(table, free, is_declared):
        advice = "if it is one, call its columns source and target"
        message = f"neither an edge list nor a table with a column of SMILES: {fault} ({advice})"
        raise HeedfulError(message, table.path)


def _fault(table: Table, free: Sequence[int], is_declared: bool) -> str | None:
    if _is_matrix(table):
        return "it is an adjacency matrix"
    rows = [[cells[at] for at in free] for _, cells in table.rows[:_SAMPLE] if cells[free[0]]]
    sources, targets, *others = ({row[at] for row in rows} - {""} for at in range(len(free)))
    if fraction := next((c for c in sorted(sources | targets) if _is_fraction(c)), None):
        return f"{fraction} is no node's name"
    if others and len(sources | targets) <= 2 < len(rows) and len(free) == len(table.names):
        return "it is a matrix of flags"
    lengths = {sum(map(bool, row)) for row in rows} | {len(free) + 1 for _ in table.faults}
    further = {cell for row in rows for cell in row[2:] if cell}
    has_columns = table.header and ending_of(table.path) in TABLE_ENDINGS
    if not has_columns and len(lengths) > 1 and further:
        if len(sources) == len(rows) and 2 * len(further & sources) > len(further):
            return "it is an adjacency list"
        if len(lengths - {1}) > 2:
            return "its lines differ in length"
    if is_declared or sources & targets:
        return None
    if others and not all(map(is_number, sources)) and sources & others[0]:
        return "its second column joins the first to the third"
    differ = all(map(is_number, sources)) != all(map(is_number, targets))
    if len(sources) == len(rows) > 1 and (differ or table.header or len(others) > 1):
        return "its first column only names the rows"
    return None


def _is_fraction(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?\d*[.,]\d*[1-9]\d*(e[-+]?\d+)?", cell)) and not re.fullmatch(
        r"\d\.\d+e\+\d+|\d{4}\.\d{4,5}",
        cell,  # NumPy's whole numbers, and arXiv's papers
    )


def _is_matrix(table: Table) -> bool:
    """A square of numbers, which may have the nodes' names above it and to its left."""
    rows, width = [row.cells for row in table.rows], len(table.names)
    for size in (width, width - 1):
        if size < 3 or len(rows) - size not in (0, 1):
            continue
        square = [row[-size:] for row in rows[-size:]]
        cells = {cell for row in square for cell in row}
        if not all(is_number(cell) for cell in cells if cell):
            continue
        is_symmetric = square == [list(column) for column in zip(*square, strict=True)]
        is_hollow = all(not re.search("[1-9]", square[at][at]) for at in range(size))
        is_labelled = [row[0] for row in rows[-size:]] in (table.names[-size:], rows[0][-size:])
        if is_symmetric or is_hollow or is_labelled or len(cells) <= 2 or size > 5:
            return True
    return False
