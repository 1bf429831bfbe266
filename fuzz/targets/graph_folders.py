"""The folders of the TU collection and of the Open Graph Benchmark."""

from __future__ import annotations

from fuzz.graphs import read_for_training
from fuzz.saving import saved

_NEXT_FILE = b"|"
_TU = {
    "T_graph_indicator.txt": b"1\n1\n2\n2\n",
    "T_A.txt": b"1, 2\n4, 3\n",
    "T_graph_labels.txt": b"1\n-1\n",
    "T_graph_attributes.txt": b"0.5\n2\n",
    "T_node_labels.txt": b"0\n1\n1\n2\n",
    "T_node_attributes.txt": b"0.5,1\n1,2\n1,3\n2,4\n",
    "T_edge_labels.txt": b"0\n1\n",
    "T_edge_attributes.txt": b"",
}
_OGB = {
    "raw/num-node-list.csv": b"2\n1\n",
    "raw/num-edge-list.csv": b"1\n0\n",
    "raw/edge.csv": b"0,1\n",
    "raw/node-feat.csv": b"5,0\n7,1\n5,1\n",
    "raw/edge-feat.csv": b"0.5\n",
    "raw/node-label.csv": b"0\n1\n0\n",
    "split/s/train.csv": b"0\n1\n",
    "split/s/test.csv": b"",
    "mapping/mol.csv": b"y,smiles\n1,CO\n0,C\n",
    "raw/graph-label.csv": b"1,\n0,0.5\n",
}


def seeds() -> list[bytes]:
    layouts = enumerate((_TU, _OGB, _OGB | {"raw/graph-label.csv": b""}))
    return [bytes([number]) + _NEXT_FILE.join(files.values()) for number, files in layouts]


def read(data: bytes) -> object:
    """The first byte chooses the layout. A file without content is left out."""
    contents = zip(_OGB if sum(data[:1]) else _TU, data[1:].split(_NEXT_FILE), strict=False)
    with saved({name: content for name, content in contents if content}) as folder:
        return read_for_training(folder)
