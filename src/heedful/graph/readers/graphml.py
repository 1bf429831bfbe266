"""GraphML, as NetworkX, Gephi, igraph and yEd write it."""

from __future__ import annotations

import re
from functools import partial
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from heedful.files.datasets import check_cells
from heedful.files.errors import HeedfulError
from heedful.graph.graphs import Dataset, Graph, each_read, from_attributes

_READERS: dict[str, Any] = {
    **dict.fromkeys(("int", "long", "integer"), int),
    **dict.fromkeys(("float", "double"), float),
    "boolean": lambda text: text.lower() in ("true", "1"),
}
# Each of these is copied wherever it applies, so that a small file can fill the memory.
_MULTIPLYING = re.compile(
    r"""<!ENTITY|<!ATTLIST|xmlns[^\s=]{0,1000}+\s*+=\s*+("[^"]{1000}|'[^']{1000})"""
)


def read_graphml(path: str, text: str) -> Dataset:
    if _MULTIPLYING.search(text):
        what = "XML entities, default attributes or a very long namespace"
        raise HeedfulError(f"it defines {what}, which GraphML has no use for", path)
    try:
        # The text is decoded already, whatever encoding it declares.
        root = ElementTree.fromstring(re.sub(r"\A\s*<\?xml.*?\?>", "", text, flags=re.DOTALL))
    except ElementTree.ParseError as error:
        raise HeedfulError(f"not valid XML ({error})", path) from error
    check_cells(len(root.findall("{*}graph/*")), len(root.findall("{*}key/{*}default")), path)
    if not (graphs := each_read(partial(_graph, keys=_Keys(root)), root.findall("{*}graph"))):
        raise HeedfulError("it is XML, but has no GraphML graph", path)
    return Dataset(path, graphs)


def _graph(graph: Element, keys: _Keys) -> Graph:
    if graph.findall("{*}hyperedge") or graph.findall("{*}node/{*}graph"):
        raise HeedfulError("hyperedges and nested graphs are not supported")
    nodes: dict[Any, Any] = {n.get("id"): keys.data_of(n, "node") for n in graph.findall("{*}node")}
    edges: list[Any] = []
    for edge in graph.findall("{*}edge"):
        ends, data = (edge.get("source"), edge.get("target")), keys.data_of(edge, "edge")
        if None in ends or None in nodes:
            raise HeedfulError("a node has no id, or an edge no source or target")
        edges.append((*ends, data))
        if edge.get("directed") == "false":
            edges.append((*ends[::-1], data))
    directed = graph.get("edgedefault") == "directed"
    return from_attributes(nodes, edges, keys.data_of(graph, "graph"), directed)


class _Keys:
    """The attributes that a file declares."""

    def __init__(self, root: Element) -> None:
        self._declared = {
            k.get("id"): k for k in root.findall("{*}key") if not k.get("yfiles.type")
        }
        self._defaults = {
            kind: {
                identifier: default
                for identifier, key in self._declared.items()
                if key.get("for", "all") in (kind, "all")
                and (default := key.findtext("{*}default"))
            }
            for kind in ("graph", "node", "edge")
        }

    def data_of(self, element: Element, kind: str) -> dict[str, Any]:
        given = {data.get("key"): data.text for data in element.findall("{*}data") if data.text}
        found = {}
        for identifier, text in (self._defaults[kind] | given).items():
            if (key := self._declared.get(identifier)) is not None and (text := text.strip()):
                name, type_name = key.get("attr.name", identifier or ""), key.get("attr.type", "")
                try:
                    found[name] = _READERS.get(type_name, str)(text)
                except ValueError as error:
                    raise HeedfulError(
                        f"{name} is {text!r:.40}, which is no {type_name}"
                    ) from error
        return found
