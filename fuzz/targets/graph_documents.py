"""Graphs as JSON, JSON lines and GraphML."""

from __future__ import annotations

from fuzz.graphs import read_for_training
from fuzz.saving import saved

_GRAPHML = b"""<?xml version="1.0"?><graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="a" for="node" attr.name="y" attr.type="int"><default>1</default></key>
<key id="b" for="edge" attr.name="w" attr.type="double"/><key id="c" attr.type="boolean"/>
<graph edgedefault="directed"><data key="c">true</data><node id="u"><data key="a">2</data></node>
<node id="v"/><edge source="u" target="v" directed="false"><data key="b">0.5</data></edge>
</graph></graphml>"""


def seeds() -> list[bytes]:
    return [
        b'{"edges": [[0, 1, 0.5]], "x": [[1], [2]], "y": [1, 0], "split": "train"}\n'
        b'{"edges": [[0, 1, 2]], "x": [[1], [null]], "y": [0, 1], "more": {"z": "a"}}\n',
        b'{"edge_index": [[0, 1], [1, 2]], "num_nodes": 3, "edge_attr": ["a", "a"],\n'
        b' "node_y": [0, 1, 0], "node_split": ["train", "train", "test"], "directed": true}',
        b'{"nodes": ["a", "b", "c"], "edges": [["a", "b"]], "pairs": [["a", "c", 1], ["b", "c"]]}',
        b'[{"graph": [[0, 1, 1]], "node_features": [[0, 1], [1, 0]], "targets": [[0.5]]}]',
        b'{"nodes": [{"id": "a", "y": 1, "v": [1, 2]}, {"id": 2, "y": 0}], "graph": {"k": 1},'
        b' "links": [{"source": "a", "target": 2, "kind": "x"}]}',
        b'{"smiles": "CCO", "y": 1.5}\n{"smiles": "N", "y": 2}\n',
        _GRAPHML,
    ]


def read(data: bytes) -> object:
    with saved({"graphs.json": data}) as folder:
        return read_for_training(folder / "graphs.json")
