"""ONNX Runtime gives what torch gives. After a change to a network, run `recipes.graphs`."""

import copy
import os
from dataclasses import replace

import numpy as np
import pytest
import torch

import heedful
from heedful.naming.namer import Namer
from heedful.runtime import exported
from heedful.runtime.exported import GRAPHS, STAGES
from heedful.source.completing.documents import Document
from heedful.source.completing.steps import example_of
from heedful.source.completing.targets import targets_of
from recipes.graphs import EXAMPLE, TINY, models
from tests.conftest import read, run_process

MODELS = {model.graph("step").name: model for model in models()}
FEATURES = [one.features for name in ("Basket.java", "store.go") for one in read(name)]
NO_WORDS = [one.features for one in read("a.js", "function f() {}", context=False)]


def use(model):
    """In every way, on batches and alone, and on the least that there can be."""
    if model.model_type == "namer":
        for features in (FEATURES, NO_WORDS):
            model.predict(features, attention=True)
            model.log_probs([(one, [("get", "w3")]) for one in features])
    elif model.model_type == "describer":
        for features in (FEATURES, NO_WORDS):
            model.describe(features, attention=True)
    else:
        for code in (EXAMPLE.read_bytes(), b"class A { int f() { return this.a; } }"):
            tree = Document.open("A.java", code).outline()
            nodes = targets_of(tree).compound[:4]
            contexts = list(model.contexts(tree, nodes))
            model.log_probs([example_of(context, is_flat=False) for context in contexts])
            model.search(contexts[0], 3)


@pytest.mark.parametrize("name", MODELS)
def test_a_graph_computes_what_its_network_does(name):
    in_torch = MODELS[name]
    for weight in in_torch.network.parameters():  # some start at zero, which would hide a change
        weight.data += 0.05 * torch.randn_like(weight)
    light, stages = type(in_torch).restore(in_torch.stored(half=False)), []
    run = light.run

    def run_both(stage, *arrays):
        found = run(stage, *arrays)
        for ours, theirs in zip(found, in_torch.run(stage, *arrays), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=2e-3, rtol=1e-3, strict=True)
        stages.append(stage)
        return found

    light.run = run_both
    use(light)
    assert set(stages) == set(STAGES) and not light.is_in_torch


def test_the_graphs_are_those_of_the_recipe_and_hold_no_weights_or_paths():
    wanted = {model.graph(stage) for model in MODELS.values() for stage in STAGES}
    assert set(GRAPHS.iterdir()) == wanted | {graph.with_suffix(".json") for graph in wanted}
    for graph in map(type(GRAPHS).read_bytes, wanted):
        assert len(graph) < 60_000 and b".py" not in graph


def test_a_size_without_a_graph_runs_in_torch(namer, tmp_path):
    odd = Namer(replace(TINY, hidden=9), namer.vocabulary).initialise(0)
    odd.save_pretrained(tmp_path)
    loaded = heedful.load_model(tmp_path)
    assert loaded.is_in_torch and loaded.predict(FEATURES) == odd.predict(FEATURES)


def test_the_network_takes_over_without_changing_a_copy_or_the_seed():
    light = heedful.load_model()
    before, seed = light.predict(FEATURES), torch.get_rng_state()
    changed = copy.deepcopy(light)
    changed.network.prior.data[5:] -= 9
    assert changed.predict(FEATURES) != before == light.predict(FEATURES)
    assert torch.get_rng_state().equal(seed)


def test_the_runtime_keeps_no_telemetry(tmp_path):
    """By default it queues its reports, with an id for the machine, under the user's home."""
    environment = {name: os.environ[name] for name in os.environ.keys() & {"PATH", "PYTHONPATH"}}
    done = run_process("describe", EXAMPLE, env=environment | {"HOME": str(tmp_path)})
    assert done.returncode == 0 and done.stdout and not list(tmp_path.iterdir())


def test_threads_share_one_session(monkeypatch):
    started, start = [], exported._Session
    monkeypatch.setattr(exported, "_Session", lambda *both: started.append(both[0]) or start(*both))
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    model = heedful.load_model()
    model.predict(FEATURES * 40)
    assert started == list(map(model.graph, STAGES))
