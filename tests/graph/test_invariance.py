"""One molecule or graph has one answer, however it is written."""

import random
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from rdkit import Chem

import heedful
from heedful.graph.fitting import RECIPES

FIRST = Path(__file__).parents[1] / "formats/1"
MOLECULES = [
    "C[C@H](N)C(=O)O",
    "OC[C@H]1O[C@@H](O)[C@H](O)[C@@H](O)[C@@H]1O",
    "C[C@H]1CC[C@@H](O)CC1",
    "C/C=C(/F)[C@H](C)O",
    "C[S@](=O)c1ccccc1.[Na+].[Cl-]",
    "C[C@@]12CC[C@@H](C1)C(C)(C)C2=O",
    "O[C@H]1[C@H](O)[C@@H](O)[C@H](O)[C@@H](O)[C@@H]1O",
]


def handed(count):
    """Made-up amines, each with whether it is R."""
    rng = random.Random(0)
    for _ in range(count):
        smiles = f"{'C' * rng.randint(1, 9)}[C{rng.choice(['@', '@@'])}H](N){rng.choice('OFS')}"
        ((_, label),) = Chem.FindMolChiralCenters(molecule := Chem.MolFromSmiles(smiles))
        yield {"smiles": respellings(molecule, 1, rng.randrange(99))[0], "y": 3.0 * (label == "R")}


def respellings(molecule, count, seed=0):
    return list(Chem.MolToRandomSmilesVect(molecule, count, randomSeed=seed + 1))


def values(data, model):
    return [one.value for one in heedful.predict_graphs(data, model=model)]


@pytest.fixture(scope="module")
def stereo(tmp_path_factory):
    out = tmp_path_factory.mktemp("stereo")
    heedful.train("graph", [*handed(120)], out=out, kind="regression", steps=60, layers=2, width=16)
    return out


@pytest.mark.parametrize("is_old", [False, True])
def test_a_respelling_never_changes_a_prediction(is_old, stereo):
    model = heedful.load_model(FIRST / "graph-chiral" if is_old else stereo)
    for smiles in MOLECULES:
        kekule = Chem.MolToSmiles(molecule := Chem.MolFromSmiles(smiles), kekuleSmiles=True)
        spellings = [smiles, kekule, Chem.MolToSmiles(Chem.AddHs(molecule))]
        assert np.ptp(values(spellings + respellings(molecule, 12), model)) < 1e-4
    assert np.ptp(values(["C[C@H](N)O |&1:1|", "C[C@@H](N)O |&1:1|"], model)) < 1e-4
    assert np.ptp(values(["C[C@H](N)O", "C[C@@H](N)O"], model)) > 1e-3


def test_handedness_is_learned_from_any_spelling(stereo):
    rows = list(handed(150))[120:]
    assert values(rows, stereo) == pytest.approx([row["y"] for row in rows], abs=1)


@pytest.mark.parametrize("model_type", [None, *RECIPES])
def test_a_renumbering_never_changes_a_prediction(model_type, tmp_path):
    rng, graphs, renumbered = random.Random(0), [], []
    for n in range(14):
        graph = nx.gnm_random_graph(5 + n, 4 + 2 * n, seed=n, directed=n % 3 == 0)
        for fields in (*graph.nodes.values(), *graph.edges.values()):
            fields |= {"kind": rng.choice("abc"), "size": rng.random()}
        other = type(graph)(y=n / 3)
        other.add_nodes_from(rng.sample([*graph.nodes.items()], len(graph)))
        other.add_edges_from(rng.sample([*graph.edges(data=True)], graph.size()))
        graph.graph["y"] = n / 3
        graphs.append(graph)
        renumbered.append(nx.convert_node_labels_to_integers(other))
    heedful.train("graph", graphs, out=tmp_path, model_type=model_type, steps=2, layers=2, width=8)
    assert values(renumbered, tmp_path) == pytest.approx(values(graphs, tmp_path), abs=1e-4)
    (scores,) = heedful.evaluate(renumbered, model=tmp_path)
    assert scores.figures["left_out"] == 13
