"""Test rows are not trained on, and training rows are not tested on."""

import shutil
import signal

import networkx as nx
import pytest
from rdkit import Chem

import heedful
from heedful.graph import splits
from tests.graph.conftest import chains, graphs_in, saved
from tests.graph.test_invariance import FIRST, respellings

TINY = {"model_type": "gine", "layers": 1, "width": 8}
RINGS = [f"C1{'C' * size}1{'C' * tail}O" for size in range(2, 22) for tail in range(3)]


def counts(found):
    return {one.setting["split"]: one.figures.get("graphs") for one in found}


@pytest.mark.parametrize(
    ("name", "words"),
    [("Dataset", ["Training", "Test"]), ("Train/Test", ["train", "TEST"]), ("is_test", [0, 1])],
)
def test_a_split_is_known_by_its_values(name, words, tmp_path):
    rows = [f"{s},{n / 60 + 1000 * (n >= 50)},{words[n >= 50]}" for n, s in enumerate(RINGS)]
    data = saved(tmp_path, "a.csv", "\n".join([f"smiles,logS,{name}", *rows]))
    found = heedful.train("graph", data, out=tmp_path / "m", steps=1, **TINY)
    assert counts(found) == {"validation": 5, "test": 10}
    assert heedful.load_model(tmp_path / "m").goal.targets[0].centre < 1


@pytest.mark.parametrize(("name", "words"), [("Usage", "train test"), ("train_mask", "1 0")])
def test_the_nodes_split_is_known_by_its_values(name, words, tmp_path):
    nodes = saved(tmp_path, "n.csv", "id,{}\na,{}\nb,{}\n".format(name, *words.split()))
    splits.assign(found := graphs_in(saved(tmp_path, "a.edges", "a b"), nodes=str(nodes)), None)
    assert splits.of_nodes(found[0]).tolist() == ["train", "test"]
    assert list(found[0].node_features) == ["split"]
    with pytest.raises(heedful.HeedfulError, match="varies among one graph's nodes"):
        splits.settle(found, "graph")


def test_a_graph_whose_nodes_all_test_is_tested(tmp_path):
    graphs = [nx.path_graph(n + 2) for n in range(24)]
    for n, graph in enumerate(graphs):
        graph.graph["y"] = n / 3
        nx.set_node_attributes(graph, "test" if n >= 20 else "train", "use")
    found = heedful.train("graph", graphs, out=tmp_path, steps=1, **TINY)
    assert counts(found) == {"validation": 2, "test": 4}


def test_evaluate_leaves_out_the_molecules_that_trained(tmp_path, caplog):
    rows = [{"smiles": one, "y": n / 7} for n, one in enumerate(RINGS)]
    marked = [row | {"split": "train" if n % 3 else "valid"} for n, row in enumerate(rows)]
    heedful.train("graph", marked, out=tmp_path, steps=1, **TINY)
    again = [{"smiles": respellings(Chem.MolFromSmiles(one), 1)[0], "y": 0.5} for one in RINGS]
    found = list(heedful.evaluate(again, model=tmp_path, split="scaffold"))
    assert counts(found) == {"train": 48, "validation": 2, "test": 2}
    assert found[-1].figures["left_out"] == 4 and "4 of 6 test graphs are left out" in caplog.text
    assert counts(heedful.evaluate(again, model=tmp_path)) == {"all": 20}
    assert counts(heedful.evaluate(again[1:3], model=tmp_path)) == {"train": 2}
    assert not any(one in path.read_text("latin-1") for path in tmp_path.iterdir() for one in RINGS)


def test_a_test_molecule_that_also_trains_is_not_scored(tmp_path):
    parts = ["train"] * 40 + ["valid"] * 10 + ["test"] * 13
    both = zip(RINGS + RINGS[:3], parts, strict=True)
    rows = [{"smiles": one, "y": len(one) / 7, "split": part} for one, part in both]
    *_, test = heedful.train("graph", rows, out=tmp_path, steps=1, **TINY)
    assert (test.figures["graphs"], test.figures["left_out"]) == (10, 3)


def test_evaluate_leaves_out_the_nodes_and_links_that_trained(tmp_path):
    graph = {"edges": [[n, n + 1] for n in range(39)], "node_y": [n / 7 for n in range(40)]}
    (held_back,) = heedful.train("graph", graph, out=tmp_path / "n", steps=1, **TINY)
    (found,) = heedful.evaluate(graph, model=tmp_path / "n")
    assert found.figures == held_back.figures | {"left_out": 32}
    heedful.train("graph", graph, out=tmp_path / "l", target="links", steps=1, **TINY)
    assert list(counts(heedful.evaluate(graph, model=tmp_path / "l"))) == ["train"]
    assert list(counts(heedful.evaluate(nx.path_graph(30), model=tmp_path / "l"))) == ["all"]


def interrupted(rows, out):
    def stop(share, _):
        if share > 0.3:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        heedful.train("graph", rows, out=out, steps=6, watch=stop, **TINY)


@pytest.mark.parametrize("change", [{"y": 0.25}, {"smiles": "C[C@@H](N)O"}])
def test_a_resumed_run_notices_changed_data(change, tmp_path):
    rows = [{"smiles": s, "y": o} for s, o, _ in chains(30)]
    rows += [{"smiles": one, "y": 1.5} for one in ("CC[C@H](N)O", "CC[C@@H](N)O", "C[C@H](N)O")]
    interrupted(rows, tmp_path)
    with pytest.raises(heedful.HeedfulError, match="other data"):
        changed = [*rows[:-1], rows[-1] | change]
        heedful.train("graph", changed, out=tmp_path, steps=6, resume=True, **TINY)
    assert heedful.train("graph", rows, out=tmp_path, steps=6, resume=True, **TINY)


def test_a_run_of_format_1_on_chiral_molecules_still_resumes(tmp_path):
    shutil.copy(FIRST / "graph-checkpoint.safetensors", tmp_path / "checkpoint.safetensors")
    rows = [
        {"smiles": f"N[C{mark}H]({'C' * n})O", "y": n / 9 + len(mark)}
        for n in range(1, 13)
        for mark in ("@", "@@")
    ]
    heedful.train("graph", rows, out=tmp_path, steps=6, resume=True, **TINY)
    assert heedful.load_model(tmp_path).schema.reads_chiral_tags
