import csv
import gzip
import io
import random

import networkx as nx
import numpy as np
import pytest
from torch_geometric.datasets import KarateClub

import heedful
from heedful.api.registry import trainable
from heedful.graph.fitting import RECIPES
from heedful.graph.links import link_samples
from tests.conftest import SAMPLES, json_lines, run
from tests.graph.conftest import chains, graphs_in, saved

SMALL = {"layers": 2, "width": 16}


def test_the_default_learns_a_table_and_knows_its_error(chemist):
    smiles, truth, _ = zip(*chains(100, seed=1), strict=True)
    found = list(heedful.predict_graphs([{"smiles": one} for one in smiles], model=chemist))
    errors = np.abs([one.value for one in found] - np.array(truth))
    assert errors.mean() < 0.25 * np.std(truth)
    assert 0.4 < np.mean(errors < [one.uncertainty for one in found]) < 0.95


def test_several_targets_come_by_name(diffuser):
    (found,) = heedful.predict_graphs({"smiles": "CC(N)C(O)OCC(O)"}, model=diffuser)
    assert found.value == {"oxygens": pytest.approx(3.5, abs=0.8), "amine": 1}
    assert found.probability["amine"] == pytest.approx(1 - found.uncertainty["amine"], abs=1e-3)


def test_every_row_is_kept_in_order_and_cells_stay_text(chemist, tmp_path):
    text = "note;smiles;prediction\n=1+1;CCO;-2\nbroken;C(;\n@x;C;3\n"
    result = run(
        "graph", "predict", saved(tmp_path, "a.csv", text), "--model", chemist, "--format", "csv"
    )
    header, *rows = csv.reader(io.StringIO(result.stdout), delimiter=";")
    assert header == [
        "note",
        "smiles",
        "prediction",
        "heedful_prediction",
        "uncertainty",
        "heedful_error",
    ]
    assert [row[:3] for row in rows] == [
        ["'=1+1", "CCO", "-2"],
        ["broken", "C(", ""],
        ["'@x", "C", "3"],
    ]
    assert [(bool(row[3]), bool(row[5])) for row in rows] == [(1, 0), (0, 1), (1, 0)]
    assert result.exit_code == 2 and "a.csv:3" in result.stderr
    lines = json_lines(
        run("graph", "predict", tmp_path / "a.csv", "--model", chemist, "--format", "jsonl").stdout
    )
    assert [(one["type"], one["index"]) for one in lines] == [
        ("prediction", 0),
        ("error", 1),
        ("prediction", 2),
    ]


def test_one_seed_gives_one_model_and_bad_rows_are_named(table, tmp_path):
    data = saved(tmp_path, "a.csv", table.read_text() + "x,C(,1,1\ny,CC,>3,0\nz,CCC,,1\n")
    for out in "ab":
        found = heedful.train("graph", data, out=tmp_path / out, target="oxygens", steps=4, **SMALL)
    assert [one.line for one in found if isinstance(one, heedful.Error)] == [302, 303]
    assert len({(tmp_path / out / "model.safetensors").read_bytes() for out in "ab"}) == 1


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "--target can be: name, oxygens, amine"),
        (["--target", "mass"], "no target mass"),
        (["--target", "name"], "neither clear numbers nor classes"),
        (["--target", "amine", "--model-type", "diffuser", "--fully-adjacent"], "for GNNs"),
        (["--target", "amine", "--split", "given"], "no split"),
        (["--target", "amine", "--width", 10], "multiple of 4"),
    ],
)
def test_what_cannot_be_trained_is_refused(flags, cause, table, tmp_path):
    result = run("train", "graph", table, "--out", tmp_path / "out", *flags)
    assert result.exit_code == 2 and cause in result.stderr


@pytest.mark.parametrize("model_type", trainable("graph"))
def test_every_type_trains_on_awkward_graphs(model_type, tmp_path):
    assert set(trainable("graph")) == set(RECIPES)
    graphs = [
        {
            "edges": [[0, 0], [0, 1], [0, 1]][: n % 4],
            "num_nodes": 1 + n,
            "directed": True,
            "y": n * 0.7,
        }
        for n in range(24)
    ]
    everywhere = not RECIPES[model_type].network.heads
    settings = {"model_type": model_type, "fully_adjacent": everywhere, **SMALL}
    heedful.train("graph", graphs, out=tmp_path, steps=3, **settings)
    found = [one.value for one in heedful.predict_graphs(graphs, model=tmp_path)]
    assert len(found) == 24 and np.isfinite(found).all()


def test_a_model_is_given_a_new_head(chemist, table, tmp_path):
    (scores,) = heedful.train(
        "graph", table, out=tmp_path, target="amine", start_from=chemist, steps=60
    )
    assert scores.figures["auc"] > 0.9


def test_too_large_a_graph_is_refused_with_the_alternative(diffuser):
    (error,) = heedful.predict_graphs({"smiles": "C" * 1001}, model=diffuser)
    assert "1,000" in error.message and "--fully-adjacent" in error.message
    (error,) = heedful.predict_graphs(nx.path_graph(3), model=diffuser)
    assert "needs the node feature 'x'" in error.message


def communities():
    graph = nx.planted_partition_graph(2, 60, 0.25, 0.01, seed=0)
    rng = random.Random(0)
    for node, fields in graph.nodes.items():
        fields |= {"side": "ab"[fields.pop("block")], "hint": node // 60 + rng.gauss(0, 1)}
    graph.graph.clear()
    return graph


def test_nodes_are_classified_without_seeing_their_labels(tmp_path):
    nx.write_graphml(graph := communities(), path := tmp_path / "a.graphml")
    (scores,) = heedful.train("graph", path, out=tmp_path / "m", target="side", steps=60, **SMALL)
    assert scores.figures["nodes"] == 24 and scores.figures["accuracy"] >= 0.9
    before = list(heedful.predict_graphs(graph, model=tmp_path / "m"))
    nx.set_node_attributes(graph, "a", "side")
    assert list(heedful.predict_graphs(graph, model=tmp_path / "m")) == before
    assert [one.node for one in before] == list(graph)


def test_pygs_masks_choose_the_nodes(tmp_path):
    data = KarateClub()[0]
    data.val_mask = ~data.train_mask
    (scores,) = heedful.train("graph", data, out=tmp_path, kind="classes", steps=3, **SMALL)
    assert scores.figures["nodes"] == 30


def test_links_are_learned_from_an_edge_list_alone(tmp_path):
    nx.write_edgelist(graph := nx.connected_caveman_graph(12, 8), path := tmp_path / "a.edges")
    (scores,) = heedful.train("graph", path, out=tmp_path / "m", steps=60, **SMALL)
    assert scores.figures["auc"] > 0.9
    best = next(heedful.predict_graphs(path, model=tmp_path / "m"))
    assert best.source // 8 == best.target // 8 and not graph.has_edge(best.source, best.target)


def test_links_that_validate_are_hidden_from_training():
    (graph,) = graphs_in([communities()])
    held_out, *training = link_samples(graph, np.random.default_rng(0))
    hidden = {frozenset(pair[:2]) for pair in held_out.pairs.tolist() if pair[2]}
    for one in (held_out, *training):
        assert hidden and not hidden & set(map(frozenset, one.edges.tolist()))
    assert not any(frozenset(pair[:2]) in hidden for one in training for pair in one.pairs.tolist())


def ogb(folder, labels, with_nodes):
    sizes = [3 + n % 4 for n in range(len(labels))]
    files = {
        "raw/num-node-list": sizes,
        "raw/num-edge-list": [n - 1 for n in sizes],
        "raw/edge": [f"{k},{k + 1}" for n in sizes for k in range(n - 1)],
        "raw/edge-feat": [f"0.{k},0.5" for n in sizes for k in range(n - 1)],
        "raw/graph-label": labels,
        **({"raw/node-feat": [f"{k},1" for n in sizes for k in range(n)]} if with_nodes else {}),
        **{
            "split/s/train": range(40),
            "split/s/valid": range(40, 50),
            "split/s/test": range(50, 60),
        },
    }
    for name, rows in files.items():
        saved(folder, f"{name}.csv.gz", "").write_bytes(
            gzip.compress("".join(f"{r}\n" for r in rows).encode())
        )
    return folder


def contacts(folder):
    graphs = [
        {"edges": [[k, k + 1] for k in range(n)], "pairs": [[0, 2, 1], [0, n, 0], [0, n - 1, 0]]}
        for n in range(5, 45)
    ]
    return saved(folder, "contacts.jsonl", graphs)


def structures(folder):
    rows = [f"{s},{o},{len(s) / 3}" for s, o, _ in chains(60)]
    return saved(folder, "a.csv", "\n".join(["smiles,Inertia_mass_a,length_a", *rows]))


@pytest.mark.parametrize(
    ("make", "target", "figure", "targets"),
    [
        (structures, ["Inertia_mass_a", "length_a"], "mae", 2),  # Peptides-struct
        (contacts, None, "mrr", 1),  # PCQM-Contact
        (
            lambda f: ogb(
                f, [f"{n % 2}.0,,{n % 3 // 2}" if n % 5 else f",{n % 2}," for n in range(60)], True
            ),
            None,
            "ap",
            3,
        ),  # molpcba
        (lambda f: ogb(f, [n % 24 for n in range(60)], False), None, "accuracy", 1),  # ppa
    ],
)
def test_the_shapes_of_the_other_benchmarks(make, target, figure, targets, tmp_path):
    data, out = make(tmp_path), tmp_path / "m"
    found = heedful.train(
        "graph", data, out=out, target=target, model_type="diffuser", steps=3, **SMALL
    )
    assert len(heedful.load_model(out).goal.targets) == targets
    assert np.isfinite(found[-1].figures[figure])
    if data.is_dir():
        assert list(heedful.evaluate(data, model=out))[1:] == found


def test_sensitivity_ends_where_the_messages_do(chemist, diffuser):
    near, far = (
        next(heedful.bottlenecks({"smiles": "CCCCCCCO"}, model=model)).sensitivity
        for model in (chemist, diffuser)
    )
    assert [one > 0 for one in near] == [True] * 4 + [False] * 4 and min(far) > 0


def test_a_count_of_oxygens_rests_on_the_oxygens(diffuser):
    (found,) = heedful.explain_graphs({"smiles": "CCCCOCCCC(O)CCC"}, model=diffuser)
    assert set(np.argsort(found.importance)[-3:]) >= {4, 9}


def test_an_explanation_has_shares_and_virtual_edges_within_reach(diffuser):
    (found,) = heedful.explain_graphs({"smiles": "CCCCCCCO"}, model=diffuser, node=0)
    (gaze,) = found.gazes
    for shares in (found.importance, gaze.attention, gaze.virtual_edges):
        assert sum(shares) == pytest.approx(1, abs=1e-2)
    assert [one > 0 for one in gaze.virtual_edges] == [True] * 5 + [False] * 3


@pytest.mark.parametrize("form", ["text", "jsonl", "csv", "html"])
def test_every_report_keeps_hostile_names_as_text(form, tmp_path):
    names = ['"><script>', "\x1b[2J", "=cmd"]
    graphs = [
        {"edges": [names[:2], names[1:], *([f"{k}", "=cmd"] for k in range(n))], "y": n / 3}
        for n in range(12)
    ]
    data, model = saved(tmp_path, "a.jsonl", graphs), tmp_path / "m"
    heedful.train("graph", data, out=model, model_type="diffuser", steps=1, **SMALL)
    for command in ("bottlenecks", "explain"):
        result = run("graph", command, data, "--model", model, "--only", 0, "--format", form)
        assert result.exit_code == 0 and "cmd" in result.stdout and "\x1b" not in result.stdout
        assert form != "html" or ("<svg" in result.stdout and "<script" not in result.stdout)
        assert form != "csv" or ",=cmd" not in result.stdout


def test_the_diffuser_names_functions_without_seeing_their_names(tmp_path):
    heedful.train("name", SAMPLES, out=tmp_path / "m", model_type="diffuser", steps=60)
    log = json_lines((tmp_path / "m/log.jsonl").read_text())
    losses = [line["loss"] for line in log if "loss" in line]
    assert np.mean(losses[-5:]) < np.mean(losses[:5]) / 2
    code = "def {0}(n):\n    return n * {0}(n - 1)\n"
    one, other = (
        next(heedful.name(saved(tmp_path, "a.py", code.format(name)), model=tmp_path / "m"))
        for name in ("get_owner", "count_keys")
    )
    assert one.suggestions == other.suggestions and one.evidence


def test_the_probability_is_of_the_class_that_people_look_for(tmp_path):
    rows = [{"smiles": s, "y": ["inactive", "active"][amine]} for s, _, amine in chains(60)]
    heedful.train("graph", rows, out=tmp_path, steps=30, **SMALL)
    amine, alkane = heedful.predict_graphs(["CC(N)C(N)", "CCCC"], model=tmp_path)
    assert amine.probability_of == "active" and amine.probability > alkane.probability


def test_an_unknown_split_is_not_trained_on(tmp_path):
    rows = [{"smiles": s, "y": o, "split": ["train", "spare"][a]} for s, o, a in chains(40)]
    with pytest.raises(heedful.HeedfulError, match="spare"):
        heedful.train("graph", rows, out=tmp_path, steps=1)


def test_held_back_nodes_and_given_pairs_do_not_leak(tmp_path):
    path = [[n, n + 1] for n in range(39)]
    values = {"node_y": [n / 100 + 1000 * (n >= 20) for n in range(40)]}
    graph = {"edges": path, "node_split": ["train"] * 20 + ["test"] * 20, **values}
    heedful.train("graph", graph, out=tmp_path, steps=1, **SMALL)
    assert heedful.load_model(tmp_path).goal.targets[0].centre < 1
    (listed,) = graphs_in([{"edges": path, "pairs": [[*edge, 1] for edge in path]}])
    training, held_out = link_samples(listed, np.random.default_rng(0))
    assert len(training.edges) == len(held_out.edges) == 2 * len(training.pairs) < 78
