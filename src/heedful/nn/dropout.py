"""Dropout that draws a quarter as many random numbers as torch's, which dominate it on a CPU."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

__all__ = ["Dropout"]

_LEVELS = 1 << 16


class Dropout(nn.Module):
    def __init__(self, rate: float) -> None:
        super().__init__()
        if not 0 <= rate < 1:
            raise ValueError(f"dropout is at least 0 and less than 1, not {rate}")
        self.rate, self.strength = rate, 1.0

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not (dropped := int(self.rate * self.strength * _LEVELS)):
            return x
        if not x.is_cpu:
            return functional.dropout(x, dropped / _LEVELS)
        bits = torch.empty((x.numel() + 3) // 4, dtype=torch.int64).random_(-(1 << 63), None)
        draws = bits.view(torch.int16)[: x.numel()].view(x.shape).float()
        kept = draws.ge_(dropped - _LEVELS // 2)
        return x * kept.mul_(_LEVELS / (_LEVELS - dropped)).to(x.dtype)


def weaken_dropout(model: nn.Module, strength: float) -> None:
    """Scale the rate of every `Dropout` in the model."""
    for module in model.modules():
        if isinstance(module, Dropout):
            module.strength = strength
