"""Graph files as spreadsheets and scripts leave them, and at the edge of what can be read."""

import io
import json

import numpy as np
import pytest

from heedful import HeedfulError
from heedful.files import datasets
from heedful.graph import splits
from heedful.graph.graphs import Graph, GraphOptions
from heedful.graph.readers import chemistry
from tests.graph.conftest import graphs_in, links_of, saved

OGB = {
    "raw/num-node-list.csv": "3\n2\n",
    "raw/num-edge-list.csv": "1\n1\n",
    "raw/edge.csv": "1,2\n0,1\n",
}


def folder_of(tmp_path, files):
    for name, text in files.items():
        saved(tmp_path, name, text)
    return tmp_path


def by_numpy(rows):
    np.savetxt(text := io.StringIO(), rows, header="from NumPy")
    return text.getvalue()


@pytest.mark.parametrize("name", ["split", "Set", "Dataset"])
def test_a_split_that_varies_within_a_graph_is_refused(name, tmp_path):
    text = f"graph,source,target,{name}\n1,a,b,train\n1,b,c,test\n2,a,b,valid\n"
    found = graphs_in(saved(tmp_path, "a.csv", text))
    with pytest.raises(HeedfulError, match="varies among one graph's edges"):
        splits.assign(found, None)
    splits.assign(found, "random")
    assert [graph.split for graph in found] == [None, None]


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("source,target,split\na,b,Test\nb,c,test\n", ["test"]),
        ("graph,source,target,Subset\n1,a,b,train\n2,a,,dev\n", ["train", "validation"]),
    ],
)
def test_a_split_that_does_not_vary_is_the_graphs(text, parts, tmp_path):
    splits.assign(found := graphs_in(saved(tmp_path, "a.csv", text)), "given")
    assert [(g.split, g.labels, g.edge_features) for g in found] == [(p, {}, {}) for p in parts]


def test_masks_are_not_row_numbers(tmp_path):
    path = saved(tmp_path, "split.json", json.dumps({"train": [True, True], "test": [False]}))
    with pytest.raises(HeedfulError, match="whole numbers"):
        splits.assign(graphs_in([{"edges": [[0, 1]]}] * 2), str(path))


@pytest.mark.parametrize(
    ("edges", "nodes", "cause"),
    [
        ("source,target\n", None, "no nodes"),
        ("graph,source,target\n1,a,b\n,b,c\n2,a,b\n", None, "line 3 does not say which graph"),
        ("source,target\na,b\n", "id,age\n", "none of its columns"),
        ("source,target\na,b\n", "id,age\na,1\nb,2\na,3\n", "lines 2 and 4"),
    ],
)
def test_an_edge_list_is_not_guessed_at(edges, nodes, cause, tmp_path):
    nodes = nodes and str(saved(tmp_path, "nodes.csv", nodes))
    with pytest.raises(HeedfulError, match=cause):
        graphs_in(saved(tmp_path, "a.csv", edges), nodes=nodes)


def test_a_row_of_totals_is_pointed_out(tmp_path, caplog):
    graphs_in(saved(tmp_path, "a.csv", "source,target,weight\na,b,1\nb,c,2\nalone,,\nTotal,,3\n"))
    assert "line 5 has only one node, 'Total'" in caplog.text


@pytest.mark.parametrize("header", ["", "who,age\n", "People\n\nid,age\n"])
def test_every_node_gets_its_row(header, tmp_path):
    nodes = saved(tmp_path, "nodes.csv", header + "Zoe\u0308,\uff13\nbob,4\n")
    (graph,) = graphs_in(saved(tmp_path, "a.edges", "Zo\xeb bob\n"), nodes=str(nodes))
    assert [one.tolist() for one in graph.node_features.values()] == [[[3], [4]]]


def test_a_column_is_of_one_kind_in_all_graphs(tmp_path, caplog):
    text = "graph,source,target,bond\n1,a,b,1\n1,b,c,2\n2,a,b,ar\n2,b,c,1\n"
    found = graphs_in(saved(tmp_path, "a.csv", text))
    assert [set(g.edge_features["bond"].ravel()) for g in found] == [{"1", "2"}, {"1", "ar"}]
    assert caplog.text.count("count as text") == 1


def test_a_separator_at_the_end_of_each_line_adds_no_column(tmp_path):
    assert graphs_in(saved(tmp_path, "a.csv", "smiles,y,\nCC,1,\n"))[0].labels == {"y": 1}


def test_numbers_in_quotes_are_numbers(tmp_path):
    common = {"edges": [["2", "0"]], "x": [5, 6, 7], "kind": "1"}
    found = graphs_in(saved(tmp_path, "a.jsonl", [common | {"y": y} for y in ("1.5", "2")]))
    assert [graph.labels for graph in found] == [{"kind": "1", "y": y} for y in (1.5, 2)]
    assert found[0].node_features["x"][found[0].edges[0]].sum() == 12


@pytest.mark.parametrize(
    ("edges", "features"),
    [
        (by_numpy([[1, 2]]), by_numpy([[0.5, 1], [-2, 3]])),
        ("1;2\n", "0,5;1\n\u22122;3\n"),
        ('"1","2"\n', '"0.5","1"\n"-2","3"\n'),
    ],
)
def test_a_folders_numbers_as_numpy_and_spreadsheets_save_them(edges, features, tmp_path):
    files = {"D_A.txt": edges, "D_graph_indicator.txt": "1\n1\n", "D_node_attributes.txt": features}
    (graph,) = graphs_in(folder_of(tmp_path, files))
    assert links_of(graph) == [("1", "2"), ("2", "1")]
    assert graph.node_features["x"].tolist() == [[0.5, 1], [-2, 3]]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1\n\n\n \n", [[1], [None]]),
        ("1\n\n0\n", [[1], [0]]),
        ("1;0,5\n0;2\n", [[1, 0.5], [0, 2]]),
        ('"0,5"\n2\n', [[0.5], [2]]),
    ],
)
def test_ogbs_labels_as_spreadsheets_save_them(text, values, tmp_path):
    found = graphs_in(folder_of(tmp_path, OGB | {"raw/graph-label.csv": text}))
    assert [list(graph.labels.values()) for graph in found] == values


def test_ogbs_split_is_of_the_nodes_where_graphs_have_no_labels(tmp_path):
    files = OGB | {"split/s/train.csv": "0\n4\n", "split/s/test.csv": "2\n"}
    found = [splits.of_nodes(graph).tolist() for graph in graphs_in(folder_of(tmp_path, files))]
    assert found == [["train", "", "test"], ["", "train"]]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (OGB | {"raw/num-node-list.csv": f"3\n{10**18}\n"}, "more than 5,000,000 nodes"),
        (
            OGB | {"raw/num-node-list.csv": "3,2\n", "raw/num-edge-list.csv": "1,1\n1,1\n"},
            "one number",
        ),
        (OGB | {"raw/edge.csv": "1,inf\n0,1\n"}, "whole"),
        (OGB | {"split/s/train.csv": "0\n#N/A\n"}, "not rows of numbers"),
        ({"D_A.txt": "", "D_graph_indicator.txt": "1\nnan\n"}, "whole"),
        ({"D_A.txt": "", "D_graph_indicator.txt": ""}, "empty"),
        (
            {"D_A.txt": "", "D_graph_indicator.txt": "0\n1\n2\n", "D_graph_labels.txt": "1\n0\n"},
            "2 labels",
        ),
    ],
)
def test_a_folder_that_does_not_add_up_is_an_error(files, cause, tmp_path):
    with pytest.raises(HeedfulError, match=cause):
        graphs_in(folder_of(tmp_path, files))


def test_a_molecule_without_a_scaffold_is_a_group_of_its_own():
    found = [Graph(1, np.zeros((0, 2)), smiles=one) for one in ["C1CC1"] * 8 + ["C(", ""]]
    splits.assign(found, "scaffold")
    assert [graph.split for graph in found] == ["train"] * 8 + ["test", "validation"]


def test_a_molecule_that_stalls_rdkit_costs_one_row(monkeypatch):
    monkeypatch.setattr(chemistry, "_SECONDS_A_MOLECULE", 0.01)
    ring = "C1" + "C" * 9990 + "C1"
    before, stalled, after = chemistry.molecules(["CC", ring, "CCO"], GraphOptions(jobs=1))
    assert (before.nodes, after.nodes) == (2, 3) and "stopped" in stalled.message


def test_molecules_come_back_from_the_workers_in_order(monkeypatch):
    monkeypatch.setattr(chemistry, "_IN_PROCESS", 0)
    found = chemistry.molecules(["C", "C" * 400, "CC\0O", "CCC"], GraphOptions(jobs=2))
    assert [getattr(one, "nodes", None) for one in found] == [1, 400, None, 3]


@pytest.mark.parametrize(
    "start",
    ['<!DOCTYPE g [<!ATTLIST node a CDATA "b">]><graphml>', f'<graphml xmlns="{"a" * 1000}">'],
    ids=["default attribute", "long namespace"],
)
def test_xml_that_multiplies_itself_is_refused(start, tmp_path):
    with pytest.raises(HeedfulError, match="no use for"):
        graphs_in(saved(tmp_path, "a.graphml", start + '<graph><node id="a"/></graph></graphml>'))


def test_graphml_in_its_declared_encoding_and_with_defaults(tmp_path):
    (tmp_path / "a.graphml").write_text(
        '<?xml version="1.0" encoding="ISO-8859-2"?><graphml>'
        '<key id="k" for="node" attr.name="n" attr.type="int"><default>7</default></key>'
        '<graph><node id="Łódź"/><node id="b"><data key="k">1</data></node></graph></graphml>',
        "iso-8859-2",
    )
    (graph,) = graphs_in(tmp_path / "a.graphml")
    assert (graph.names, graph.node_features["n"].tolist()) == (["Łódź", "b"], [[7], [1]])


def test_blank_cells_count_towards_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets, "MAX_CELLS", 8)
    with pytest.raises(HeedfulError, match="limit of 8 cells"):
        graphs_in(saved(tmp_path, "a.csv", "smiles,a,b\nC\nCC\nCCC\n"))
    (graph,) = graphs_in([{"nodes": [{"a": 1}, {"b": 1}, {"c": 1}]}])
    assert "limit of 8 cells" in graph.message


def test_a_number_too_large_to_square_counts_as_infinite(tmp_path):
    (molecule,) = graphs_in(saved(tmp_path, "a.csv", f"smiles,y\nC,[{10**400}]\n"))
    (graph,) = graphs_in([{"edges": [[0, 1]], "x": [-1e308, 1], "y": 1e308}])
    assert molecule.labels == graph.labels == {"y": None}
    assert graph.node_features["x"].tolist() == [[-np.inf], [1]]


def test_a_feature_without_columns_is_none():
    (graph,) = graphs_in([{"edges": [[0, 1]], "node_split": [[], []]}])
    assert splits.of_nodes(graph) is None
