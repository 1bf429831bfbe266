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
_SOURCES, _TARGETS = ("source", "src", "from"), ("target", "dst", "to")
_GRAPHS, _COUNTERS = ("graph", "graph_id"), ("id", "index", "edge", "edge_id")
_WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,17})(?:\.0)?")
_COMMENT = re.compile(r"\s*[#%]([\s#%]|$|[^,;\t]*$)")


def read_edge_list(path: str, text: str, nodes_path: str | None) -> Dataset:
    table = _table(path, text)
    graph = table.column(None, _GRAPHS)
    nodes: dict[str, dict[Hashable, dict[str, Any]]] = defaultdict(dict)
    edges: dict[str, list[tuple[Hashable, Hashable, dict[str, Any]]]] = defaultdict(list)
    for key, names, attributes in _entries(table, graph, _ends(table, graph)):
        for name in names:
            nodes[key].setdefault(name, {})
        if len(names) == 2:
            edges[key].append((names[0], names[1], attributes))
    if nodes_path is not None:
        _add_nodes(nodes, nodes_path, graph is not None)
    labels = _take_labels(edges)
    return Dataset(
        path, [from_attributes(nodes[key], edges[key], labels[key], False) for key in nodes]
    )


def _table(path: str, text: str) -> Table:
    lines = ["" if _COMMENT.match(line) else line for line in lines_of(text)]
    if text.startswith("%%MatrixMarket") and any(lines):
        lines[lines.index(next(filter(None, lines)))] = ""  # its sizes
    sample = [line for line in lines[:1000] if line.strip()]
    is_separated = 2 * sum(bool(re.match(r'\S*[\t,;|]|"', line)) for line in sample) > len(sample)
    is_table = ending_of(path) in TABLE_ENDINGS
    if not is_separated and not (is_table and re.search("[\t,;]", text)):
        # NetworkX writes attributes as a dictionary at the end of the line.
        plain = (re.sub(r"\{(?:'weight': (\S+))?\}|\{.*", r"\1", one) for one in lines)
        lines = ["\t".join(one.split()) for one in plain]

    def is_header(first: list[str], others: list[list[str]]) -> bool:
        """Names above numbers; or, in a table, two names that are never nodes again."""
        below = (
            all(is_number(cell) for cell in cells if cell) for cells in zip(*others, strict=True)
        )
        if any(
            numbers and cell and not is_number(cell)
            for cell, numbers in zip(first, below, strict=False)
        ):
            return True
        later = {cell for row in others for cell in row[:2]}
        is_new = is_table and len(later) < 1.5 * len(others) and later.isdisjoint(first[:2])
        return is_new and not any(map(is_number, first[:2]))

    def is_data(cells: list[str]) -> bool:
        return len(cells) > 1 and all(map(is_number, cells[:2]))

    return parse_table(
        "\n".join(lines), path, is_header, (*_SOURCES[:2], *_TARGETS[:2]), None, is_data
    )


def _ends(table: Table, graph: int | None) -> list[int]:
    """By their names, or else the first two columns that do not just number the rows."""
    words = [re.split(r"[\W_]+", name.lower()) for name in table.names]
    named = [
        [at for one in side for at, own in enumerate(words) if one in own]
        for side in (_SOURCES, _TARGETS)
    ]
    if all(named):
        return [found[0] for found in named]
    free = [at for at in range(len(words)) if at != graph]
    is_unnamed = table.names[0] == "1" and table.names[1:2] != ["2"]
    if len(free) > 2 and (is_unnamed or table.names[free[0]].lower() in _COUNTERS):
        del free[0]
    if len(free) < 2 or not table.rows:
        raise HeedfulError("neither an edge list nor a table with a column of SMILES", table.path)
    return free[:2]


def _add_nodes(nodes: dict[str, dict[Hashable, dict[str, Any]]], path: str, by_graph: bool) -> None:
    """The table's column of ids is the one that has most of the edge list's nodes."""
    table, known = parse_table(read_data(path), path, lambda *_: True), set().union(*nodes.values())
    if by_graph != ((owner := table.column(None, _GRAPHS)) is not None):
        raise HeedfulError("both it and the edge list need a graph column, or neither", path)
    shared = {
        at: len(known & {_name(row.cells[at]) for row in table.rows}) + (name.lower() == "id") / 2
        for at, name in enumerate(table.names)
        if at != owner
    }
    if 2 * max(shared.values(), default=0) < min(len(known), len(table.rows)):
        raise HeedfulError("none of its columns has the edge list's nodes", path)
    for key, names, attributes in _entries(table, owner, [max(shared, key=shared.__getitem__)]):
        nodes[key] |= dict.fromkeys(names, attributes)


def _take_labels(
    edges: dict[str, list[tuple[Any, Any, dict[str, Any]]]],
) -> dict[str, dict[str, Any]]:
    """Among several graphs, a column that never varies within one is about the graph."""
    labels: dict[str, dict[str, Any]] = defaultdict(dict)
    rows = {key: [attributes for _, _, attributes in some] for key, some in edges.items()}
    for name in list(next(iter(rows.values()))[0]) if len(rows) > 1 else ():
        if all(one[name] == some[0][name] for some in rows.values() for one in some):
            for key, some in rows.items():
                labels[key][name] = [one.pop(name) for one in some][0]  # noqa: RUF015 (pops all)
    return labels


def _entries(
    table: Table, graph: int | None, ends: list[int]
) -> list[tuple[str, list[Hashable], dict[str, Any]]]:
    """Each row's graph, nodes and other cells."""
    if table.faults:
        raise HeedfulError("line {} has {}".format(*table.faults[0]), table.path)
    others: dict[str, list[Any]] = {}
    for at, name in enumerate(table.names):
        if at != graph and at not in ends:
            cells = [row.cells[at] for row in table.rows]
            both = zip(cells, values_in(cells, table.separator), strict=True)
            others[name] = [int(c) if _WHOLE.fullmatch(c) and "." not in c else v for c, v in both]
    return [
        (
            "" if graph is None else cells[graph],
            names,
            {name: values[index] for name, values in others.items()},
        )
        for index, (_, cells) in enumerate(table.rows)
        if (names := [_name(cells[at]) for at in ends if cells[at]])
    ]


def _name(cell: str) -> Hashable:
    return int(whole[1]) if (whole := _WHOLE.fullmatch(cell)) else cell
