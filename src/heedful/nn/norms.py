"""LayerNorm taken apart (Brody, Alon and Yahav, 2023): a projection, then a scaling."""

from __future__ import annotations

import torch
from torch import Tensor, nn

__all__ = ["PositionBatchNorm", "SplitNorm", "project", "scale"]


def project(x: Tensor) -> Tensor:
    """Onto the hyperplane that is orthogonal to the ones vector."""
    return x - x.mean(-1, keepdim=True)


def scale(x: Tensor, eps: float = 1e-5) -> Tensor:
    """To the length √width."""
    return x * (x.square().mean(-1, keepdim=True) + eps).rsqrt()


class SplitNorm(nn.Module):
    """Either part, both or neither, and then a gain and a bias. With both, it is LayerNorm."""

    def __init__(
        self, width: int, eps: float = 1e-5, *, projects: bool = True, scales: bool = True
    ) -> None:
        super().__init__()
        self.eps, self.projects, self.scales = eps, projects, scales
        self.weight, self.bias = nn.Parameter(torch.ones(width)), nn.Parameter(torch.zeros(width))

    def forward(self, x: Tensor) -> Tensor:
        x = project(x) if self.projects else x
        return torch.addcmul(self.bias, scale(x, self.eps) if self.scales else x, self.weight)


class PositionBatchNorm(nn.BatchNorm1d):
    """BatchNorm in a LayerNorm's place: each feature, over all positions of the batch."""

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.flatten(0, -2)).view_as(x)
