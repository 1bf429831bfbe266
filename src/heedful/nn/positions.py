"""Attention is blind to order, so order is added to its input."""

from __future__ import annotations

import torch
from torch import Tensor, nn

__all__ = ["LearnedPositions", "SinusoidalPositions"]


class SinusoidalPositions(nn.Module):
    """Sines at the even features and cosines at the odd, of wavelengths from 2π to 10000·2π."""

    def forward(self, x: Tensor, start: int = 0) -> Tensor:  # x: [batch, length, width]
        length, width = x.shape[-2:]
        positions = torch.arange(start, start + length, device=x.device)
        frequencies = 10_000 ** -(torch.arange(0, width, 2, device=x.device) / width)
        angles = positions[:, None] * frequencies  # [length, width / 2]
        return x + torch.stack([angles.sin(), angles.cos()], -1).flatten(1)[:, :width].to(x.dtype)


class LearnedPositions(nn.Module):
    def __init__(self, max_length: int, width: int) -> None:
        super().__init__()
        self.table = nn.Parameter(0.02 * torch.randn(max_length, width))

    def forward(self, x: Tensor, start: int = 0) -> Tensor:  # x: [batch, length, width]
        end = start + x.size(-2)
        if end > len(self.table):
            raise ValueError(f"{end} positions, but the model learned only {len(self.table)}")
        return x + self.table[start:end]
