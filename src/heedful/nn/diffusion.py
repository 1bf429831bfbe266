"""Graph Diffuser's virtual edges (Glickman and Yahav, 2023): learned walks between two nodes."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from heedful.nn.edges import Edges
from heedful.nn.messages import BatchNorm

__all__ = ["Pairs", "VirtualEdges"]

SCORE_LIMIT = 10.0
_RAREST = 1e-8


class Pairs(NamedTuple):
    """The pairs that a walk joins, group after group. All other pairs are alike."""

    walks: Tensor  # [hops + 1, pairs]: the chance of going from one to the other in so many steps
    codes: Tensor  # [hops + 1, pairs + 1]: those after the edge-wise network, and then all others'
    places: list[Tensor]  # for each group, [its pairs]: indexes into [graphs * largest * largest]

    def dense(self, near: Tensor, far: Tensor, groups: list[Edges]) -> list[Tensor]:
        """Values [channels, pairs] and [channels, 1] to [graphs, channels, largest, largest].

        A padding key gets minus infinity.
        """
        found, parts = [], near.split([len(places) for places in self.places], 1)
        for group, places, part in zip(groups, self.places, parts, strict=True):
            graphs, largest = group.visible.shape
            rows = far[:, :, None, None] + group.visible[:, None].log().to(far.dtype)
            flat = (
                rows.expand(-1, -1, largest, -1).flatten(1).scatter(1, places.expand_as(part), part)
            )
            found.append(flat.view(-1, graphs, largest, largest).transpose(0, 1))
        return found


class VirtualEdges(nn.Module):
    def __init__(self, width: int, edge_features: int, hops: int, logs: bool) -> None:
        super().__init__()
        self.hops, self.logs, channels = hops, logs, hops + 1
        self.receiver, self.sender = (nn.Linear(width, 2 * width, bias=False) for _ in range(2))
        self.edge = nn.Linear(max(1, edge_features), 2 * width, bias=False)
        self.weigh = nn.Sequential(BatchNorm(2 * width), nn.ReLU(), nn.Linear(2 * width, 1))
        self.norms = nn.ModuleList(BatchNorm(channels) for _ in range(3))
        self.mixes = nn.ModuleList(nn.Linear(channels, channels) for _ in range(3))
        self.own = nn.Sequential(BatchNorm(channels), nn.Linear(channels, width), nn.ReLU())

    def forward(self, x: Tensor, edges: Edges) -> tuple[Tensor, Pairs]:
        """What each node's walks back to itself say of it, [nodes, width]; and the pairs."""
        steps = self._step_chances(x, edges).split([len(group.sources) for group in edges.groups])
        returns, walks, places = [], [], []
        for group, chances in zip(edges.groups, steps, strict=True):
            start = functional.one_hot(group.place, max(group.sizes)).to(x.dtype)
            powers = [start]  # each [nodes, largest]
            for _ in range(self.hops):
                powers.append(group.neighbours(powers[-1], chances))
            stacked = torch.stack(powers).flatten(1)
            joined = stacked.detach().sum(0).nonzero()[:, 0]
            nodes, others = joined // start.size(1), joined % start.size(1)
            walks.append(stacked.gather(1, joined.expand(len(stacked), -1)))
            returns.append(walks[-1][:, others == group.place[nodes]].T)
            places.append(group.slots.rows[nodes] * start.size(1) + others)
        every = torch.cat(walks, 1)
        return self.own(torch.cat(returns)), Pairs(every, self._edge_wise(every), places)

    def _step_chances(self, x: Tensor, edges: Edges) -> Tensor:  # [edges]
        """The learned weights, summing to 1 over each node's incoming edges."""
        hidden = edges.of_target(self.receiver(x)) + edges.of_source(self.sender(x))
        if edges.features is not None:
            hidden = hidden + self.edge(edges.features)
        weights = self.weigh(hidden).sigmoid() + 1e-6
        return (weights / edges.of_target(edges.arriving(weights)))[:, 0]

    def _edge_wise(self, walks: Tensor) -> Tensor:
        if self.logs:  # a long walk is so unlikely that it would look like none
            walks = torch.log1p(walks / _RAREST)
        # Channels come first: there are few, and each is then one long row.
        z = self.norms[0](functional.pad(walks, (0, 1))[None])[0]
        for mix, norm in zip(self.mixes[:2], self.norms[1:], strict=True):
            z = norm(across(mix, z)[None])[0].add(z).relu_()
        return across(self.mixes[2], z)


def across(linear: nn.Module, z: Tensor) -> Tensor:
    """A linear layer on [channels, pairs]."""
    assert isinstance(linear, nn.Linear)
    return torch.addmm(linear.bias[:, None], linear.weight, z)


def gate_of(position: nn.Linear, pairs: Pairs, groups: list[Edges]) -> list[Tensor]:
    """For each group, the bias that multiplies attention by a sigmoid of the position score."""
    gates = functional.logsigmoid(across(position, pairs.codes).clamp(-SCORE_LIMIT, SCORE_LIMIT))
    return pairs.dense(gates[:, :-1], gates[:, -1:], groups)
