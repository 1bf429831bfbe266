"""From encoded graphs to predictions about graphs, nodes or pairs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from heedful.graph.features import EncodedGraph, Schema
from heedful.graph.targets import Goal
from heedful.nn.dropout import Dropout
from heedful.nn.edges import Edges
from heedful.nn.graph_stack import GraphConfig, GraphEncoder

_FINGERPRINT_WIDTH = 256


class GraphExample(NamedTuple):
    graph: EncodedGraph
    truth: np.ndarray  # [1 or nodes or pairs, targets]
    pairs: np.ndarray | None = None  # [pairs, 3]: two nodes, and how many neighbours they share
    hashes: np.ndarray = np.zeros(0, np.int64)  # of the truth's rows

    @property
    def nodes(self) -> int:
        return len(self.graph.numbers)


class GraphBatch(NamedTuple):
    x: Tensor  # [nodes, features]
    edges: Edges
    fragments: Tensor  # [graphs, vocabulary]
    descriptors: Tensor  # [graphs, descriptors]
    pairs: Tensor | None
    truth: Tensor  # [graphs or nodes or pairs, targets]

    @classmethod
    def of(
        cls, examples: Sequence[GraphExample], fragments: int, device: torch.device
    ) -> GraphBatch:
        def tensor(*columns: Any, kind: Any = np.float32) -> Tensor:
            joined = np.concatenate([np.concatenate(rows) for rows in columns], -1, dtype=kind)
            return torch.from_numpy(joined).to(device)

        parts = EncodedGraph(*zip(*(one.graph for one in examples), strict=True))
        sizes = [one.nodes for one in examples]
        firsts = np.cumsum([0, *sizes[:-1]])
        ends = np.concatenate(parts.edges) + firsts.repeat(list(map(len, parts.edges)))[:, None]
        sources, targets = torch.from_numpy(ends.T.copy()).to(device)
        features = tensor(parts.edge_flags, parts.edge_numbers)
        counts = np.zeros((len(examples), fragments))
        if fragments:
            counts = np.log1p([np.bincount(one, minlength=fragments) for one in parts.fragments])
        shifted = zip(examples, firsts, strict=True)
        pairs = [one.pairs + np.array([at, at, 0]) for one, at in shifted if one.pairs is not None]
        return cls(
            tensor(parts.flags, parts.numbers),
            Edges(sources, targets, sizes, features if features.size(1) else None),
            tensor([counts]),
            tensor([np.array(parts.descriptors)]),
            tensor(pairs, kind=np.int64) if pairs else None,
            tensor([one.truth for one in examples]),
        )


class GraphNetwork(nn.Module):
    def __init__(self, config: GraphConfig, schema: Schema, goal: Goal, fragments: bool) -> None:
        super().__init__()
        self.level, self.typical_size, width = goal.level, schema.typical_size, config.width
        self.embed = nn.Linear(schema.node_width, width)
        self.encoder = GraphEncoder(config, schema.edge_width)
        read = {"graph": 2 * width, "node": width, "link": 2 * width + 1}[goal.level]
        self.fingerprint = None
        read += schema.fingerprint_width - len(schema.fragments)  # the descriptors
        if fragments and schema.fragments:
            self.fingerprint = nn.Linear(schema.fingerprint_width, _FINGERPRINT_WIDTH)
            self.fragment_dropout = Dropout(0.3)
            read += _FINGERPRINT_WIDTH
        self.dropout = Dropout(config.dropout)
        self.hidden = nn.Linear(read, 2 * width)
        self.output = nn.Linear(2 * width, sum(target.outputs for target in goal.targets))
        self.doubt = nn.Linear(2 * width, len(goal.targets))

    def forward(self, batch: GraphBatch, x: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The outputs, and the error expected of each number. `x` replaces the embedded nodes."""
        states = self.encoder(self.embed(batch.x) if x is None else x, batch.edges)
        hidden = self.dropout(functional.gelu(self.hidden(self._read(states, batch))))
        # Learning to doubt must not disturb what is predicted.
        return self.output(hidden), functional.softplus(self.doubt(hidden.detach()))

    def _read(self, states: Tensor, batch: GraphBatch) -> Tensor:
        if self.level == "node":
            return states
        if batch.pairs is not None:
            one, other = (states.index_select(0, ends) for ends in batch.pairs.T[:2])
            return torch.cat([one * other, one + other, batch.pairs[:, 2:].log1p()], 1)
        sums = batch.edges.pool(states)
        parts = [sums / self.typical_size, sums / batch.edges.counts[:, None], batch.descriptors]
        if self.fingerprint is not None:
            whole = torch.cat([self.fragment_dropout(batch.fragments), batch.descriptors], 1)
            parts.append(self.fragment_dropout(self.fingerprint(whole).relu()))
        return torch.cat(parts, 1)
