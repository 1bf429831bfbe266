"""Tables of SMILES, and edge lists with their tables of nodes."""

from __future__ import annotations

from fuzz.graphs import read_for_training
from fuzz.saving import saved

_NEXT_FILE = b"\n====\n"
_SEEDS = (
    ("a.csv", b'smiles,y,split\nCCO,1.5,train\nc1ccccc1,"[0, 1]",test\n[Na+],2,train\n'),
    ("a.csv", b"Solubility\n\nname;structure;logS\nethanol;CCO;-0,5\nx;C/C=C\\F |c:1,2|;1 234,5\n"),
    ("a.smi", b"CCO ethanol\nN[C@@H](C)C(=O)O alanine\n"),
    ("a.edges", b"# two edges\n0 1 {'weight': 0.5}\n1 2 {}\n"),
    ("a.mtx", b"%%MatrixMarket matrix coordinate real\n3 3 2\n1 2 0.5\n2 3 1e2\n"),
    ("a.tsv", b"graph\tsource\ttarget\ty\tsplit\n1\ta\tb\t0\ttrain\n2\ta\tc\t1\ttest\n"),
    ("a.csv", b"from,to,kind\na,b,x\nb,c,x\n====\nid,age,y,set\na,3,0,train\nb,4.5,1,train\n"),
)


def seeds() -> list[bytes]:
    return [bytes([number]) + content for number, (_, content) in enumerate(_SEEDS)]


def read(data: bytes) -> object:
    """The first byte chooses the file's ending. A second file is the table of nodes."""
    name, _ = _SEEDS[sum(data[:1]) % len(_SEEDS)]
    content, has_nodes, nodes = data[1:].partition(_NEXT_FILE)
    with saved({name: content, "nodes.csv": nodes}) as folder:
        return read_for_training(folder / name, folder / "nodes.csv" if has_nodes else None)
