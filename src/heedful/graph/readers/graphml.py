"""GraphML, as NetworkX, Gephi, igraph and yEd write it."""

from __future__ import annotations

import re
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from heedful.files.errors import HeedfulError
from heedful.graph.graphs import Dataset, Graph, from_attributes

_READERS: dict[str, Any] = {
    **dict.fromkeys(("int", "long", "integer"), int),
    **dict.fromkeys(("float", "double"), float),
    "boolean": lambda text: text.lower() in ("true", "1"),
}


def read_graphml(path: str, text: str) -> Dataset:
    if "<!ENTITY" in text:
        raise HeedfulError("it defines XML entities, which GraphML has no use for", path)
    try:
        # The text is decoded already, whatever encoding it declares.
        root = ElementTree.fromstring(re.sub(r"\A\s*<\?xml.*?\?>", "", text, flags=re.DOTALL))
    except ElementTree.ParseError as error:
        raise HeedfulError(f"not valid XML ({error})", path) from error
    keys = {key.get("id"): key for key in root.findall("{*}key") if not key.get("yfiles.type")}
    graphs: list[Graph | HeedfulError] = []
    for element in root.findall("{*}graph"):
        try:
            graphs.append(_graph(element, keys))
        except HeedfulError as error:
            graphs.append(error)
    if not graphs:
        raise HeedfulError("it is XML, but has no GraphML graph", path)
    return Dataset(path, graphs)


def _graph(graph: Element, keys: dict[str | None, Element]) -> Graph:
    if graph.findall("{*}hyperedge") or graph.findall("{*}node/{*}graph"):
        raise HeedfulError("hyperedges and nested graphs are not supported")
    nodes: dict[Any, Any] = {n.get("id"): _data(n, "node", keys) for n in graph.findall("{*}node")}
    edges: list[Any] = []
    for edge in graph.findall("{*}edge"):
        ends, data = (edge.get("source"), edge.get("target")), _data(edge, "edge", keys)
        if None in ends or None in nodes:
            raise HeedfulError("a node has no id, or an edge no source or target")
        edges.append((*ends, data))
        if edge.get("directed") == "false":
            edges.append((*ends[::-1], data))
    directed = graph.get("edgedefault") == "directed"
    return from_attributes(nodes, edges, _data(graph, "graph", keys), directed)


def _data(element: Element, kind: str, keys: dict[str | None, Element]) -> dict[str, Any]:
    given = {data.get("key"): data.text for data in element.findall("{*}data")}
    found = {}
    for identifier, key in keys.items():
        default = key.findtext("{*}default") if key.get("for", "all") in (kind, "all") else None
        if text := (given.get(identifier) or default or "").strip():
            name, kind_of_value = key.get("attr.name", identifier or ""), key.get("attr.type", "")
            try:
                found[name] = _READERS.get(kind_of_value, str)(text)
            except ValueError as error:
                raise HeedfulError(
                    f"{name} is {text!r:.40}, which is no {kind_of_value}"
                ) from error
    return found
