"""Relations between tokens, as a bias on the attention between them."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

__all__ = ["RelationBias"]


class RelationBias(nn.Module):
    """One learned number for each kind of relation and each head."""

    def __init__(self, kinds: int, heads: int) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.zeros(kinds, heads))

    def forward(self, relations: Tensor) -> Tensor:
        """Kinds [batch, queries, keys] to a bias [batch, heads, queries, keys]."""
        return functional.embedding(relations, self.table).permute(0, 3, 1, 2)
