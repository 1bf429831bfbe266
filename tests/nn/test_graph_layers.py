"""torch_geometric is the oracle for messages, and dense arithmetic for Graph Diffuser."""

import pytest
import torch
import torch_geometric.nn as pyg
from torch import nn

from heedful.nn import edges as edges_module
from heedful.nn.attention import recorded_attention
from heedful.nn.edges import Edges
from heedful.nn.graph_stack import GraphConfig, GraphEncoder
from heedful.nn.messages import LAYERS

WIDTH, FEATURES, SIZES = 8, 3, [1, 5, 4, 7]


def random_edges(seed=0, sizes=SIZES):
    """With isolated nodes, self-loops and duplicates."""
    torch.manual_seed(seed)
    firsts = [sum(sizes[:index]) for index in range(len(sizes))]
    parts = [torch.randint(n, (2, 2 * n - 2)) + at for n, at in zip(sizes, firsts, strict=True)]
    sources, targets = torch.cat(parts, 1)
    return Edges(sources, targets, sizes, torch.randn(len(sources), FEATURES).double())


def twin_of(name, ours):
    def copy(module, weight, bias=None):
        module.weight.data = weight.data
        if bias is not None:
            module.bias.data = bias.data

    if name == "gcn":
        theirs = pyg.GCNConv(WIDTH, WIDTH)
        theirs.lin.weight.data, theirs.bias.data = ours.linear.weight.data, ours.linear.bias.data
    elif name in ("gin", "gine"):
        stand_in = nn.Linear(WIDTH, WIDTH)  # its constructor would reset our weights
        theirs = (
            pyg.GINConv(stand_in) if name == "gin" else pyg.GINEConv(stand_in, edge_dim=FEATURES)
        )
        theirs.nn = ours.network
        if name == "gine":
            copy(theirs.lin, ours.edge.weight, ours.edge.bias)
    elif name == "gat":
        theirs = pyg.GATConv(WIDTH, WIDTH // 4, heads=4)
        copy(theirs.lin, ours.linear.weight)
        theirs.att_src.data, theirs.att_dst.data = ours.sender.data[None], ours.receiver.data[None]
    elif name == "ggnn":
        theirs = pyg.GatedGraphConv(WIDTH, 1)
        theirs.weight.data, theirs.rnn = ours.linear.weight.data.T[None], ours.cell
    else:
        theirs = pyg.ResGatedGraphConv(WIDTH, WIDTH, edge_dim=FEATURES)
        gate = ours.edge_gate.weight / 2
        extras = {"key": gate, "query": gate, "value": ours.edge_value.weight}
        for part, extra in extras.items():
            own = getattr(ours, part)
            copy(getattr(theirs, f"lin_{part}"), torch.cat([own.weight, extra], 1), own.bias)
        theirs.lin_skip.weight.data, theirs.bias.data = ours.own.weight.data, ours.own.bias.data
    return theirs.double()


@pytest.mark.parametrize("everywhere", [False, True])
@pytest.mark.parametrize("name", LAYERS)
@pytest.mark.parametrize("seed", range(3))
def test_a_layer_equals_torch_geometrics(name, everywhere, seed):
    edges, ours = random_edges(seed), LAYERS[name](WIDTH, FEATURES).double()
    x = torch.randn(edges.nodes, WIDTH, dtype=torch.float64, requires_grad=True)
    index, features = torch.stack([edges.sources, edges.targets]), edges.features
    if everywhere:
        index = torch.block_diag(*(torch.ones(n, n) for n in SIZES)).nonzero().T
        features = torch.zeros(index.size(1), FEATURES).double()
    wanted = twin_of(name, ours)(x, index, *[features] * (name in ("gine", "gatedgcn")))
    found, direction = ours(x, edges, everywhere), torch.randn_like(x)
    torch.testing.assert_close(found, wanted)
    torch.testing.assert_close(*(torch.autograd.grad(y, x, direction) for y in (found, wanted)))


@pytest.mark.parametrize("name", LAYERS)
def test_full_adjacency_adds_no_weights_and_reaches_every_node(name):
    path = Edges(torch.arange(9), torch.arange(1, 10), [10])
    counts, reached = [], []
    for everywhere in (False, True):
        torch.manual_seed(0)
        config = GraphConfig(width=16, layers=2, messages=name, fully_adjacent=everywhere)
        encoder, x = GraphEncoder(config).eval(), torch.randn(10, 16, requires_grad=True)
        (gradient,) = torch.autograd.grad(encoder(x, path)[-1] @ torch.randn(16), x)
        counts.append(sum(weight.numel() for weight in encoder.parameters()))
        reached.append(int(gradient.any(1).sum()))
    assert counts[0] == counts[1] and reached == [3, 10]


def diffuser():
    torch.manual_seed(1)
    encoder = GraphEncoder(GraphConfig(width=WIDTH, layers=2, heads=2, hops=3), FEATURES).double()
    encoder(torch.randn(sum(SIZES), WIDTH).double(), random_edges())  # for running figures
    return encoder.eval()


def test_the_diffusers_attention_and_gradients_follow_the_dense_formulas():
    encoder, edges = diffuser(), random_edges(2, [9])
    x, virtual, block = torch.randn(9, WIDTH).double() * 4, encoder.virtual, encoder.layers[0]
    ends = virtual.receiver(x)[edges.targets] + virtual.sender(x)[edges.sources]
    weights = virtual.weigh(ends + virtual.edge(edges.features)).sigmoid()[:, 0] + 1e-6
    step = x.new_zeros(9, 9).index_put((edges.targets, edges.sources), weights, accumulate=True)
    step = step / step.sum(1, keepdim=True).clamp(min=1e-30)
    walks = torch.stack([step.matrix_power(power) for power in range(4)], -1)
    z = virtual.norms[0](walks.flatten(0, 1))
    for mix, norm in zip(virtual.mixes[:2], virtual.norms[1:], strict=True):
        z = (z + norm(mix(z))).relu()
    position = block.position(virtual.mixes[2](z)).clamp(-10, 10).T.view(2, 9, 9)
    h = x + virtual.own(walks.diagonal().T)
    q, k = (
        f(h).view(9, 2, 4).transpose(0, 1) for f in (block.attention.query, block.attention.key)
    )
    wanted = ((q @ k.mT / 2).clamp(-10, 10) + position.sigmoid().log()).softmax(-1)

    with recorded_attention() as record:
        encoder(x, edges)
    found, direction = record[block.attention][0], torch.randn_like(wanted)
    torch.testing.assert_close(found, wanted)
    learned = virtual.sender.weight
    torch.testing.assert_close(
        *(torch.autograd.grad(y, learned, direction) for y in (found, wanted))
    )


@pytest.mark.parametrize("spare", [0, 10_000])
def test_a_graph_reads_alike_alone_and_in_any_grouping(spare, monkeypatch):
    monkeypatch.setattr(edges_module, "_SPARE_PAIRS", spare)
    encoder, edges = diffuser(), random_edges()
    x = torch.randn(edges.nodes, WIDTH).double()
    last = edges.sources >= 10
    alone = Edges(edges.sources[last] - 10, edges.targets[last] - 10, [7], edges.features[last])
    assert len(edges.groups) == (1 if spare else 4)
    torch.testing.assert_close(encoder(x, edges)[10:], encoder(x[10:], alone))


@pytest.mark.parametrize(
    "config",
    [GraphConfig(width=WIDTH, messages=name, fully_adjacent=True) for name in LAYERS]
    + [GraphConfig(width=WIDTH, heads=2, hops=hops) for hops in (0, 4)],
)
@pytest.mark.parametrize("nodes", [1, 3])
def test_graphs_without_edges_give_no_nan(config, nodes):
    none = torch.zeros(0, dtype=torch.long)
    encoder, edges = GraphEncoder(config, 2), Edges(none, none, [nodes], torch.zeros(0, 2))
    found = encoder(torch.randn(nodes, WIDTH), edges)
    found.square().sum().backward()
    gradients = [weight.grad for weight in encoder.parameters() if weight.grad is not None]
    assert all(one.isfinite().all() for one in [found, *gradients, *encoder.buffers()])
