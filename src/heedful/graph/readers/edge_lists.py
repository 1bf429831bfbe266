"""Edge lists: two nodes a line and then any features, with an optional table of the nodes."""

from __future__ import annotations

import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable
from typing import Any, NamedTuple

from heedful.files.datasets import ending_of, lines_of, read_data
from heedful.files.errors import HeedfulError
from heedful.files.numbers import is_number
from heedful.files.tables import TABLE_ENDINGS, Table, parse_table
from heedful.graph.graphs import Dataset, GraphOptions, from_attributes, of_one_kind
from heedful.graph.readers.shapes import check_edge_list

ENDINGS = (".edges", ".edgelist", ".el")
_SOURCES, _TARGETS = ("source", "src", "from"), ("target", "dst", "to")
_GRAPHS, _COUNTERS = ("graph", "graph_id"), ("id", "index", "edge", "edge_id")
_WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,17})(?:\.0)?")
_COMMENT = re.compile(r"\s*[#%]([\s#%]|$|[^,;\t]*$)")


class _EdgeRow(NamedTuple):
    line: int
    graph: str
    names: list[Hashable]  # of its nodes
    attributes: dict[str, Any]


def read_edge_list(path: str, text: str, options: GraphOptions) -> Dataset:
    table = _table(path, text)
    if not table.rows and not table.faults:
        raise HeedfulError("it has a header, but no nodes", path)
    graph = table.column(None, _GRAPHS)
    entries = _entries(table, graph, _ends(table, graph))
    labels = _take_labels(entries)
    _settle_kinds(entries)
    nodes: dict[str, dict[Hashable, dict[str, Any]]] = defaultdict(dict)
    edges: dict[str, list[tuple[Hashable, Hashable, dict[str, Any]]]] = defaultdict(list)
    for _, key, names, attributes in entries:
        for name in names:
            nodes[key].setdefault(name, {})
        if len(names) == 2:
            edges[key].append((names[0], names[1], attributes))
    if halves := [one for one in entries if len(one.names) == 1 and any(one.attributes.values())]:
        message = "warning: %a: line %d has only one node, %a, so it is no edge"
        logging.getLogger("heedful").warning(message, path, halves[0].line, *halves[0].names)
    if options.nodes is not None:
        _add_nodes(nodes, options.nodes, options.encoding, graph is not None)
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
    if all(named) and named[0][0] != named[1][0]:
        return [found[0] for found in named]
    free = [at for at in range(len(words)) if at != graph]
    is_unnamed = table.names[0] == "1" and table.names[1:2] != ["2"]
    if len(free) > 2 and (is_unnamed or table.names[free[0]].lower() in _COUNTERS):
        del free[0]
    check_edge_list(table, free, is_declared=ending_of(table.path) in ENDINGS)
    return free[:2]


def _add_nodes(
    nodes: dict[str, dict[Hashable, dict[str, Any]]],
    path: str,
    encoding: str | None,
    by_graph: bool,
) -> None:
    """The table's column of ids is the one that has most of the edge list's nodes."""
    known = set().union(*nodes.values())

    def is_header(first: list[str], others: list[list[str]]) -> bool:
        """Unless it begins with a node that has no other row."""
        node = _name(first[0])
        return node not in known or any(_name(row[0]) == node for row in others)

    table = parse_table(read_data(path, encoding), path, is_header, ("id",))
    if by_graph != ((owner := table.column(None, _GRAPHS)) is not None):
        raise HeedfulError("both it and the edge list need a graph column, or neither", path)
    shared = {
        at: len(known & set(map(_name, table.cells(at)))) + (name.lower() == "id") / 2
        for at, name in enumerate(table.names)
        if at != owner
    }
    if 2 * max(shared.values(), default=0) < max(2, min(len(known), len(table.rows))):
        raise HeedfulError("none of its columns has the edge list's nodes", path)
    listed: dict[tuple[str, Hashable], _EdgeRow] = {}
    _settle_kinds(entries := _entries(table, owner, [max(shared, key=shared.__getitem__)]))
    for entry in entries:
        (name,) = entry.names
        if (first := listed.setdefault((entry.graph, name), entry)).attributes != entry.attributes:
            raise HeedfulError(
                f"lines {first.line} and {entry.line} are both of {name!r:.40}", path
            )
        nodes[entry.graph][name] = entry.attributes


def _take_labels(entries: list[_EdgeRow]) -> dict[str, dict[str, Any]]:
    """Among several graphs, a column that never varies within one is about the graph."""
    labels: dict[str, dict[str, Any]] = defaultdict(dict)
    rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
    linked = {entry.graph for entry in entries if len(entry.names) == 2}
    for entry in entries:
        if len(entry.names) == 2 or entry.graph not in linked:
            rows[entry.graph].append(entry.attributes)
    for name in list(entries[0].attributes) if len(rows) > 1 else ():
        if all(one[name] == some[0][name] for some in rows.values() for one in some):
            for key, some in rows.items():
                labels[key][name] = some[0][name]
            for entry in entries:
                del entry.attributes[name]
    return labels


def _settle_kinds(entries: list[_EdgeRow]) -> None:
    """Over the whole table, or a column could be text in one graph and numbers in the next."""
    for name in entries[0].attributes:
        values = of_one_kind(name, [entry.attributes[name] for entry in entries])
        for entry, value in zip(entries, values, strict=True):
            entry.attributes[name] = value


def _entries(table: Table, graph: int | None, ends: list[int]) -> list[_EdgeRow]:
    if table.faults:
        raise HeedfulError("line {} has {}".format(*table.faults[0]), table.path)
    others: dict[str, list[Any]] = {}
    for at, name in enumerate(table.names):
        if at != graph and at not in ends:
            both = zip(table.cells(at), table.values(at), strict=True)
            others[name] = [int(c) if _WHOLE.fullmatch(c) and "." not in c else v for c, v in both]
    entries = [
        _EdgeRow(
            line,
            "" if graph is None else cells[graph],
            names,
            {name: values[index] for name, values in others.items()},
        )
        for index, (line, cells) in enumerate(table.rows)
        if (names := [_name(cells[at]) for at in ends if cells[at]])
    ]
    if not entries:
        raise HeedfulError("it has no nodes", table.path)
    lacking = [entry.line for entry in entries if not entry.graph]
    if 0 < len(lacking) < len(entries):  # as where a spreadsheet had merged cells
        raise HeedfulError(f"line {lacking[0]} does not say which graph it is of", table.path)
    return entries


def _name(cell: str) -> Hashable:
    return (
        int(whole[1]) if (whole := _WHOLE.fullmatch(cell)) else unicodedata.normalize("NFC", cell)
    )
