"""An embedding of several ids at once."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from heedful.nn.inputs import PAD


class Bag(nn.Module):
    """The sum of several ids' embeddings. Each slot has its own stretch of the table's signs."""

    def __init__(self, entries: int, slots: int, width: int) -> None:
        super().__init__()
        self.table = nn.Parameter(0.15 * torch.randn(entries, width))
        signs = torch.where(torch.rand(slots, width) < 0.2, -1.0, 1.0)
        signs[0] = 1
        self.gains = nn.Parameter(signs)

    def forward(self, ids: Tensor) -> Tensor:  # [..., slots] to [..., width]
        # Most slots are empty, so only the others are looked up.
        rows, slots = (flat := ids.flatten(0, -2)).ne(PAD).nonzero(as_tuple=True)
        parts = functional.embedding(flat[rows, slots], self.table) * functional.embedding(
            slots, self.gains
        )
        sums = parts.new_zeros(flat.size(0), parts.size(1)).index_add(0, rows, parts)
        return sums.view(*ids.shape[:-1], parts.size(1))
