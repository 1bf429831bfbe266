"""Graphs as JSON objects, dictionaries, PyG `Data` or NetworkX graphs. And GML."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from heedful.files.datasets import json_objects
from heedful.files.errors import HeedfulError, cause_of, import_extra
from heedful.files.numbers import is_number, values_in
from heedful.files.splits import split_named
from heedful.graph.graphs import (
    Dataset,
    Graph,
    GraphOptions,
    build,
    flat_labels,
    from_attributes,
    node_numbers,
)
from heedful.graph.readers.chemistry import molecules

_NODE_FEATURES = ("x", "node_features", "node_feat", "features")
_EDGE_FEATURES = ("edge_attr", "edge_features", "edge_feat", "edge_weight")
_STRUCTURE = {
    *(*_NODE_FEATURES, *_EDGE_FEATURES, "edges", "edge_index", "graph", "nodes", "num_nodes"),
    *("node_y", "node_labels", "node_split", "pairs", "directed", "split", "smiles"),
}
_MASKS = {"train_mask": "train", "val_mask": "validation", "test_mask": "test"}


def read_json(path: str, text: str, options: GraphOptions) -> Dataset:
    if text.lstrip().startswith("{") and text.strip().count("\n"):
        with suppress(ValueError, RecursionError):  # one object on several lines
            return read_objects(path, [json.loads(text)], options)
    objects, faults = json_objects(text, path)
    errors = [(line, HeedfulError(fault)) for line, fault in faults]
    rows: list[tuple[int, Any]] = sorted([*objects, *errors], key=lambda row: row[0])
    dataset = read_objects(path, [item for _, item in rows], options)
    _unquote_fractions([graph for graph in dataset.graphs if isinstance(graph, Graph)])
    dataset.cells = [_plain_fields(item) for _, item in rows]
    dataset.lines = () if text.lstrip().startswith("[") else [line for line, _ in rows]
    return dataset


def read_gml(path: str, text: str, options: GraphOptions) -> Dataset:
    nx = import_extra("networkx", "chem", "reading GML")
    text = re.sub(r"(?m)^\s?graph\s*\[", r"\g<0> multigraph 1 ", text, count=1)  # edges may repeat
    try:
        graph = nx.parse_gml(text.encode("ascii", "xmlcharrefreplace").decode(), label=None)
    except (nx.NetworkXError, ValueError, TypeError, AttributeError, RecursionError) as error:
        raise HeedfulError(f"not valid GML ({error!s:.100})", path) from error
    labels = {node: str(label) for node, label in nx.get_node_attributes(graph, "label").items()}
    if len(set(labels.values())) == len(graph):  # they are the nodes' names
        graph = nx.relabel_nodes(graph, labels)
        for fields in graph.nodes.values():
            del fields["label"]
    return read_objects(path, [graph], options)


def _unquote_fractions(graphs: Sequence[Graph]) -> None:
    """JSON that was made from a table has "1.5" for 1.5. But "1" may well be a class's name."""
    quoted: dict[str, list[Graph]] = defaultdict(list)
    for graph in graphs:
        for name, value in graph.labels.items():
            if isinstance(value, str) and is_number(value):
                quoted[name].append(graph)
    for name, some in quoted.items():
        values = values_in([str(graph.labels[name]) for graph in some], ",")
        if any(isinstance(value, float) and not value.is_integer() for value in values):
            for graph, value in zip(some, values, strict=True):
                graph.labels[name] = value


def _plain_fields(item: Any) -> dict[str, str]:
    fields = item.items() if isinstance(item, Mapping) else ()
    return {name: str(value) for name, value in fields if isinstance(value, str | int | float)}


def read_objects(path: str, items: Sequence[Any], options: GraphOptions) -> Dataset:
    wanted = (options.column or "smiles").casefold()
    keys = {
        index: key
        for index, item in enumerate(items)
        if isinstance(item, Mapping) and not {"edges", "edge_index"} & item.keys()
        for key in item
        if str(key).casefold() == wanted
    }
    smiles = {index: str(items[index][key] or "").strip() for index, key in keys.items()}
    converted = molecules([*smiles.values()], options) if smiles else []
    found: dict[int, Graph | HeedfulError] = dict(zip(smiles, converted, strict=True))
    # PyG's `y` is of the nodes if it has a row for each, in every graph.
    rows = [(np.shape(i.y)[:1], i.num_nodes) for i in items if getattr(i, "y", None) is not None]
    of_nodes = all(shape == (n,) for shape, n in rows) and any(n > 1 for _, n in rows)
    for index, item in enumerate(items):
        try:
            graph = found[index] if index in found else _graph(item, of_nodes)
            if isinstance(graph, Graph) and index in found:
                _label(graph, {name: one for name, one in item.items() if name != keys[index]})
            found[index] = graph
        except HeedfulError as error:
            found[index] = error
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
            found[index] = HeedfulError(f"not a graph that can be read ({cause_of(error):.100})")
    return Dataset(path, [found[index] for index in range(len(items))])


def _graph(item: Any, of_nodes: bool) -> Graph:
    if isinstance(item, HeedfulError):
        raise item
    if isinstance(item, Mapping):
        nodes = item.get("nodes")
        is_named = isinstance(nodes, list) and any(isinstance(n, Mapping) for n in nodes[:1])
        return _node_link(item) if is_named else _from_fields(item)
    if hasattr(item, "adjacency"):
        edges = list(item.edges(data=True))
        return from_attributes(dict(item.nodes(data=True)), edges, item.graph, item.is_directed())
    if hasattr(item, "edge_index"):
        return _from_fields(_fields_of_data(item, of_nodes))
    raise HeedfulError(f"a {type(item).__name__} is not a graph")


def _node_link(item: Mapping[str, Any]) -> Graph:
    def without(fields: Mapping[str, Any], *names: str) -> dict[str, Any]:
        return {name: value for name, value in fields.items() if name not in names}

    nodes = {node.get("id", n): without(node, "id") for n, node in enumerate(item["nodes"])}
    edges = [
        (e["source"], e["target"], without(e, "source", "target", "key"))
        if isinstance(e, Mapping)
        else (e[0], e[1], {})
        for e in item.get("edges", item.get("links", []))
    ]
    labels = {
        **item.get("graph", {}),
        **without(item, "graph", "nodes", "edges", "links", "directed", "multigraph"),
    }
    return from_attributes(nodes, edges, labels, bool(item.get("directed")))


def _fields_of_data(data: Any, of_nodes: bool) -> dict[str, Any]:
    fields = {k: v.detach().cpu().numpy() for k, v in data.to_dict().items() if hasattr(v, "numpy")}
    nodes, y = data.num_nodes, fields.get("y")
    kept = {name: fields.get(name) for name in ("x", "edge_attr", "edge_weight")}
    kept |= {"edge_index": fields.get("edge_index", [[], []]), "num_nodes": nodes, "directed": True}
    if y is not None:
        kept["node_y" if of_nodes else "y"] = y
    if masks := [name for name in _MASKS if name in fields]:
        chosen = [fields[name].reshape(nodes, -1)[:, 0].astype(bool) for name in masks]
        kept["node_split"] = np.select(chosen, [_MASKS[name] for name in masks], "")
    if (pairs := fields.get("edge_label_index")) is not None:
        truth = fields.get("edge_label", np.full(pairs.shape[1], np.nan))
        kept["pairs"] = np.column_stack([pairs.T, truth])
    return kept | {"split": getattr(data, "split", None)}


def _from_fields(fields: Mapping[str, Any]) -> Graph:
    def first(*names: str) -> Any:
        return next((fields[name] for name in names if fields.get(name) is not None), None)

    x, edge_attr, names = first(*_NODE_FEATURES), first(*_EDGE_FEATURES), None
    if (edges := first("edge_index")) is not None:
        edges = np.transpose(edges)
    elif (edges := first("edges")) is not None:
        if len(edges) and len(edges[0]) == 3 and edge_attr is None:
            edges, edge_attr = [edge[:2] for edge in edges], [edge[2] for edge in edges]
    elif isinstance(triples := first("graph"), list):  # source, kind, target
        edges, edge_attr = [(u, v) for u, _, v in triples], [kind for _, kind, _ in triples]
    else:
        raise HeedfulError('it has no "edges", "edge_index" or "smiles"')

    node_y, nodes = first("node_y", "node_labels"), first("num_nodes", "nodes")
    if isinstance(nodes, list):
        names, nodes = nodes, len(nodes)
    elif any(isinstance(end, str) for edge in edges[:1] for end in edge):
        names = list(dict.fromkeys(end for edge in edges for end in edge))
        if (x is not None or node_y is not None) and all(str(one).isdecimal() for one in names):
            names = list(map(str, range(len(node_y if x is None else x))))  # rows, in quotes
    number = {name: index for index, name in enumerate(names or ())}
    if names is not None:
        edges, nodes = [[number[end] for end in edge] for edge in edges], len(names)
    elif nodes is None:
        rows = [len(one) for one in (x, node_y) if one is not None]
        nodes = rows[0] if rows else int(np.max(edges)) + 1 if len(edges) else 0
    graph = build(
        int(nodes),
        edges,
        {"x": x, "y" if "y" not in fields else "node_y": node_y, "split": first("node_split")},
        {"edge_attr": edge_attr},
        directed=bool(fields.get("directed")),
        names=names,
    )
    if (pairs := first("pairs")) is not None:
        ends = [[number[end] if number else end for end in pair[:2]] for pair in pairs]
        truth = np.array([pair[2] if len(pair) > 2 else None for pair in pairs], float)
        if not np.isin(truth[~np.isnan(truth)], (0, 1)).all():
            raise HeedfulError("a pair's label is 1 for a link, or 0")
        graph.pairs = np.column_stack([node_numbers(ends, graph.nodes, "pair"), truth])
    _label(graph, fields)
    return graph


def _label(graph: Graph, fields: Mapping[str, Any]) -> None:
    labels = [(name, value) for name, value in fields.items() if name not in _STRUCTURE]
    inner = [pair for _, value in labels if isinstance(value, Mapping) for pair in value.items()]
    graph.labels = flat_labels(
        [pair for pair in labels if not isinstance(pair[1], Mapping)] + inner
    )
    graph.split = split_named(fields.get("split"))
