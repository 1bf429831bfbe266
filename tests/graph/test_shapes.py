"""What is an edge list, what is a SMILES file, and what is neither."""

import networkx as nx
import pytest
from rdkit import Chem

from heedful import HeedfulError
from tests.graph.conftest import graphs_in, links_of, saved

ETHANOL = Chem.MolFromSmiles("CCO")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.sdf", Chem.MolToMolBlock(ETHANOL) + "$$$$\n", "SDF"),
        ("a.txt", Chem.MolToV3KMolBlock(ETHANOL), "SDF"),
        ("a.txt", Chem.MolToPDBBlock(ETHANOL), "PDB"),
        ("a.txt", "// drawn\ndigraph G {\n a -> b;\n}\n", "DOT"),
        ("a.net", "\n".join(nx.generate_pajek(nx.path_graph(3))), "Pajek"),
        ("a.xml", "\n".join(nx.generate_gexf(nx.path_graph(3))), "GEXF"),
        ("a.xlsx", "PK\x03\x04\0\0", "workbook"),
        ("a.txt", "0 1 1\n1 0 0\n1 0 0\n", "adjacency matrix"),
        ("a.csv", "0,2,0,0\n0,0,3,0\n0,0,0,4\n5,0,0,0\n", "adjacency matrix"),
        ("a.csv", ",a,b,c\na,0,1,0\nb,0,0,1\nc,1,0,0\n", "adjacency matrix"),
        ("a.csv", ",0,1,2\n0,0,1,0\n1,1,0,1\n2,0,1,0\n", "adjacency matrix"),
        ("a.csv", "a,b,c\n0,1,0\n1,0,1\n0,1,0\n", "adjacency matrix"),
        ("a.csv", "1,0,0\n1,1,0\n0,1,1\n0,0,1\n1,0,1\n", "matrix of flags"),
        ("a.txt", "\n".join(nx.generate_adjlist(nx.petersen_graph())), "adjacency list"),
        ("a.csv", "length,width\n5.1,3.5\n4.9,3\n", "3.5 is no node"),
        ("a.csv", "name,age\nann,30\nbob,30\ncy,41\n", "only names the rows"),
        ("a.txt", "a -> b\nb -> c\nc -> a\n", "second column joins"),
        ("a.txt", "It was a cold day.\nNobody came.\nWe left then.\nSo it goes on.\n", "neither"),
        ("a.csv", "smiles,y\n", "a header, but no rows"),
    ],
    ids=lambda value: value[:12],
)
def test_what_is_no_edge_list_is_refused_by_name(name, text, cause, tmp_path):
    with pytest.raises(HeedfulError, match=cause):
        graphs_in(saved(tmp_path, name, text))


@pytest.mark.parametrize("separator", [" ", ",", "\t"])
def test_whatever_networkx_writes_as_an_edge_list_is_one(separator, tmp_path):
    graphs = [nx.gnm_random_graph(n + 3, n + 2, seed=n) for n in range(12)]
    for graph in (*graphs, nx.star_graph(4), nx.path_graph(4), nx.complete_bipartite_graph(2, 3)):
        for n, fields in enumerate(graph.edges.values()):
            fields["weight"] = n % 3 + 1
        for data in (False, ["weight"]):
            nx.write_edgelist(graph, tmp_path / "a.txt", delimiter=separator, data=data)
            wanted = sorted((str(u), str(v)) for u, v in graph.to_directed().edges)
            assert links_of(*graphs_in(tmp_path / "a.txt")) == wanted


def test_gml_is_read_with_its_names_and_repeated_edges(tmp_path):
    graph = nx.MultiGraph([("Zoë", "b"), ("b", "c"), ("b", "c")], y=2)
    nx.set_node_attributes(graph, 7, "age")
    text = "\n".join(nx.generate_gml(graph)).replace("multigraph 1", "")
    (found,) = graphs_in(saved(tmp_path, "a.gml", text))
    assert links_of(found) == [("Zoë", "b"), ("b", "Zoë"), ("b", "c"), ("c", "b")]
    assert (found.labels, [*found.node_features]) == ({"y": 2}, ["age"])


@pytest.mark.parametrize("name", ["a.smi", "a.txt"])
def test_rdkits_own_smiles_file_keeps_its_columns(name, tmp_path):
    rows = [
        {"Name": "ethyl alcohol", "logS": 1.1, "mp": -114},
        {"Name": "b", "logS": None, "mp": 5.5},
        {"Name": "c", "logS": -2, "mp": None},
    ]
    with Chem.SmilesWriter(str(tmp_path / name)) as writer:
        writer.SetProps(["logS", "mp"])
        for row in rows:
            molecule = Chem.MolFromSmiles("CCO")
            for key, value in row.items():
                if value is not None:
                    molecule.SetProp("_Name" if key == "Name" else key, str(value))
            writer.write(molecule)
    assert [graph.labels for graph in graphs_in(tmp_path / name)] == rows


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("C[C@H](F)Cl |o1:1|\tlot 1\nCC\tb\n", [["C[C@H](F)Cl |o1:1|", "lot 1"], ["CC", "b"]]),
        ("C[C@H](F)Cl |o1:1| lot 1\nCC b\n", [["C[C@H](F)Cl |o1:1|", "lot 1"], ["CC", "b"]]),
        ("CCO ethyl alcohol 1.5\nCC  b  2\n", [["CCO", "ethyl alcohol", 1.5], ["CC", "b", 2]]),
        ("CCO,ethyl alcohol\nCC,b\n", [["CCO", "ethyl alcohol"], ["CC", "b"]]),
        ("7 CCO 12\n8 CC 13\n", [["CCO", 7, 12], ["CC", 8, 13]]),
    ],
)
def test_a_smiles_file_is_split_where_it_is_meant_to_be(text, rows, tmp_path):
    found = graphs_in(saved(tmp_path, "a.smi", text))
    assert [[graph.smiles, *graph.labels.values()] for graph in found] == rows
