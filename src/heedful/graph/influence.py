"""What a trained model draws on: by distance, by node, and through attention."""

from __future__ import annotations

from contextlib import ExitStack

import numpy as np
import torch
from scipy.sparse import csgraph

from heedful.graph.graphs import Graph
from heedful.graph.model import GraphModel
from heedful.graph.network import GraphBatch
from heedful.graph.structure import adjacency
from heedful.nn.attention import recorded_attention
from heedful.nn.diffusion import Pairs

_PROBES, _STEPS, _OUTPUTS = 16, 6, 3


def sensitivity(model: GraphModel, graph: Graph) -> list[float]:
    """For each distance, the root mean square of ‖∂ last state of v / ∂ first state of u‖.

    Each of some nodes v gives an unbiased estimate of the square, through one random direction.
    """
    network, batch = model.members[0].eval(), model.batch_of(graph)
    x = network.embed(batch.x).detach().requires_grad_()
    states, random = network.encoder(x, batch.edges), torch.Generator().manual_seed(0)
    probes = torch.randperm(graph.nodes, generator=random).repeat(_PROBES)[:_PROBES].tolist()
    squares = []
    for probe in probes:
        direction = torch.randn(states.size(1), generator=random).to(states)
        (gradient,) = torch.autograd.grad(states[probe] @ direction, x, retain_graph=True)
        squares.append(gradient.double().square().sum(1).cpu().numpy())
    links = adjacency(graph.edges, graph.nodes)
    distances = csgraph.shortest_path(links, unweighted=True, indices=probes)
    hops, reached = distances[np.isfinite(distances)].astype(int), np.isfinite(distances)
    return np.sqrt(np.bincount(hops, np.array(squares)[reached]) / np.bincount(hops)).tolist()


def importance(model: GraphModel, batch: GraphBatch, row: int) -> np.ndarray:  # [nodes]
    """Each node's share in one row's outputs: integrated gradients, from the graph's mean node."""
    total = 0
    for network in model.members:
        x = network.eval().embed(batch.x).detach()
        change = x - x.mean(0)
        strongest = network(batch)[0][row].abs().argsort(descending=True)[:_OUTPUTS]
        parts = x.new_zeros(len(strongest), len(x))
        for step in range(_STEPS):
            point = (x - change * (step + 0.5) / _STEPS).requires_grad_()
            for part, output in zip(parts, network(batch, point)[0][row, strongest], strict=True):
                part += (torch.autograd.grad(output, point, retain_graph=True)[0] * change).sum(1)
        total += parts.abs().sum(0).double().cpu().numpy()
    shares = np.asarray(total) + 1e-12  # even, where all nodes are alike
    return shares / shares.sum()


@torch.no_grad()
def attention(model: GraphModel, batch: GraphBatch) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Twice [nodes, nodes]: the mean over layers and heads, and that of the virtual edges."""
    network = model.members[0].eval()
    made: list[Pairs] = []
    with recorded_attention() as record, ExitStack() as hooks:
        if (virtual := network.encoder.virtual) is not None:
            hooks.enter_context(virtual.register_forward_hook(lambda *a: made.append(a[-1][1])))
        network.encoder(network.embed(batch.x), batch.edges)
    return (
        torch.cat([*record.values()]).mean((0, 1)).cpu().numpy() if record else None,
        _mean_walks(made[0], batch) if made else None,
    )


def _mean_walks(pairs: Pairs, batch: GraphBatch) -> np.ndarray:
    near, far = pairs.walks[1:].mean(0, True), pairs.walks.new_zeros(1, 1)
    return pairs.dense(near, far, batch.edges.groups)[0][0, 0].cpu().numpy()
