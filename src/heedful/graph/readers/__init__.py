"""From a path, or from graphs in memory, to a `Dataset`. No torch."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from heedful.files.datasets import ending_of, read_saved
from heedful.files.errors import HeedfulError
from heedful.graph.graphs import Dataset, Graph, GraphOptions
from heedful.graph.readers import edge_lists, folders, graphml, molecules, objects, shapes
from heedful.graph.readers.smiles_files import is_smiles

_GML = re.compile(r"^\s?graph\s*\[\s*$|\Agraph\s*\[", re.MULTILINE)


def is_path(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


def sources_in(data: Any) -> list[Any]:
    """Several paths, or else one source: a path, a graph, or a collection of graphs or SMILES."""
    is_graph = isinstance(data, Mapping) or hasattr(data, "is_directed")
    if (
        is_path(data)
        or is_graph
        or not (isinstance(data, Iterable) or hasattr(data, "__getitem__"))
    ):
        return [data if is_path(data) else [data]]
    items = list(data)
    are_texts = all(isinstance(one, str) and not os.path.lexists(one) for one in items)
    if are_texts and 2 * sum(map(is_smiles, items)) > len(items):
        return [[{"smiles": one} for one in items]]
    return items if items and all(map(is_path, items)) else [items]


def read_dataset(source: Any, options: GraphOptions) -> Dataset:
    dataset = _read(source, options)
    names = {*options.names, *(name.rpartition(".")[0] for name in options.names)}
    spellings = {name.casefold(): name for name in sorted(names)}
    for graph in (one for one in dataset.graphs if isinstance(one, Graph) and names):
        for columns in (graph.labels, graph.node_features, graph.edge_features):
            _respell(columns, columns.keys() - names, spellings)
    return dataset


def _respell(columns: dict[str, Any], names: Iterable[str], spellings: Mapping[str, str]) -> None:
    for name in sorted(names):
        if (known := spellings.get(name.casefold(), name)) not in columns:
            columns[known] = columns.pop(name)


def _read(source: Any, options: GraphOptions) -> Dataset:
    if options.nodes is not None and (not is_path(source) or Path(source).is_dir()):
        raise HeedfulError("--nodes goes with the file of an edge list")
    if not is_path(source):
        return objects.read_objects("graphs", source, options)
    if Path(path := os.fspath(source)).is_dir():
        return folders.read_folder(path, options.encoding)
    if Path(path).is_file():
        shapes.refuse_other_formats(path)
    saved, ending = read_saved(path, options.encoding), ending_of(path)
    shapes.refuse_other_formats(path, text := saved.text)
    is_gml = ending == ".gml" or _GML.search(text[:4096])
    if not (start := text.lstrip()[:1]):
        raise HeedfulError("it is empty", path)
    if options.nodes is not None:
        if start in "<{" or is_gml:
            raise HeedfulError("--nodes goes with the file of an edge list", path)
        return edge_lists.read_edge_list(path, text, options)
    if start == "<":
        return graphml.read_graphml(path, text)
    if is_gml:
        return objects.read_gml(path, text, options)
    if start == "{" or ending in (".jsonl", ".ndjson", ".json"):
        return objects.read_json(path, text, options)
    if ending not in edge_lists.ENDINGS and (
        table := molecules.table_in(path, text, options.column)
    ):
        return molecules.read_table(*table, saved, options)
    return edge_lists.read_edge_list(path, text, options)
