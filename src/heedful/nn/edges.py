"""The edges of a batch of graphs, as the sparse matrices that move vectors along them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

__all__ = ["Edges", "Sparse"]

_SPARE_PAIRS = 30_000  # padding that costs about as much as one more group


class Sparse:
    """A matrix with a 1 at each (row, column). Products run on `embedding_bag`'s fast kernel."""

    def __init__(self, rows: Tensor, columns: Tensor, shape: tuple[int, int]) -> None:
        self.rows, self.columns, self.shape = rows, columns, shape

    @cached_property
    def transposed(self) -> Sparse:
        return Sparse(self.columns, self.rows, self.shape[::-1])

    @cached_property
    def counts(self) -> Tensor:  # [rows]
        return self.rows.bincount(minlength=self.shape[0])

    @cached_property
    def _bags(self) -> tuple[Tensor, Tensor, Tensor]:
        order = self.rows.argsort(stable=True)
        return order, self.columns[order], self.counts.cumsum(0) - self.counts

    def __call__(self, x: Tensor, weights: Tensor | None = None) -> Tensor:
        """[columns, width] to [rows, width]. `weights` stand in place of the ones."""
        if torch.is_autocast_enabled(x.device.type):  # long sums need all their digits
            x, weights = x.float(), None if weights is None else weights.float()
        return _Product.apply(self, x, weights)

    def multiply(self, x: Tensor, weights: Tensor | None) -> Tensor:
        order, columns, starts = self._bags
        scales = None if weights is None else weights.detach()[order]
        return functional.embedding_bag(
            columns, x.detach().contiguous(), starts, mode="sum", per_sample_weights=scales
        )


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: Sparse, x: Tensor, weights: Tensor | None) -> Tensor:
        ctx.matrix = matrix
        ctx.save_for_backward(x if ctx.needs_input_grad[2] else None, weights)
        return matrix.multiply(x, weights)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor, Tensor | None]:
        matrix, (x, weights), of_weights = ctx.matrix, ctx.saved_tensors, None
        if x is not None:
            ends = gradient.index_select(0, matrix.rows), x.index_select(0, matrix.columns)
            of_weights = torch.linalg.vecdot(*ends)
        return None, matrix.transposed.multiply(gradient, weights), of_weights


@dataclass
class Edges:
    """Nodes and edges come graph by graph. A message goes from its source to its target."""

    sources: Tensor  # [edges]
    targets: Tensor  # [edges]
    sizes: list[int]  # each graph's nodes
    features: Tensor | None = None  # [edges, features]

    @cached_property
    def nodes(self) -> int:
        return sum(self.sizes)

    @cached_property
    def counts(self) -> Tensor:  # [graphs]
        return torch.tensor(self.sizes, device=self.sources.device)

    @cached_property
    def graph(self) -> Tensor:  # [nodes]: which each is in
        return torch.repeat_interleave(self.counts)

    @cached_property
    def place(self) -> Tensor:  # [nodes]: its number within that graph
        return self._range(self.nodes) - (self.counts.cumsum(0) - self.counts)[self.graph]

    @cached_property
    def neighbours(self) -> Sparse:
        """Sums each node's neighbours."""
        return Sparse(self.targets, self.sources, (self.nodes, self.nodes))

    @cached_property
    def of_source(self) -> Sparse:
        """Gives each edge its source's vector."""
        return Sparse(self._range(len(self.sources)), self.sources, (len(self.sources), self.nodes))

    @cached_property
    def of_target(self) -> Sparse:
        return Sparse(self._range(len(self.targets)), self.targets, (len(self.targets), self.nodes))

    @cached_property
    def arriving(self) -> Sparse:
        """Sums each node's incoming messages."""
        return self.of_target.transposed

    @cached_property
    def pool(self) -> Sparse:
        """Sums each graph's nodes."""
        return Sparse(self.graph, self._range(self.nodes), (len(self.sizes), self.nodes))

    def everyone(self, x: Tensor) -> Tensor:
        """`complete.neighbours(x)` in linear time."""
        return self.pool.transposed(self.pool(x))

    @cached_property
    def looped(self) -> Edges:
        """With exactly one edge from each node to itself."""
        kept, loops = self.sources != self.targets, self._range(self.nodes)
        sources, targets = (torch.cat([end[kept], loops]) for end in (self.sources, self.targets))
        return Edges(sources, targets, self.sizes)

    @cached_property
    def complete(self) -> Edges:
        """Every pair of one graph's nodes, and each node with itself."""
        partners = self.counts[self.graph]
        targets = torch.repeat_interleave(partners)
        offsets = self._range(self.nodes) - self.place - (partners.cumsum(0) - partners)
        return Edges(self._range(len(targets)) + offsets[targets], targets, self.sizes)

    @cached_property
    def groups(self) -> list[Edges]:
        """Runs of graphs that can share a padded batch. Sorted by size, they form few runs."""
        starts, pairs, largest = [0], 0, 0
        for index, size in enumerate(self.sizes):
            pairs, largest = pairs + size**2, max(largest, size)
            if (index + 1 - starts[-1]) * largest**2 - pairs > _SPARE_PAIRS:
                starts, pairs, largest = [*starts, index], size**2, size
        firsts, owners = [0, *accumulate(self.sizes)], self.graph[self.targets]
        groups = []
        for start, stop in pairwise([*starts, len(self.sizes)]):
            inside = (owners >= start) & (owners < stop)
            sources, targets = (end[inside] - firsts[start] for end in (self.sources, self.targets))
            groups.append(Edges(sources, targets, self.sizes[start:stop]))
        return groups

    @cached_property
    def visible(self) -> Tensor:  # [graphs, largest]
        return self._range(max(self.sizes)) < self.counts[:, None]

    @cached_property
    def slots(self) -> Sparse:
        """Puts each node in its place in a flat, padded batch."""
        slots = self.graph * max(self.sizes) + self.place
        return Sparse(slots, self._range(self.nodes), (self.visible.numel(), self.nodes))

    def padded(self, x: Tensor) -> Tensor:  # [nodes, width] to [graphs, largest, width]
        return self.slots(x).unflatten(0, self.visible.shape)

    def packed(self, x: Tensor) -> Tensor:
        return self.slots.transposed(x.flatten(0, 1))

    def _range(self, count: int) -> Tensor:
        return torch.arange(count, device=self.sources.device)
