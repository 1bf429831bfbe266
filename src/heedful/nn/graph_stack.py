"""The encoder for graphs: message passing, attention, or both side by side."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from heedful.nn.attention import Attention
from heedful.nn.config import TransformerConfig
from heedful.nn.diffusion import SCORE_LIMIT, Pairs, VirtualEdges, gate_of
from heedful.nn.dropout import Dropout
from heedful.nn.edges import Edges
from heedful.nn.messages import LAYERS, BatchNorm
from heedful.nn.stacks import FeedForward

__all__ = ["GraphConfig", "GraphEncoder"]


@dataclass(frozen=True, kw_only=True)
class GraphConfig:
    """Messages alone are a GNN. With heads too, it is GraphGPS; with hops, Graph Diffuser."""

    width: int = 64
    layers: int = 4
    messages: str | None = "gine"  # a key of `heedful.nn.messages.LAYERS`
    heads: int = 0
    hops: int = 0
    log_walks: bool = False  # our addition: the edge-wise network reads their logarithms
    fully_adjacent: bool = False  # the last layer of a GNN
    dropout: float = 0.0

    def __post_init__(self) -> None:
        if self.messages not in LAYERS and (self.messages is not None or not self.heads):
            raise ValueError(f"messages is one of {', '.join(LAYERS)}, not {self.messages!r}")
        if self.layers < 1 or self.width < 1 or self.width % 4:
            raise ValueError("there must be a layer, and the width must be a multiple of 4")

    @property
    def compares_all_pairs(self) -> bool:
        """Whether its cost grows with the square of a graph's size."""
        if self.heads or self.messages is None:
            return True
        return self.fully_adjacent and not LAYERS[self.messages].is_linear_everywhere


class MessageBlock(nn.Module):
    def __init__(self, config: GraphConfig, edge_features: int, everywhere: bool) -> None:
        super().__init__()
        self.messages = LAYERS[config.messages or ""](config.width, edge_features)
        self.everywhere = everywhere
        self.dropout, self.norm = Dropout(config.dropout), nn.LayerNorm(config.width)

    def forward(self, x: Tensor, edges: Edges, pairs: None) -> Tensor:
        return self.norm(x + self.dropout(self.messages(x, edges, self.everywhere).relu()))


class AttentionBlock(nn.Module):
    def __init__(self, config: GraphConfig, edge_features: int) -> None:
        super().__init__()
        width = config.width
        self.attention = Attention(width, config.heads, limit=SCORE_LIMIT if config.hops else None)
        self.position = nn.Linear(config.hops + 1, config.heads) if config.hops else None
        self.messages = LAYERS[config.messages](width, edge_features) if config.messages else None
        self.feed_forward = FeedForward(TransformerConfig(width=width, heads=1, hidden=2 * width))
        self.norms = nn.ModuleList(BatchNorm(width) for _ in range(3 if self.messages else 2))
        self.dropout = Dropout(config.dropout)

    def forward(self, x: Tensor, edges: Edges, pairs: Pairs | None) -> Tensor:
        groups = edges.groups
        biases = [group.visible[:, None, None].to(x.dtype).log() for group in groups]
        if self.position is not None and pairs is not None:
            biases = gate_of(self.position, pairs, groups)
        parts = x.split([group.nodes for group in groups])
        read = [
            group.packed(self.attention(group.padded(part), bias=bias))
            for group, part, bias in zip(groups, parts, biases, strict=True)
        ]
        mixed = self.norms[0](x + self.dropout(torch.cat(read)))
        if self.messages is not None:
            mixed = mixed + self.norms[2](x + self.dropout(self.messages(x, edges)))
        return self.norms[1](mixed + self.dropout(self.feed_forward(mixed)))


class GraphEncoder(nn.Module):
    def __init__(self, config: GraphConfig, edge_features: int = 0) -> None:
        super().__init__()
        self.virtual = (
            VirtualEdges(config.width, edge_features, config.hops, config.log_walks)
            if config.hops
            else None
        )
        self.layers = nn.ModuleList(
            AttentionBlock(config, edge_features)
            if config.heads
            else MessageBlock(config, edge_features, config.fully_adjacent and left == 1)
            for left in range(config.layers, 0, -1)
        )

    def forward(self, x: Tensor, edges: Edges) -> Tensor:  # [nodes, width]
        pairs = None
        if self.virtual is not None:
            own, pairs = self.virtual(x, edges)
            x = x + own
        for layer in self.layers:
            x = layer(x, edges, pairs)
        return x
