import numpy as np
import pytest
import torch
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from torch import nn

import heedful
from heedful.nn.config import TransformerConfig
from heedful.nn.norms import SplitNorm, project, scale
from heedful.nn.residual import make_norm
from tests.probe.oracle import by_linear_programmes, cloud


def test_projection_then_scaling_is_layer_norm():
    torch.manual_seed(0)
    x, whole, parts = torch.randn(5, 7, 16) * 3 + 1, nn.LayerNorm(16), SplitNorm(16)
    torch.testing.assert_close(scale(project(x)), whole(x))
    for weight in whole.parameters():
        nn.init.normal_(weight)
    parts.load_state_dict(whole.state_dict())
    torch.testing.assert_close(parts(x), whole(x))
    norms = {n: make_norm(TransformerConfig(width=16, norm=n)) for n in ("projection", "scaling")}
    torch.testing.assert_close(norms["scaling"](x), nn.RMSNorm(16, 1e-5)(x))
    torch.testing.assert_close(norms["projection"](x), x - x.mean(-1, keepdim=True))


@pytest.mark.parametrize("seed", range(90))
def test_verdicts_equal_linear_programmes_and_their_certificates_hold(seed):
    verdicts = heedful.selectability(keys := cloud(seed))
    assert [one.kind for one in verdicts] == list(by_linear_programmes(keys))
    for key, verdict in zip(keys, verdicts, strict=True):
        is_other = (keys != key).any(1)
        if verdict.kind == "unselectable":
            rows, weights = map(np.array, zip(*verdict.weights.items(), strict=True))
            assert is_other[rows].all() and weights.min() > 0 and weights.sum() == pytest.approx(1)
            assert weights @ keys[rows] == pytest.approx(key, abs=1e-7)
        else:
            assert ((key - keys[is_other]) @ verdict.query > 0).all()


def test_after_layer_norm_every_key_is_selectable_and_rounding_makes_no_new_dimension():
    torch.manual_seed(0)
    keys = torch.randn(200, 4) + 3
    flat, normed = (heedful.selectability(one) for one in (project(keys), scale(project(keys))))
    assert {one.kind for one in normed} == {"selectable"}
    assert [one.kind for one in flat] == list(
        by_linear_programmes(project(keys.double()).numpy()[:, :3])
    )


@pytest.mark.parametrize("keys", [[[0, 1], [np.nan, 0]], [[np.inf]], [1, 2], [[1], [1, 2]], "keys"])
def test_bad_keys_are_refused(keys):
    with pytest.raises(heedful.HeedfulError, match="keys"):
        heedful.selectability(keys)


def test_only_rounding_makes_a_tie():
    for keys in (
        np.float32([[1e6, 0], [-1e6, 0], [0, 0.5], [0, -0.5]]),
        np.int32([[0], [2e6], [2e6 + 1]]),
    ):
        assert heedful.selectability(keys)[-1].kind == "selectable"
    assert heedful.selectability(np.float32([[0], [1], [1 + 1e-7]]))[-1].kind == "tied"


def test_no_keys_and_one_key():
    assert (
        heedful.selectability([]) == [] and heedful.selectability([[0, 0]])[0].kind == "selectable"
    )
    assert heedful.attention_ceilings([[1, 2]], np.eye(2)).low.tolist() == [1]


@pytest.mark.parametrize("seed", range(8))
def test_ceilings_bracket_a_general_optimisers_maximum(seed):
    rng = np.random.default_rng(seed)
    keys, reach = rng.normal(size=(12, 3)), rng.normal(size=(3, 2 + seed)) * 3 ** (seed % 4) / 3
    centre, bias = rng.normal(size=3), rng.normal(size=12)
    found = heedful.attention_ceilings(keys, reach, centre, bias=bias)

    def best(aim):
        inside = {"type": "ineq", "fun": lambda z: 1 - z @ z}
        loss = lambda z: -aim @ log_softmax(keys @ (centre + reach @ z) + bias)  # noqa: E731
        return np.exp(-minimize(loss, np.zeros(reach.shape[1]), constraints=inside, tol=1e-10).fun)

    wanted = np.array([best(aim) for aim in np.eye(12)])
    assert (found.low - 1e-5 <= wanted).all() and (wanted <= found.high + 1e-5).all()
    assert (found.high - found.low).max() <= 0.02
    assert (
        found.uniformity[0] - 1e-5 <= 12 * best(np.full(12, 1 / 12)) <= found.uniformity[1] + 1e-5
    )
    assert softmax(found.queries @ keys.T + bias, 1).diagonal() == pytest.approx(found.low)


def test_angles_are_folded():
    angles = heedful.angles_to_ones([[1, 1], [-3, -3], [1, -1], [0, 2]])
    assert angles == pytest.approx([0, 0, 90, 45], abs=1e-5)
