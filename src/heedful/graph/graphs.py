"""A graph as every reader gives it. No torch."""

from __future__ import annotations

import logging
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from heedful.files.datasets import check_cells
from heedful.files.errors import HeedfulError

Item = TypeVar("Item")
Features = dict[str, np.ndarray]  # by name, [rows, columns] of integers, floats or strings
Value = float | str | None

MAX_NODES = 5_000_000
_LARGEST = 1e100  # beyond it a number counts as infinite, since its square could be
# A molecule's `x` has the Open Graph Benchmark's chiral tag, which depends on the order of the
# atoms. Models read R and S from this feature instead.
CIP, CHIRAL_TAG = "cip", 1


@dataclass
class Graph:
    nodes: int
    edges: np.ndarray  # [edges, 2]: source and target. An undirected edge is there both ways.
    node_features: Features = field(default_factory=dict)  # and node labels, and their split
    edge_features: Features = field(default_factory=dict)
    descriptors: np.ndarray | None = None  # of a whole molecule
    labels: dict[str, Value] = field(default_factory=dict)
    pairs: np.ndarray | None = None  # [pairs, 3]: two nodes, and 1 or 0 for a link, or NaN
    names: Sequence[int | str] | None = None  # of the nodes, if not 0, 1, 2...
    split: str | None = None
    smiles: str | None = None
    whole: Graph | None = None  # what it was before some links were hidden

    def name(self, node: int) -> int | str:
        return int(node) if self.names is None else self.names[node]


@dataclass
class Dataset:
    """Every row or graph of an input, in order: what it is, or why it could not be read."""

    path: str
    graphs: list[Graph | HeedfulError]
    lines: Sequence[int] = ()
    cells: Sequence[Mapping[str, str]] = ()  # of a table
    has_classes: bool = False  # its format says that the labels are classes


class GraphOptions(NamedTuple):
    """What a reader is told beside the path."""

    column: str | None = None  # of SMILES
    nodes: str | None = None  # a table of an edge list's nodes
    descriptors: bool = False
    jobs: int | None = None
    encoding: str | None = None
    canonical_tags: bool = False  # chiral tags as the canonical SMILES has them
    names: Sequence[str] = ()  # of a model's targets and features, which a file may capitalise


def build(
    nodes: int,
    edges: Any,
    node_features: Mapping[str, Any] | None = None,
    edge_features: Mapping[str, Any] | None = None,
    *,
    directed: bool = False,
    **fields: Any,
) -> Graph:
    """Checks the parts against each other. Unless `directed`, each edge comes once each way."""
    if not 0 < nodes <= MAX_NODES:
        raise HeedfulError(
            f"it has more than {MAX_NODES:,} nodes" if nodes > 0 else "it has no nodes"
        )
    edges = node_numbers(edges, nodes, "edge")
    of_nodes = _features(node_features, nodes, "node")
    of_edges = _features(edge_features, len(edges), "edge")
    if not directed:
        both = np.concatenate([edges, edges[:, ::-1]])
        kept = np.unique(both[:, 1] * nodes + both[:, 0], return_index=True)[1]
        of_edges = {name: values[kept % len(edges)] for name, values in of_edges.items()}
        edges = both[kept]
    return Graph(nodes, edges, of_nodes, of_edges, **fields)


def each_read(read: Callable[[Item], Graph], items: Iterable[Item]) -> list[Graph | HeedfulError]:
    """A graph that cannot be read spoils no other."""
    graphs: list[Graph | HeedfulError] = []
    for item in items:
        try:
            graphs.append(read(item))
        except HeedfulError as error:
            graphs.append(error)
    return graphs


def node_numbers(pairs: Any, nodes: int, what: str) -> np.ndarray:  # [pairs, 2]
    array = _array(pairs, f"the {what}s")
    if not array.size:
        return np.zeros((0, 2), np.int64)
    if array.ndim != 2 or array.shape[1] != 2 or not are_whole(array):
        raise HeedfulError(f"each {what} must be two node numbers")
    if len(wrong := array[(array < 0) | (array >= nodes)]):
        raise HeedfulError(f"one {what} has node {wrong[0]}, but the nodes are 0 to {nodes - 1}")
    return array.astype(np.int64)


def are_whole(array: np.ndarray) -> bool:
    """Also as floats, which is how NumPy and pandas often write them."""
    if array.dtype.kind == "f":
        return bool(((abs(array) < 2**53) & (array == np.trunc(array))).all())
    return array.dtype.kind in "iu"


def from_attributes(
    nodes: Mapping[Hashable, Mapping[str, Any]],
    edges: Sequence[tuple[Hashable, Hashable, Mapping[str, Any]]],
    labels: Mapping[str, Any],
    directed: bool,
) -> Graph:
    """For the formats in which nodes have names, and anything may have attributes."""
    names = list(dict.fromkeys([*nodes, *(end for edge in edges for end in edge[:2])]))
    number = {name: index for index, name in enumerate(names)}
    return build(
        len(names),
        [(number[source], number[target]) for source, target, _ in edges],
        _columns([nodes.get(name, {}) for name in names]),
        _columns([attributes for _, _, attributes in edges]),
        directed=directed,
        labels=flat_labels(labels.items()),
        names=[int(name) if isinstance(name, int | np.integer) else str(name) for name in names],
    )


def flat_labels(labels: Iterable[tuple[str, Any]]) -> dict[str, Value]:
    """A list `y` becomes `y.0`, `y.1` and so on."""
    flat: dict[str, Value] = {}
    for name, value in labels:
        values = np.ravel(np.array(value, dtype=object)).tolist()
        for index, one in enumerate(values):
            flat[name if len(values) == 1 else f"{name}.{index}"] = value_of(one)
    return flat


def value_of(raw: Any) -> Value:
    if isinstance(raw, str):
        return unicodedata.normalize("NFC", raw).strip() or None
    if isinstance(raw, np.number | np.bool_):
        raw = float(raw)
    if isinstance(raw, int | float):
        return float(raw) if abs(raw) <= _LARGEST else None
    return None


def of_one_kind(name: Any, values: list[Any]) -> list[Any]:
    """A column as text, or with its few texts as blanks."""
    present = [value for value in values if value is not None]
    if not (texts := [value for value in present if isinstance(value, str)]):
        return values
    if 5 * len(texts) <= len(present):
        message = "warning: %a is mostly numbers, so %d cells such as %a count as blank"
        logging.getLogger("heedful").warning(message, name, len(texts), texts[0][:40])
        return [None if isinstance(value, str) else value for value in values]
    if 2 * len(texts) <= len(present):
        message = "warning: %a has cells such as %a, so its numbers count as text"
        logging.getLogger("heedful").warning(message, name, texts[0][:40])
    return [None if value is None else str(value) for value in values]


def _columns(rows: Sequence[Mapping[str, Any]]) -> Features:
    columns, names = {}, dict.fromkeys(name for row in rows for name in row)
    check_cells(len(rows), len(names))
    for name in names:
        values = of_one_kind(name, [row.get(name) for row in rows])
        present = [value for value in values if value is not None]
        if present and isinstance(present[0], str):
            columns[str(name)] = np.array([one or "" for one in values])
        elif present and not isinstance(present[0], Mapping):
            blank = np.full(np.shape(present[0]), np.nan)
            columns[str(name)] = _array([blank if one is None else one for one in values], name)
    return columns


def _features(given: Mapping[str, Any] | None, rows: int, what: str) -> Features:
    found = {}
    for name, values in (given or {}).items():
        if values is not None and rows:
            if (array := _array(values, name)).shape[:1] != (rows,):
                count = len(array) if array.ndim else 1
                raise HeedfulError(f"{name} has {count:,} rows for {rows:,} {what}s")
            if array.dtype == np.float64:
                array = np.where(abs(array) > _LARGEST, np.copysign(np.inf, array), array)
            if array.size:
                found[name] = array.reshape(rows, -1)
    return found


def _array(values: Any, name: str) -> np.ndarray:
    try:
        array = np.asarray(values)
        return array.astype(float) if array.dtype == object else array  # None becomes NaN
    except (ValueError, TypeError, OverflowError) as error:
        raise HeedfulError(
            f"{name} must be rows of equal length, all numbers or all text"
        ) from error
