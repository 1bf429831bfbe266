"""The folders of the TU collection and of the Open Graph Benchmark."""

from __future__ import annotations

import csv
import io
import re
from pathlib import Path
from typing import Any

import numpy as np

from heedful.files.datasets import lines_of, read_data
from heedful.files.errors import HeedfulError
from heedful.files.numbers import values_in
from heedful.files.splits import SPLITS
from heedful.files.tables import parse_table
from heedful.graph.graphs import MAX_NODES, Dataset, Graph, are_whole, build, each_read, flat_labels


def read_folder(path: str, encoding: str | None) -> Dataset:
    for folder in (Path(path), Path(path, "raw")):
        if _found(folder / "num-node-list.csv"):
            return _read_ogb(path, folder, encoding)
        if indicators := sorted(folder.glob("*_graph_indicator.txt*")):
            return _read_tu(path, folder, indicators[0].name.partition("_graph_indicator")[0])
    message = "neither a TU folder (NAME_graph_indicator.txt) nor OGB's (raw/num-node-list.csv)"
    raise HeedfulError(message, path)


def _read_tu(path: str, folder: Path, name: str) -> Dataset:
    def part(ending: str, rows: int | None = None) -> Any:
        return _numbers(folder / f"{name}_{ending}.txt", rows)

    owners = _whole_numbers(folder / f"{name}_graph_indicator.txt").ravel()
    if not len(owners):
        raise HeedfulError(f"{name}_graph_indicator.txt is empty", path)
    edges = _whole_numbers(folder / f"{name}_A.txt") - 1
    if edges.shape[1] != 2 or ((edges < 0) | (edges >= len(owners))).any():
        raise HeedfulError(f"{name}_A.txt must have pairs of nodes from 1 to {len(owners):,}", path)
    ids = np.unique(owners)
    classes, values = part("graph_labels"), part("graph_attributes")
    labels = values if classes is None else classes
    if labels is not None:
        labels = labels.T if len(labels) == 1 < len(ids) else labels  # all on one line
        if ids[0] > 0 and len(labels) == ids[-1]:  # a missing id is a graph without nodes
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

    return Dataset(path, each_read(graph, range(len(ids))), has_classes=classes is not None)


def _read_ogb(path: str, raw: Path, encoding: str | None) -> Dataset:
    def part(name: str, rows: int | None = None) -> Any:
        return _numbers(raw / f"{name}.csv", rows)

    sizes = _whole_numbers(raw / "num-node-list.csv").ravel()
    counts = _whole_numbers(raw / "num-edge-list.csv", len(sizes)).ravel()
    if not 0 < len(sizes) == len(counts):
        raise HeedfulError("num-node-list.csv and num-edge-list.csv need one number a graph", path)
    if sizes.max() > MAX_NODES:
        raise HeedfulError(f"a graph has more than {MAX_NODES:,} nodes", path)
    node_at, edge_at = (np.concatenate([[0], one.cumsum()]) for one in (sizes, counts))
    edges = _whole_numbers(raw / "edge.csv", edge_at[-1])
    of_nodes = {"x": part("node-feat", node_at[-1]), "y": part("node-label", node_at[-1])}
    of_edges = {"edge_attr": part("edge-feat", edge_at[-1])}
    labels, has_classes = _ogb_labels(raw / "graph-label.csv", len(sizes), encoding)
    splits = _ogb_splits(raw.parent / "split", len(sizes) if labels else node_at[-1])
    smiles = _ogb_smiles(raw.parent / "mapping" / "mol.csv", len(sizes))

    def graph(index: int) -> Graph:
        nodes, inside = (slice(*at[index : index + 2]) for at in (node_at, edge_at))
        features = _picked(of_nodes, nodes)
        if splits and not labels:
            features["split"] = [splits.get(node, "") for node in range(nodes.start, nodes.stop)]
        return build(
            int(sizes[index]),
            edges[inside],
            features,
            _picked(of_edges, inside),
            labels=flat_labels([("y", labels[index])]) if labels else {},
            split=splits.get(index) if labels else None,
            smiles=smiles[index] if smiles else None,
        )

    return Dataset(path, each_read(graph, range(len(sizes))), has_classes=has_classes or not labels)


def _ogb_labels(file: Path, graphs: int, encoding: str | None) -> tuple[list[list[Any]], bool]:
    if (found := _found(file)) is None:
        return [], False
    lines = lines_of(text := read_data(found, encoding))
    filled = [at for at, line in enumerate(lines) if line.strip(" \t,;")]
    if len(filled) == graphs:
        lines = [lines[at] for at in filled]
    elif max(filled, default=0) < graphs:  # the blank lines before that are missing labels
        del lines[graphs:]
    if len(lines) != graphs:
        raise HeedfulError(f"it has {len(lines):,} rows, where {graphs:,} are needed", found)
    separator = next((one for one in "\t;" if one in text), ",")
    try:
        rows = [next(csv.reader([line], delimiter=separator)) or [""] for line in lines]
    except csv.Error as error:
        raise HeedfulError(f"not rows of labels ({error})", found) from error
    has_fractions = "." in text or any("," in cell for row in rows for cell in row)
    return [values_in(row, separator) for row in rows], not has_fractions


def _ogb_splits(folder: Path, count: int) -> dict[int, str]:
    splits: dict[int, str] = {}
    for scheme in sorted(folder.glob("*/"))[:1]:
        for name, part in zip(("train", "valid", "test"), SPLITS, strict=True):
            if _found(file := scheme / f"{name}.csv"):
                if ((rows := _whole_numbers(file)) >= count).any():
                    raise HeedfulError(f"{name}.csv must have numbers below {count:,}", scheme)
                splits |= dict.fromkeys(rows.ravel().tolist(), part)
    return splits


def _ogb_smiles(file: Path, graphs: int) -> list[str]:
    if (found := _found(file)) is None:
        return []
    table = parse_table(read_data(found), found, lambda *_: True)
    column = table.column(None, ["smiles"])
    return [] if column is None or len(table.rows) != graphs else table.cells(column)


def _rows_of(ids: np.ndarray, owners: np.ndarray) -> list[np.ndarray]:
    order = owners.argsort(kind="stable")
    return np.split(order, owners[order].searchsorted(ids[1:]))


def _picked(features: dict[str, Any], rows: Any) -> dict[str, Any]:
    return {name: values[rows] for name, values in features.items() if values is not None}


def _found(file: Path) -> str | None:
    return next((str(one) for one in (file, Path(f"{file}.gz")) if one.is_file()), None)


def _whole_numbers(file: Path, rows: int | None = None) -> np.ndarray:
    if (numbers := _numbers(file, rows)) is None:
        raise HeedfulError("no such file", file)
    if not are_whole(numbers) or (numbers < 0).any():
        raise HeedfulError("its numbers must be whole, and not negative", file)
    return numbers.astype(np.int64, copy=False)


def _numbers(file: Path, rows: int | None = None) -> np.ndarray | None:  # [rows, columns]
    if (found := _found(file)) is None:
        return None
    text = read_data(found)
    if "#" in text:  # NumPy's comments, but not a spreadsheet's #N/A
        text = re.sub(r"(?m)^#(?![A-Z]).*", "", text)
    # Semicolons are what spreadsheets use when the comma is taken.
    text = text.replace(",", "." if ";" in text else " ").replace(";", " ")
    text = text.replace('"', " ").replace("\u2212", "-")
    kind = float if re.search(r"[.a-zA-Z]", text) else np.int64
    try:
        table = (
            np.loadtxt(io.StringIO(text), kind, comments=None, ndmin=2)
            if text.strip()
            else np.zeros((0, 2), kind)
        )
    except ValueError as error:
        raise HeedfulError(
            f"not rows of numbers ({str(error).split(';')[0]:.100})", found
        ) from error
    if rows is not None and len(table) != rows:
        raise HeedfulError(f"it has {len(table):,} rows, where {rows:,} are needed", found)
    return table
