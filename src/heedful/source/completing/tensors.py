"""Small parts that both completion networks use."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from heedful.naming.vocabulary import PAD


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
        sums = parts.new_zeros(len(flat), parts.size(1)).index_add(0, rows, parts)
        return sums.view(*ids.shape[:-1], parts.size(1))


def padded(arrays: Sequence[np.ndarray], device: torch.device) -> Tensor:
    """One tensor of whole numbers, with zeros after each array along every axis."""
    table = np.zeros((len(arrays), *np.max([array.shape for array in arrays], 0)), np.int64)
    for row, array in zip(table, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    return torch.from_numpy(table).to(device)
