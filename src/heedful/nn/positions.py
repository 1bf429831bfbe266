"""Attention is blind to order, so order is added to its input, or turns its queries and keys."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor, nn

__all__ = ["LearnedPositions", "RotaryPositions", "SinusoidalPositions", "rotary_frequencies"]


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


def rotary_frequencies(head_width: int, base: float = 10_000.0) -> tuple[float, ...]:
    """Radians a position, for each pair of features."""
    exponents = torch.arange(0, head_width, 2, device="cpu") / head_width
    return tuple((1 / base**exponents).tolist())


class RotaryPositions(nn.Module):
    """Turns feature i and feature i + half as a pair, so that a score depends on distance alone."""

    def __init__(self, frequencies: Sequence[float]) -> None:
        super().__init__()
        self.frequencies = torch.tensor(frequencies, device="cpu")  # not a weight, so not stored

    def forward(self, x: Tensor, start: int = 0) -> Tensor:  # x: [batch, heads, length, head_width]
        positions = torch.arange(start, start + x.size(-2), device=x.device)
        angles = positions[:, None] * self.frequencies.to(x.device)  # [length, head_width / 2]
        cos, sin = angles.cos().to(x.dtype), angles.sin().to(x.dtype)
        first, second = x.chunk(2, -1)
        return torch.cat([first * cos - second * sin, second * cos + first * sin], -1)
