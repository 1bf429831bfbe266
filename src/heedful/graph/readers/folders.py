"""The folders of the TU collection and of the Open Graph Benchmark."""

from __future__ import annotations

import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from heedful.files.datasets import lines_of, read_data
from heedful.files.errors import HeedfulError
from heedful.files.numbers import values_in
from heedful.files.tables import parse_table
from heedful.graph.graphs import SPLITS, Dataset, Graph, build, flat_labels


def read_folder(path: str) -> Dataset:
    for folder in (Path(path), Path(path, "raw")):
        if _found(folder / "num-node-list.csv"):
            return _read_ogb(path, folder)
        if indicators := sorted(folder.glob("*_graph_indicator.txt*")):
            return _read_tu(path, folder, indicators[0].name.partition("_graph_indicator")[0])
    message = "neither a TU folder (NAME_graph_indicator.txt) nor OGB's (raw/num-node-list.csv)"
    raise HeedfulError(message, path)


def _read_tu(path: str, folder: Path, name: str) -> Dataset:
    def part(ending: str, rows: int | None = None) -> Any:
        return _numbers(folder / f"{name}_{ending}.txt", rows)

    owners = part("graph_indicator").ravel()
    edges = _needed(part("A"), folder / f"{name}_A.txt") - 1
    if (
        edges.dtype.kind == "f"
        or edges.shape[1] != 2
        or ((edges < 0) | (edges >= len(owners))).any()
    ):
        raise HeedfulError(f"{name}_A.txt must have pairs of nodes from 1 to {len(owners):,}", path)
    ids = np.unique(owners)
    classes, values = part("graph_labels"), part("graph_attributes")
    labels = values if classes is None else classes
    if labels is not None:
        labels = labels.T if len(labels) == 1 < len(ids) else labels  # all on one line
        if len(labels) == ids.max(initial=0):  # a missing id is a graph without nodes
            ids = np.arange(1, len(labels) + 1)
        elif len(labels) != len(ids):
            raise HeedfulError(f"it has {len(ids):,} graphs, but {len(labels):,} labels", path)
    of_nodes = {
        "label": part("node_labels", len(owners)),
        "x": part("node_attributes", len(owners)),
    }
    of_edges = {
        "label": part("edge_labels", len(edges)),
        "edge_attr": part("edge_attributes", len(edges)),
    }
    # Neither nodes nor edges need come graph by graph.
    node_rows, edge_rows = (_rows_of(ids, one) for one in (owners, owners[edges[:, 0]]))

    def graph(index: int) -> Graph:
        nodes, inside = node_rows[index], edge_rows[index]
        if (owners[edges[inside]] != ids[index]).any():
            raise HeedfulError("an edge joins it to another graph")
        return build(
            len(nodes),
            nodes.searchsorted(edges[inside]),
            _picked(of_nodes, nodes),
            _picked(of_edges, inside),
            labels={} if labels is None else flat_labels([("y", labels[index])]),
            names=(nodes + 1).tolist(),
        )

    return Dataset(path, _each(graph, len(ids)), has_classes=classes is not None)


def _read_ogb(path: str, raw: Path) -> Dataset:
    def part(name: str, rows: int | None = None) -> Any:
        return _numbers(raw / f"{name}.csv", rows)

    sizes = part("num-node-list").ravel()
    counts = _needed(part("num-edge-list", len(sizes)), raw / "num-edge-list.csv").ravel()
    if any(one.dtype.kind == "f" or (one < 0).any() for one in (sizes, counts)):
        raise HeedfulError("the numbers of nodes and edges must be whole", path)
    node_at, edge_at = (np.concatenate([[0], one.cumsum()]) for one in (sizes, counts))
    edges = _needed(part("edge", edge_at[-1]), raw / "edge.csv")
    of_nodes = {"x": part("node-feat", node_at[-1]), "y": part("node-label", node_at[-1])}
    of_edges = {"edge_attr": part("edge-feat", edge_at[-1])}
    labels, has_classes = _ogb_labels(raw / "graph-label.csv", len(sizes))
    splits = _ogb_splits(raw.parent / "split", len(sizes) if labels else node_at[-1])
    if not labels and splits.any():
        of_nodes["split"] = np.array(["", *SPLITS])[splits]
    smiles = _ogb_smiles(raw.parent / "mapping" / "mol.csv", len(sizes))

    def graph(index: int) -> Graph:
        nodes, inside = (slice(*at[index : index + 2]) for at in (node_at, edge_at))
        return build(
            int(sizes[index]),
            edges[inside],
            _picked(of_nodes, nodes),
            _picked(of_edges, inside),
            labels=flat_labels([("y", labels[index])]) if labels else {},
            split=(None, *SPLITS)[splits[index]] if labels else None,
            smiles=smiles[index] if smiles else None,
        )

    return Dataset(path, _each(graph, len(sizes)), has_classes=has_classes or not labels)


def _ogb_labels(file: Path, graphs: int) -> tuple[list[list[Any]], bool]:
    if (found := _found(file)) is None:
        return [], False
    lines = lines_of(text := read_data(found))
    if len(lines) != graphs:
        raise HeedfulError(f"it has {len(lines):,} rows, where {graphs:,} are needed", found)
    return [values_in(line.replace('"', "").split(","), ",") for line in lines], "." not in text


def _ogb_splits(folder: Path, count: int) -> np.ndarray:
    """0 for none, or 1 more than the place in SPLITS."""
    splits = np.zeros(count, int)
    for scheme in sorted(folder.glob("*/"))[:1]:
        for number, name in enumerate(("train", "valid", "test"), 1):
            if (rows := _numbers(scheme / f"{name}.csv")) is not None:
                if rows.dtype.kind == "f" or ((rows < 0) | (rows >= count)).any():
                    raise HeedfulError(f"{name}.csv must have numbers below {count:,}", scheme)
                splits[rows] = number
    return splits


def _ogb_smiles(file: Path, graphs: int) -> list[str]:
    if (found := _found(file)) is None:
        return []
    table = parse_table(read_data(found), found, lambda *_: True)
    column = table.column(None, ["smiles"])
    return (
        [] if column is None or len(table.rows) != graphs else [r.cells[column] for r in table.rows]
    )


def _each(graph: Callable[[int], Graph], count: int) -> list[Graph | HeedfulError]:
    graphs: list[Graph | HeedfulError] = []
    for index in range(count):
        try:
            graphs.append(graph(index))
        except HeedfulError as error:
            graphs.append(error)
    return graphs


def _rows_of(ids: np.ndarray, owners: np.ndarray) -> list[np.ndarray]:
    order = owners.argsort(kind="stable")
    return np.split(order, owners[order].searchsorted(ids[1:]))


def _picked(features: dict[str, Any], rows: Any) -> dict[str, Any]:
    return {name: values[rows] for name, values in features.items() if values is not None}


def _found(file: Path) -> str | None:
    return next((str(one) for one in (file, Path(f"{file}.gz")) if one.is_file()), None)


def _needed(numbers: np.ndarray | None, file: Path) -> np.ndarray:
    if numbers is None:
        raise HeedfulError("no such file", file)
    return numbers


def _numbers(file: Path, rows: int | None = None) -> np.ndarray | None:  # [rows, columns]
    if (found := _found(file)) is None:
        return None
    text = read_data(found).replace(",", " ")
    kind = float if re.search(r"[.a-zA-Z]", text) else np.int64
    try:
        table = (
            np.loadtxt(io.StringIO(text), kind, ndmin=2) if text.strip() else np.zeros((0, 2), kind)
        )
    except ValueError as error:
        raise HeedfulError(
            f"not rows of numbers ({str(error).split(';')[0]:.100})", found
        ) from error
    if rows is not None and len(table) != rows:
        raise HeedfulError(f"it has {len(table):,} rows, where {rows:,} are needed", found)
    return table
