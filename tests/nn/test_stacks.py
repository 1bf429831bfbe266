import itertools
import math

import pytest
import torch
from torch import nn

from heedful.nn.attention import Attention, attend, attend_fused, recorded_attention
from heedful.nn.cache import Cache
from heedful.nn.config import TransformerConfig
from heedful.nn.pointer import Pointer, generate_or_copy
from heedful.nn.positions import LearnedPositions, SinusoidalPositions
from heedful.nn.relations import RelationBias
from heedful.nn.residual import NORMS
from heedful.nn.stacks import Decoder, Encoder

pytestmark = pytest.mark.filterwarnings("ignore:enable_nested_tensor")
assert_close = torch.testing.assert_close


def small(**changes):
    torch.manual_seed(0)
    sizes = {"width": 16, "heads": 4, "hidden": 24, "encoder_layers": 2, "decoder_layers": 2}
    config = TransformerConfig(**{**sizes, "dropout": 0.0, **changes})
    return Encoder(config).double(), Decoder(config).double()


def randn(*shape):
    return torch.randn(*shape, dtype=torch.double)


def padding(lengths):
    return torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]


def paired_parameters(ours, theirs):
    """Each of torch's parameters, with those of ours that it holds, stacked."""
    pairs = []

    def module(mine, other):
        pairs.extend([([mine.weight], other.weight), ([mine.bias], other.bias)])

    def attention(mine, other):
        parts = (mine.query, mine.key, mine.value)
        pairs.append(([part.weight for part in parts], other.in_proj_weight))
        pairs.append(([part.bias for part in parts], other.in_proj_bias))
        module(mine.output, other.out_proj)

    for mine, other in zip(ours.layers, theirs.layers, strict=True):
        attention(mine.attention, other.self_attn)
        norms = [mine.around_attention, mine.around_feed_forward]
        if isinstance(ours, Decoder):
            attention(mine.cross_attention, other.multihead_attn)
            norms.insert(1, mine.around_cross_attention)
        for number, around in enumerate(norms, start=1):
            module(around.norm, getattr(other, f"norm{number}"))
        module(mine.feed_forward.expand, other.linear1)
        module(mine.feed_forward.contract, other.linear2)
    if theirs.norm is not None:
        module(ours.norm, theirs.norm)
    return pairs


@pytest.mark.parametrize("placement", ["post", "pre"])
@pytest.mark.parametrize("activation", ["relu", "gelu"])
@pytest.mark.parametrize("written_out", [False, True])
def test_outputs_and_gradients_equal_torchs(placement, activation, written_out, monkeypatch):
    monkeypatch.setattr("heedful.nn.attention.FUSED_FROM", 0)
    encoder, decoder = small(placement=placement, activation=activation)
    oracle = nn.Transformer(
        16, 4, 2, 2, 24, 0.0, activation, batch_first=True, norm_first=placement == "pre"
    ).double()
    if placement == "post":  # torch adds a last norm that the paper does not have
        oracle.encoder.norm = oracle.decoder.norm = None
    pairs = paired_parameters(encoder, oracle.encoder) + paired_parameters(decoder, oracle.decoder)
    assert len(pairs) == len(list(oracle.parameters()))
    with torch.no_grad():
        for ours, theirs in pairs:
            theirs.copy_(torch.cat([part.normal_(std=0.3) for part in ours]))

    source, target, probe = randn(3, 7, 16), randn(3, 5, 16), randn(3, 5, 16)
    visible, target_visible = padding([7, 4, 1]), padding([5, 5, 2])
    expected = oracle(
        source,
        target,
        tgt_mask=torch.ones(5, 5, dtype=torch.bool).triu(1),
        src_key_padding_mask=~visible,
        tgt_key_padding_mask=~target_visible,
        memory_key_padding_mask=~visible,
    )

    def run():
        memory = encoder(source, visible)
        return decoder(target, memory, visible=target_visible, memory_visible=visible)

    if written_out:
        with recorded_attention() as record:
            actual = run()
        assert len(record) == 6
    else:
        actual = run()
    assert_close(actual, expected)
    ((actual * probe).sum() + (expected * probe).sum()).backward()
    for ours, theirs in pairs:
        assert_close(torch.cat([part.grad for part in ours]), theirs.grad)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("masked", "biased"), list(itertools.product([False, True], repeat=2)))
def test_fused_equals_written_out_even_on_a_blind_row(seed, masked, biased):
    torch.manual_seed(seed)
    inputs = [randn(2, 3, n, 4).requires_grad_() for n in (5, 6, 6)]
    bias = randn(2, 3, 5, 6).requires_grad_() if biased else None
    visible = torch.rand(2, 1, 5, 6) < 0.6 if masked else None
    if masked:
        visible[0, 0, 2] = False
    leaves = [*inputs, bias] if biased else inputs
    mixed, weights = attend(*inputs, visible, bias)
    fused = attend_fused(*inputs, visible, bias)
    assert_close(fused, mixed)
    assert_close(*(torch.autograd.grad(out.square().sum(), leaves) for out in (fused, mixed)))
    sees = visible.any(-1).expand(2, 3, 5) if masked else torch.ones(2, 3, 5)
    assert_close(weights.sum(-1), sees.double())


def test_an_example_of_only_padding_stays_finite():
    encoder, _ = small()
    x = randn(2, 4, 16).requires_grad_()
    with recorded_attention():
        written_out = encoder(x, padding([4, 0]))
    total = (written_out + encoder(x, padding([4, 0]))).square().sum()
    total.backward()
    assert total.isfinite() and x.grad.isfinite().all()


def test_a_relation_bias_steers_attention():
    torch.manual_seed(0)
    attention, bias = Attention(8, 2), RelationBias(kinds=2, heads=2)
    bias.table.data[1, 0] = 50.0
    relations = torch.eye(4, dtype=torch.long).roll(1, 1)[None]
    with recorded_attention() as record:
        attention(torch.randn(1, 4, 8), bias=bias(relations))
    assert_close(record[attention][0, 0], relations[0].float())
    assert record[attention][0, 1].max() < 0.9


@pytest.mark.parametrize("chunks", [[1] * 6, [3, 1, 2]])
@pytest.mark.parametrize("has_encoder", [True, False])
def test_cached_decoding_equals_uncached(chunks, has_encoder):
    _, decoder = small(encoder_layers=2 * has_encoder)
    x, visible = randn(2, 6, 16), padding([5, 3])
    memory = randn(2, 5, 16) if has_encoder else None
    cache = Cache()
    steps = [
        decoder(part, memory, memory_visible=visible, cache=cache) for part in x.split(chunks, 1)
    ]
    assert_close(torch.cat(steps, 1), decoder(x, memory, memory_visible=visible))
    assert cache.length == 6


def test_beams_share_their_examples_memory():
    _, decoder = small()
    x, memory, visible = randn(6, 4, 16), randn(2, 5, 16), padding([5, 2])
    copies = memory.repeat_interleave(3, 0), visible.repeat_interleave(3, 0)
    expected = decoder(x, copies[0], memory_visible=copies[1])
    assert_close(decoder(x, memory, memory_visible=visible), expected)


def test_padding_and_batch_mates_change_nothing():
    encoder, decoder = small(placement="pre")
    source, target, visible = randn(3, 8, 16), randn(3, 4, 16), padding([8, 3, 6])
    together = decoder(target, encoder(source, visible), memory_visible=visible)
    assert_close(together[1:2], decoder(target[1:2], encoder(source[1:2, :3])))


def test_the_norm_can_be_replaced(monkeypatch):
    monkeypatch.setitem(NORMS, "squash", lambda width: nn.Tanh())
    encoder, _ = small(norm="squash")
    assert encoder(100 * randn(1, 3, 16)).abs().max() <= 1
    with pytest.raises(ValueError, match="layer, rms"):
        small(norm="other")


def test_sinusoids_follow_the_papers_formula():
    table = SinusoidalPositions()(torch.zeros(1, 4, 6), start=7)[0]
    for row, pair in itertools.product(range(4), range(3)):
        angle = (7 + row) / 10_000 ** (2 * pair / 6)
        expected = [math.sin(angle), math.cos(angle)]
        assert table[row, 2 * pair : 2 * pair + 2].tolist() == pytest.approx(expected, abs=1e-5)


def test_learned_positions_continue_and_refuse_to_overrun():
    positions, x = LearnedPositions(4, 8), torch.randn(1, 4, 8)
    assert_close(positions(x[:, 3:], start=3), positions(x)[:, 3:])
    with pytest.raises(ValueError, match="5 positions"):
        positions(x, start=1)


def test_a_token_in_both_vocabulary_and_input_is_said_one_way():
    generate, copy = torch.tensor([[[9.0, 1, 2, 3]]]), torch.tensor([[[10.0, 20]]])
    logits = generate_or_copy(generate, copy, torch.tensor([[2, 0]]))
    assert logits[0, 0].tolist() == [-math.inf, 1, -math.inf, 3, 12, 20]
    scores = Pointer(4)(torch.randn(1, 1, 4), torch.randn(1, 2, 4), torch.tensor([[True, False]]))
    assert scores.isfinite().tolist() == [[[True, False]]]
