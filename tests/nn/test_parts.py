import pytest
import torch
import transformers
from torch import nn
from torch.nn import functional

from heedful.nn.dropout import Dropout, weaken_dropout
from heedful.nn.int8 import Int8Linear, quantize
from heedful.nn.linear import linear
from heedful.nn.loss import projected_cross_entropy
from heedful.nn.sampling import Sampler


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_the_chunked_loss_equals_torchs(smoothing):
    torch.manual_seed(0)
    inputs = [torch.randn(n, 8, dtype=torch.float64, requires_grad=True) for n in (300, 9000)]
    targets = torch.randint(9000, (300,))
    ours = projected_cross_entropy(*inputs, targets, smoothing)
    theirs = functional.cross_entropy(
        inputs[0] @ inputs[1].T, targets, reduction="sum", label_smoothing=smoothing
    )
    found, wanted = ((loss, *torch.autograd.grad(3 * loss, inputs)) for loss in (ours, theirs))
    torch.testing.assert_close(found, wanted)


@pytest.mark.parametrize("threads", [1, 2, 6])
def test_a_row_shared_among_cores_gives_the_same_product(threads, monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: threads)
    x, bias = torch.randn(1, 1, 512).double(), torch.randn(301).double()
    for weight in (torch.randn(301, 512).double(), torch.randn(512, 301).double().T):
        torch.testing.assert_close(linear(x, weight, bias), functional.linear(x, weight, bias))


def test_dropout_has_its_rate_at_every_position_and_keeps_the_mean():
    torch.manual_seed(0)
    dropout, ones = Dropout(0.3), torch.ones(50_001, 4)
    assert (dropout(ones) == 0).float().mean(0).tolist() == pytest.approx([0.3] * 4, abs=0.01)
    assert float(dropout(ones).mean()) == pytest.approx(1, abs=0.01)
    weaken_dropout(dropout, 0.5)
    assert float((dropout(ones) == 0).float().mean()) == pytest.approx(0.15, abs=0.01)
    assert dropout.eval()(ones) is ones


def test_sampling_equals_transformers_and_draws_in_proportion():
    torch.manual_seed(0)
    logits, sampler = torch.randn(20, 50), Sampler(temperature=0.7, top_k=12, top_p=0.8)
    warpers = transformers.TemperatureLogitsWarper(0.7), transformers.TopKLogitsWarper(12)
    warp = transformers.LogitsProcessorList([*warpers, transformers.TopPLogitsWarper(0.8)])
    wanted = warp(None, logits).softmax(-1)
    torch.testing.assert_close(sampler.probabilities(logits).float(), wanted)
    shares = sampler.draw(logits[:1].expand(20_000, -1)).bincount(minlength=50) / 20_000
    assert (shares - wanted[0]).abs().max() < 0.015 and not shares[wanted[0] == 0].any()


@torch.no_grad()
def test_int8_survives_huge_features_and_leaves_small_layers_alone():
    torch.manual_seed(0)
    network, x = nn.Sequential(nn.Linear(512, 512), nn.Linear(512, 8)), torch.randn(128, 512)
    x[:, 7] += 300
    wanted = network(x[64:])
    quantize(network, lambda: network(x[:64]))
    assert [type(layer) for layer in network] == [Int8Linear, nn.Linear]
    for found in (network(x[64:]), torch.cat([network(row) for row in x[64:, None]])):
        assert (found - wanted).std() < 0.03 * wanted.std(0).mean()
