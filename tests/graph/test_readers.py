import gzip
import json

import networkx as nx
import numpy as np
import pytest
import torch
from torch_geometric.data import Data

from heedful import HeedfulError
from heedful.files.numbers import values_in
from heedful.graph import splits
from heedful.graph.graphs import Graph
from tests.graph.conftest import SHARED, graphs_in, links_of, needs_shared, saved

CLEAN = "smiles,y\nCCO,-1.5\nC,2.25\nc1ccccc1,\n"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace("-", "\u2212"),
        "Solubility of three compounds,\n,\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", " ; "),
        'y,structure\n"-1,5",CCO\n"2,25",C\nn/a,c1ccccc1\n',
    ],
)
def test_tables_as_people_save_them(text, tmp_path):
    found = [(g.smiles, g.labels["y"]) for g in graphs_in(saved(tmp_path, "a.csv", text))]
    assert found == [("CCO", -1.5), ("C", 2.25), ("c1ccccc1", None)]


@pytest.mark.parametrize(
    ("cells", "separator", "values"),
    [
        (["1,234", "2,5"], "\t", [1.234, 2.5]),
        (["1,234", "2.5"], "\t", [1234, 2.5]),
        (["1,234.5", "1 000", "1e-3"], ",", [1234.5, 1000, 0.001]),
        (["1.234,5", "1.234"], ";", [1234.5, 1234]),
        (["1,234", "1.234"], "\t", ["1,234", 1.234]),
        (["600", "900", "1.000", "1.700"], ";", [600, 900, 1000, 1700]),
        (["600", "900", "1,000", "1,700"], ",", [600, 900, 1000, 1700]),
        (["600", "1.000", "1.700"], "\t", [600, "1.000", "1.700"]),
        (["600", "1.000", "0.125"], ";", [600, 1, 0.125]),
        (["1.234", "5.678"], ";", ["1.234", "5.678"]),
        (["1.234", "5.670", "6"], ",", [1.234, 5.67, 6]),
        (["1,234,567", "7"], ",", [1234567, 7]),
        ([">10", "1.2.3", "NaN"], ",", [">10", "1.2.3", None]),
    ],
)
def test_a_column_settles_its_decimal_mark(cells, separator, values):
    assert values_in(cells, separator) == values


def test_a_malformed_n_oxide_is_one_error_that_says_why(tmp_path):
    bad, good = graphs_in(saved(tmp_path, "a.csv", "smiles\nCN(C)(C)(C)[O]\nCCO\n"))
    assert "valence" in bad.message and good.nodes == 3


def test_methane_has_no_bonds(tmp_path):
    (methane,) = graphs_in(saved(tmp_path, "a.smi", "C methane\n"))
    assert (methane.nodes, methane.edges.shape) == (1, (0, 2))


def test_unparsable_rows_leave_the_labels_in_step(tmp_path):
    found = graphs_in(saved(tmp_path, "a.csv", "smiles,y\nC(,0\nCC,1\n,2\nCC O,3\nC,4,5\nCCC,6\n"))
    assert [g.labels["y"] if isinstance(g, Graph) else None for g in found] == [
        None,
        1,
        *[None] * 3,
        6,
    ]


def test_an_extended_smiles_keeps_its_unquoted_commas(tmp_path):
    text = "smiles,y\nC[C@H](N)[C@H](C)O |&1:1,3|,0.5\nCC,1\n"
    assert [(g.nodes, g.labels) for g in graphs_in(saved(tmp_path, "a.csv", text))] == [
        (6, {"y": 0.5}),
        (2, {"y": 1}),
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.edges", "# by hand\n10 200\n200   3000\n"),
        ("a.txt", "10\t200\n200\t3000\n3000\t200\n"),
        ("a.txt", "10 200 {}\n200 3000 {}\n"),
        ("a.csv", "A network\n\nsource;target\n10;200\n200;3000\n"),
        ("a.csv", "weight,to,from,source,target\n1,a,b,10,200\n2,c,d,200,3000\n"),
    ],
)
def test_edge_lists_keep_ids_of_many_digits(name, text, tmp_path):
    (graph,) = graphs_in(saved(tmp_path, name, text))
    assert graph.names == [10, 200, 3000] and len(graph.edges) == 4


def test_a_text_column_among_the_features_is_no_number(tmp_path):
    nodes = saved(tmp_path, "nodes.csv", "id,smiles,mass\na,CC,1.5\nb,CCO,2\nalone,C,3\n")
    (graph,) = graphs_in(saved(tmp_path, "a.edges", "a b\n"), nodes=str(nodes))
    assert graph.node_features["mass"].ravel().tolist() == [1.5, 2, 3]
    assert graph.node_features["smiles"].ravel().tolist() == ["CC", "CCO", "C"]


def tu(folder, **files):
    for name, text in files.items():
        saved(folder, f"DS_{name}.txt", text)
    return graphs_in(folder)


def test_tu_labels_on_one_line_and_gaps_in_graph_ids(tmp_path):
    found = tu(tmp_path, A="1, 2\n3, 4\n", graph_indicator="1\n1\n5\n5\n", graph_labels="7,9\n")
    assert [(g.labels["y"], g.names) for g in found] == [(7, [1, 2]), (9, [3, 4])]
    found = tu(tmp_path, graph_indicator="1\n1\n3\n3\n", graph_labels="7\n8\n9\n")
    assert "no nodes" in found[1].message and found[2].labels["y"] == 9


def test_tu_edges_and_nodes_in_any_order(tmp_path):
    files = {"A": "4, 2\n1, 3\n2, 4\n", "edge_labels": "5\n6\n5\n", "node_labels": "0\n1\n2\n3\n"}
    first, second = tu(tmp_path, graph_indicator="1\n2\n1\n2\n", **files)
    assert links_of(first) == [("1", "3"), ("3", "1")]
    assert second.node_features["label"].ravel().tolist() == [1, 3]
    assert second.edge_features["label"].ravel().tolist() == [5, 5]


def test_tu_keeps_isolated_nodes(tmp_path):
    assert [g.nodes for g in tu(tmp_path, A="1, 2\n", graph_indicator="1\n1\n1\n2\n")] == [3, 1]


@needs_shared
def test_enzymes_has_all_its_nodes():
    graphs = graphs_in(SHARED / "tu/ENZYMES")
    assert (sum(g.nodes for g in graphs), sum(len(g.edges) for g in graphs)) == (19_580, 74_564)


@needs_shared
def test_smiles_give_ogbs_graphs_and_scaffold_split():
    ours, theirs = (
        graphs_in(SHARED / "moleculenet/freesolv.csv"),
        graphs_in(SHARED / "ogb/ogbg_molfreesolv"),
    )
    splits.assign(ours, "scaffold")
    for one, other in zip(ours, theirs, strict=True):
        assert (one.split, links_of(one)) == (other.split, links_of(other))
        assert np.array_equal(one.node_features["x"], other.node_features["x"])


def test_every_container_gives_the_same_graph(tmp_path):
    network = nx.Graph(y=3)
    network.add_nodes_from((n, {"x": n / 2}) for n in range(4))
    network.add_edges_from([(0, 1), (1, 2), (2, 2)])
    nx.write_graphml(network, tmp_path / "a.graphml")
    x = [[0.0], [0.5], [1.0], [1.5]]
    index = [[0, 1, 1, 2, 2], [1, 0, 2, 1, 2]]
    objects = [
        {"x": x, "edges": [[0, 1], [1, 2], [2, 2], [1, 0]], "y": 3},
        {"node_features": x, "edge_index": index, "y": [3]},
        {"x": x, "graph": [[0, 1, 1], [1, 1, 2], [2, 1, 2]], "y": [[3]]},
        nx.node_link_data(network),
    ]
    (tmp_path / "a.jsonl.gz").write_bytes(
        gzip.compress("\n".join(map(json.dumps, objects)).encode())
    )
    data = Data(torch.tensor(x), torch.tensor(index), y=torch.tensor([3]))
    sources = tmp_path / "a.graphml", tmp_path / "a.jsonl.gz", [network, data]
    found = [graph for source in sources for graph in graphs_in(source)]
    assert len(found) == 7
    for graph in found:
        assert links_of(graph) == sorted((str(u), str(v)) for u, v in zip(*index, strict=True))
        assert (graph.node_features["x"].tolist(), graph.labels) == (x, {"y": 3})


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"edges": []}, "no nodes"),
        ({"edges": [[0, 5]], "num_nodes": 2}, "node 5"),
        ({"edges": [[0, 1.5]]}, "two node numbers"),
        ({"edges": [[0, 1]], "x": [[1], [1, 2]]}, "equal length"),
        ({"edges": [[0, 1]], "edge_attr": [1, 2]}, "2 rows for 1 edges"),
        ({"edges": [[0, 10**12]]}, "more than"),
        ({"edges": 7}, "not a graph"),
        ({"y": 1}, "edges"),
    ],
)
def test_a_bad_graph_is_one_error(fields, cause, tmp_path):
    bad, good = graphs_in(saved(tmp_path, "a.jsonl", [fields, {"edges": [[0, 1]]}]))
    assert cause in bad.message and good.nodes == 2


def test_xml_entities_are_refused(tmp_path):
    text = '<!DOCTYPE g [<!ENTITY a "aaaa">]><graphml><graph><node id="&a;"/></graph></graphml>'
    with pytest.raises(HeedfulError, match="entities"):
        graphs_in(saved(tmp_path, "a.graphml", text))


@pytest.mark.parametrize(
    ("name", "text", "smiles"),
    [
        ("a.csv", "batch,SMILES string\nC,CCCl\nB,CCO\n", ["CCCl", "CCO"]),
        ("a.csv", "Compound SMILES\nCCCl\nCCO\n", ["CCCl", "CCO"]),
        ("a.smi", "CCO\nCCN ethylamine\nCCC propane\n", ["CCO", "CCN", "CCC"]),
    ],
)
def test_the_right_column_and_every_row_are_read(name, text, smiles, tmp_path):
    assert [graph.smiles for graph in graphs_in(saved(tmp_path, name, text))] == smiles


def test_two_columns_of_molecules_must_be_told_apart(tmp_path):
    with pytest.raises(HeedfulError, match="--column"):
        graphs_in(saved(tmp_path, "a.csv", "solvent,solute,y\nO,CCO,1\nCO,CC,2\n"))


@pytest.mark.parametrize(
    ("name", "text", "names"),
    [
        ("a.edges", "0 1\n1 2 0.5\n2.0 3 0.7\n3 0 1\n", [0, 1, 2, 3]),
        ("a.csv", ",a,b\n0,7,8\n1,8,9\n", [7, 8, 9]),
        ("a.csv", "edge_id,to_node,from_node\n0,8,7\n1,9,8\n", [7, 8, 9]),
        ("a.csv", "person,friend\nann,bob\nbob,#cy\n#cy,ann\n", ["ann", "bob", "#cy"]),
        ("a.csv", "source,target\nC,N\nN,O\n", ["C", "N", "O"]),
        ("a.csv", "P53,C1\nC1,P21\n", ["P53", "C1", "P21"]),
        ("a.mtx", "%%MatrixMarket matrix\n9 9 2\n1 2\n2 3\n", [1, 2, 3]),
    ],
)
def test_an_edge_lists_ends_are_found(name, text, names, tmp_path):
    assert graphs_in(saved(tmp_path, name, text))[0].names == names


def test_an_edge_list_of_several_graphs_has_their_labels(tmp_path):
    text = "graph,source,target,weight,label\na,1,2,5,x\na,2,3,6,x\nb,1,2,5,y\n"
    found = graphs_in(saved(tmp_path, "a.csv", text))
    assert [(g.labels, [*g.edge_features]) for g in found] == [
        ({"label": k}, ["weight"]) for k in "xy"
    ]


def test_a_table_of_nodes_joins_on_its_ids_and_survives_a_dirty_cell(tmp_path):
    rows = "".join(f"n{n},{n}.0,{n or '#DIV/0!'},Test\n" for n in range(6))
    nodes, edges = (
        saved(tmp_path, "n.csv", "name,paper,f,Split\n" + rows),
        saved(tmp_path, "a.edges", "0 1\n2 5\n"),
    )
    (graph,) = graphs_in(edges, nodes=str(nodes))
    assert graph.nodes == 6 and np.nansum(graph.node_features["f"]) == 15
    splits.assign([graph], None)
    assert set(splits.of_nodes(graph)) == {"test"}
    with pytest.raises(HeedfulError, match="none of its columns"):
        graphs_in(saved(tmp_path, "b.edges", "x y\n"), nodes=str(nodes))


def test_pygs_labels_have_one_level_in_all_graphs():
    data = [Data(edge_index=torch.tensor([[0], [1]]), y=torch.ones(3), num_nodes=n) for n in (3, 4)]
    assert [len(graph.labels) for graph in graphs_in(data)] == [3, 3]
