"""Edge lists: two nodes a line and then any features, with an optional table of the nodes."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Hashable
from typing import Any

from heedful.files.datasets import ending_of, lines_of, read_data
from heedful.files.errors import HeedfulError
from heedful.files.numbers import is_number, values_in
from heedful.files.tables import TABLE_ENDINGS, Table, parse_table
from heedful.graph.graphs import Dataset, from_attributes

ENDINGS = (".edges", ".edgelist", ".el")
_SOURCES = ("source", "src", "from", "u", "node1", "node_1", "id1", "id_1", "start", "head")
_TARGETS = ("target", "dst", "to", "v", "node2", "node_2", "id2", "id_2", "end", "tail")
_GRAPHS, _IDS = ("graph", "graph_id"), ("id", "node", "node_id", "name")
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")


def read_edge_list(path: str, text: str, nodes_path: str | None) -> Dataset:
    table = _table(path, text)
    graph = table.column(None, _GRAPHS)
    ends = [table.column(None, names) for names in (_SOURCES, _TARGETS)]
    if None in ends:
        ends = [at for at in range(len(table.names)) if at != graph][:2]  # type: ignore[assignment]
    if len(ends) < 2 or not table.rows:
        raise HeedfulError("neither an edge list nor a table with a column of SMILES", path)
    nodes: dict[str, dict[Hashable, dict[str, Any]]] = defaultdict(dict)
    edges: dict[str, list[tuple[Hashable, Hashable, dict[str, Any]]]] = defaultdict(list)
    for key, names, attributes in _entries(table, graph, ends):
        for name in names:
            nodes[key].setdefault(name, {})
        if len(names) == 2:
            edges[key].append((names[0], names[1], attributes))
    if nodes_path is not None:
        listed = parse_table(read_data(nodes_path), nodes_path, lambda *_: True)
        owner = listed.column(None, _GRAPHS)
        if (graph is None) != (owner is None):
            raise HeedfulError(
                "both it and the edge list need a graph column, or neither", nodes_path
            )
        ids = listed.column(None, _IDS)
        for key, names, attributes in _entries(
            listed, owner, [int(owner == 0) if ids is None else ids]
        ):
            nodes[key] |= dict.fromkeys(names, attributes)
    return Dataset(
        path, [from_attributes(nodes[key], edges[key], {}, False) for key in nodes if nodes[key]]
    )


def _table(path: str, text: str) -> Table:
    lines = ["" if line.lstrip().startswith(("#", "%")) else line for line in lines_of(text)]
    sample = [line for line in lines[:1000] if line.strip()]
    is_separated = 2 * sum(bool(re.match(r'\S*[\t,;|]|"', line)) for line in sample) > len(sample)
    if not is_separated and (ending_of(path) not in TABLE_ENDINGS or not re.search("[\t,;]", text)):
        # NetworkX writes attributes as a dictionary at the end of the line.
        lines = [
            "\t".join(re.sub(r"\{(?:'weight': (\S+))?\}|\{.*", r"\1", one).split()) for one in lines
        ]
    return parse_table("\n".join(lines), path, _is_header, ("source", "target", "src", "dst"))


def _is_header(first: list[str], others: list[list[str]]) -> bool:
    names = {cell.lower() for cell in first}
    if any({*pair} <= names for pair in zip(_SOURCES, _TARGETS, strict=True) if pair != ("u", "v")):
        return True
    below = (all(is_number(cell) for cell in cells if cell) for cells in zip(*others, strict=True))
    return any(
        numbers and cell and not is_number(cell)
        for cell, numbers in zip(first, below, strict=False)
    )


def _entries(
    table: Table, graph: int | None, ends: list[Any]
) -> list[tuple[str, list[Hashable], dict[str, Any]]]:
    """Each row's graph, nodes and other cells."""
    if table.faults:
        raise HeedfulError("line {} has {}".format(*table.faults[0]), table.path)
    others: dict[str, list[Any]] = {}
    for at, name in enumerate(table.names):
        if at != graph and at not in ends:
            cells = [row.cells[at] for row in table.rows]
            values = values_in(cells, table.separator)
            others[name] = [
                int(c) if _WHOLE.fullmatch(c) else v for c, v in zip(cells, values, strict=True)
            ]
    return [
        (
            "" if graph is None else cells[graph],
            [
                int(cells[at]) if _WHOLE.fullmatch(cells[at]) else cells[at]
                for at in ends
                if cells[at]
            ],
            {name: values[index] for name, values in others.items()},
        )
        for index, (_, cells) in enumerate(table.rows)
    ]
