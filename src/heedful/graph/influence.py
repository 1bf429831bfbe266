"""What a trained model draws on: by distance, by node, and through attention."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.sparse import csgraph

from heedful.graph.graphs import Graph
from heedful.graph.model import GraphModel
from heedful.graph.structure import adjacency
from heedful.nn.attention import recorded_attention

_PROBES = 16


class Looks(NamedTuple):
    attention: np.ndarray | None  # [nodes, nodes]: the mean over layers and heads
    walks: np.ndarray | None  # [nodes, nodes]: virtual edges, as the mean over 1 to k steps


def sensitivity(model: GraphModel, graph: Graph) -> list[float]:
    """For each distance, the root mean square of ‖∂ last state of v / ∂ first state of u‖.

    Each of some nodes v gives an unbiased estimate of the square, through one random direction.
    """
    network, batch = model.members[0].eval(), model.batch(model.examples([graph]))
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


def importance(model: GraphModel, graph: Graph, row: int) -> np.ndarray:  # [nodes]
    """Each node's share of the gradient of one row's outputs with respect to the nodes' inputs."""
    batch, total = model.batch(model.examples([graph])), np.zeros(graph.nodes)
    for network in model.members:
        x = network.eval().embed(batch.x).detach().requires_grad_()
        outputs = network(batch, x)[0][row]
        for output in outputs[outputs.abs().argsort(descending=True)[:_PROBES]]:
            (gradient,) = torch.autograd.grad(output, x, retain_graph=True)
            total += gradient.norm(dim=1).cpu().numpy()
    return total / max(total.sum(), 1e-30)


@torch.no_grad()
def looks(model: GraphModel, graph: Graph) -> Looks:
    network, batch = model.members[0].eval(), model.batch(model.examples([graph]))
    x, walks = network.embed(batch.x), None
    with recorded_attention() as record:
        network.encoder(x, batch.edges)
    if network.encoder.virtual is not None:
        pairs = network.encoder.virtual(x, batch.edges)[1]
        (dense,) = pairs.dense(pairs.walks[1:].mean(0, True), x.new_zeros(1, 1), batch.edges.groups)
        walks = dense[0, 0].cpu().numpy()
    attention: Any = torch.cat([*record.values()]).mean((0, 1)).cpu().numpy() if record else None
    return Looks(attention, walks)
