"""Message-passing layers. Given the same weights, each equals torch_geometric's.

With `everywhere`, a layer runs on the complete graph, whose edges have no features: the fully
adjacent layer of Alon and Yahav (2021). It has no weights of its own.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from heedful.nn.edges import Edges

__all__ = ["GAT", "GCN", "GGNN", "GIN", "GINE", "LAYERS", "BatchNorm", "GatedGCN", "MessageLayer"]


class BatchNorm(nn.BatchNorm1d):
    """One row has no variance, so it is normalised by the running figures."""

    def forward(self, x: Tensor) -> Tensor:
        if x.numel() > x.size(1):
            return super().forward(x)
        figures = self.running_mean, self.running_var
        return functional.batch_norm(x, *figures, self.weight, self.bias, eps=self.eps)


class MessageLayer(nn.Module):
    """Called with x [nodes, width], the edges, and whether to go `everywhere`."""

    is_linear_everywhere = True

    def __init__(self, width: int, edge_features: int) -> None:
        super().__init__()


class GCN(MessageLayer):
    """Σ W xⱼ / √(dᵢ dⱼ), the node itself included (Kipf and Welling, 2017)."""

    def __init__(self, width: int, edge_features: int) -> None:
        super().__init__(width, edge_features)
        self.linear = nn.Linear(width, width)

    def forward(self, x: Tensor, edges: Edges, everywhere: bool = False) -> Tensor:
        if everywhere:
            return self.linear(edges.everyone(x) / edges.counts[edges.graph, None])
        scale = edges.looped.neighbours.counts[:, None].to(x.dtype).rsqrt()
        return self.linear(scale * edges.looped.neighbours(scale * x))


class GIN(MessageLayer):
    """A small network on xᵢ + Σ xⱼ (Xu and others, 2019)."""

    def __init__(self, width: int, edge_features: int) -> None:
        super().__init__(width, edge_features)
        self.network = nn.Sequential(
            *(nn.Linear(width, width), BatchNorm(width), nn.ReLU(inplace=True)),
            *(nn.Linear(width, width), BatchNorm(width)),
        )

    def forward(self, x: Tensor, edges: Edges, everywhere: bool = False) -> Tensor:
        return self.network(x + (edges.everyone(x) if everywhere else edges.neighbours(x)))


class GINE(GIN):
    """GIN whose messages are ReLU(xⱼ + W eᵢⱼ) (Hu and others, 2020)."""

    def __init__(self, width: int, edge_features: int) -> None:
        super().__init__(width, edge_features)
        self.edge = nn.Linear(max(1, edge_features), width)

    def forward(self, x: Tensor, edges: Edges, everywhere: bool = False) -> Tensor:
        if everywhere or edges.features is None:
            mix = edges.everyone if everywhere else edges.neighbours
            return self.network(x + mix((x + self.edge.bias).relu()))
        messages = self.edge(edges.features).add_(edges.of_source(x)).relu_()
        return self.network(x + edges.arriving(messages))


class GAT(MessageLayer):
    """Four heads, each a softmax over the neighbours (Veličković and others, 2018)."""

    HEADS = 4
    is_linear_everywhere = False

    def __init__(self, width: int, edge_features: int) -> None:
        super().__init__(width, edge_features)
        self.linear = nn.Linear(width, width, bias=False)
        self.sender, self.receiver = (
            nn.Parameter(torch.randn(self.HEADS, width // self.HEADS) * width**-0.5) for _ in "sr"
        )
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, x: Tensor, edges: Edges, everywhere: bool = False) -> Tensor:
        edges = edges.complete if everywhere else edges.looped
        heads = self.linear(x).unflatten(1, (self.HEADS, -1))  # [nodes, heads, head_width]
        sent, received = ((heads * side).sum(-1) for side in (self.sender, self.receiver))
        scores = functional.leaky_relu(edges.of_source(sent) + edges.of_target(received), 0.2)
        places = edges.targets[:, None].expand_as(scores)
        peaks = sent.detach().scatter_reduce(0, places, scores.detach(), "amax", include_self=False)
        powers = (scores - edges.of_target(peaks)).exp()  # [edges, heads]
        mixed = [edges.neighbours(*head) for head in zip(heads.unbind(1), powers.T, strict=True)]
        return (torch.stack(mixed, 1) / edges.arriving(powers)[..., None]).flatten(1) + self.bias


class GGNN(MessageLayer):
    """A GRU whose input is Σ W xⱼ and whose state is xᵢ (Li and others, 2016)."""

    def __init__(self, width: int, edge_features: int) -> None:
        super().__init__(width, edge_features)
        self.linear = nn.Linear(width, width, bias=False)
        self.cell = nn.GRUCell(width, width)

    def forward(self, x: Tensor, edges: Edges, everywhere: bool = False) -> Tensor:
        return self.cell(self.linear(edges.everyone(x) if everywhere else edges.neighbours(x)), x)


class GatedGCN(MessageLayer):
    """W xᵢ + Σ sigmoid(kᵢ + qⱼ) ⊙ vⱼ, with the edge added to both (Bresson and Laurent, 2017)."""

    is_linear_everywhere = False

    def __init__(self, width: int, edge_features: int) -> None:
        super().__init__(width, edge_features)
        self.own, self.key, self.query, self.value = (nn.Linear(width, width) for _ in range(4))
        self.edge_gate, self.edge_value = (
            nn.Linear(max(1, edge_features), width, bias=False) for _ in range(2)
        )

    def forward(self, x: Tensor, edges: Edges, everywhere: bool = False) -> Tensor:
        edges = edges.complete if everywhere else edges
        gates = edges.of_target(self.key(x)) + edges.of_source(self.query(x))
        values = edges.of_source(self.value(x))
        if edges.features is not None:
            gates = gates + self.edge_gate(edges.features)
            values = values + self.edge_value(edges.features)
        return self.own(x) + edges.arriving(gates.sigmoid() * values)


LAYERS: dict[str, type[MessageLayer]] = {
    kind.__name__.lower(): kind for kind in (GCN, GIN, GINE, GAT, GGNN, GatedGCN)
}
