"""A linear layer that uses every core for a single row, as in generating one text."""

from __future__ import annotations

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

_SHARED_FROM, _MOST_PARTS = 1 << 17, 8  # weights


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """One row's product waits on memory, and BLAS may leave it to one core. A batch gets all."""
    width = x.size(-1)
    is_one_row = not torch.compiler.is_exporting() and x.is_cpu and x.numel() == width
    if not is_one_row or weight.numel() < _SHARED_FROM:
        return functional.linear(x, weight, bias)
    parts = math.gcd(width, min(torch.get_num_threads(), _MOST_PARTS))
    y = torch.bmm(x.reshape(parts, 1, -1), weight.T.unflatten(0, (parts, -1))).sum(0)
    return (y if bias is None else y + bias).view(*x.shape[:-1], -1)


class Linear(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)
