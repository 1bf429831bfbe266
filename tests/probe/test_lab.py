import json

import pytest
import torch

from heedful.probe.lab import EXPERIMENTS, bottleneck, counters, counting, grid, majority, practice
from heedful.training.loop import Schedule
from tests.conftest import json_lines, run


def test_a_trees_label_is_the_value_of_the_leaf_with_the_roots_key():
    keys, values, labels = bottleneck.examples(3)
    assert keys.shape == (8000, 15) and not keys[:, 1:7].any() and not values[:, :7].any()
    assert torch.equal(values[:, 7:][keys[:, 7:] == keys[:, :1]] - 1, labels)


def test_the_diffuser_solves_a_small_tree():
    assert bottleneck.learn("diffuser", 2, 150, 0)[-1]["training_accuracy"] > 0.95


def test_grid_counts():
    colours = torch.tensor([[[1, 1, 2], [1, 2, 2]]])
    assert grid.counts(colours).tolist() == [[[2, 1, 1], [1, 1, 2]]]


@pytest.mark.parametrize("arm", majority.ARMS)
def test_reading_each_class_once_equals_reading_the_sequence(arm):
    torch.manual_seed(0)
    model, sequence = majority.Voter(arm), torch.randint(12, (50,))
    plain = model.layer(model.tokens(sequence)[None], None, None) @ model.tokens.weight.T
    counted = model(sequence.bincount(minlength=20)[None].float())
    torch.testing.assert_close(counted[:, sequence], plain, atol=1e-4, rtol=1e-4)


def test_majority_sequences_have_a_clear_winner():
    counts = majority.sequences()
    first, second = counts.topk(2).values.T
    assert (counts.sum(1) == 50).all() and (first - second).min() == 6 and len(counts) > 90_000


@pytest.mark.parametrize("kind", ["lstm", "relu rnn"])
def test_constructed_counters_stop_where_their_precision_does(kind):
    limits = [
        counters.exact_to(kind, one, 3000) for one in (torch.float32, torch.half, torch.bfloat16)
    ]
    assert limits == [3000, 2**11, 2**8]


def test_the_sweep_finds_the_first_mistake_of_each_kind(monkeypatch):
    def accepts(model, counts):
        return [a < 33 if a == b else (a, b) == (28, 27) for a, b in counts]

    monkeypatch.setattr(counting, "accepts", accepts)
    assert counting.sweep(None, 2, 100) == {
        "right_to": 26,
        "first_rejected": 33,
        "first_near_miss": 27,
    }


@pytest.fixture
def brief(monkeypatch):
    monkeypatch.setattr(practice, "Schedule", lambda **fields: Schedule(**fields | {"steps": 2}))
    monkeypatch.setattr(
        counting, "exact_to", lambda kind, dtype, most: counters.exact_to(kind, dtype, 9)
    )


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_every_experiment_gives_a_table_a_plot_and_json(experiment, brief, tmp_path):
    result = run("lab", experiment, "--seeds", 1, "--format", "jsonl", "--plot", tmp_path / "a.png")
    assert {line["type"] for line in json_lines(result.stdout)} == {"metrics", "curve"}
    assert json.dumps(json_lines(result.stdout), allow_nan=False)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_a_seed_repeats_and_the_page_has_the_plot(brief):
    one, again, other = (
        run("lab", "grid", "--seed", s, "--format", "html").stdout for s in (1, 1, 2)
    )
    assert one == again != other and "<table" in one and "data:image/png" in one
