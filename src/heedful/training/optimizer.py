"""Muon for the matrices inside a network's layers, and AdamW for everything else."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from heedful.nn.attention import Attention
from heedful.nn.messages import MessageLayer
from heedful.nn.stacks import FeedForward


class Muon(torch.optim.Optimizer):
    """Momentum, with each matrix's update made nearly orthogonal (Jordan and others, 2024).

    `torch.optim.Muon` works in bfloat16, which most laptop processors only emulate. This works in
    float32, on all matrices of one shape at once.
    """

    def __init__(self, matrices: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay, "momentum": 0.95})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        by_shape = defaultdict(list)
        for matrix in group["params"]:
            if matrix.grad is not None:
                by_shape[matrix.shape].append(matrix)
        for shape, matrices in by_shape.items():
            directions = torch.stack([self._nesterov(m, group["momentum"]) for m in matrices])
            # This gives updates the size of AdamW's, so that one learning rate suits both.
            rate = group["lr"] * 0.2 * max(shape) ** 0.5
            for matrix, update in zip(matrices, _orthogonalise(directions), strict=True):
                matrix.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=rate)

    def _nesterov(self, matrix: Tensor, momentum: float) -> Tensor:
        assert matrix.grad is not None
        if not (state := self.state[matrix]):
            state["average"] = torch.zeros_like(matrix)
        return matrix.grad.lerp(state["average"].lerp_(matrix.grad, 1 - momentum), momentum)


def _orthogonalise(x: Tensor) -> Tensor:  # [matrices, rows, columns]
    """Five Newton-Schulz steps bring every singular value near 1."""
    if x.size(1) > x.size(2):
        return _orthogonalise(x.mT).mT
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(5):
        gram = x @ x.mT
        x = x.baddbmm(gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


def make_optimizers(
    model: nn.Module, rate: float, weight_decay: float, muon: bool, epsilon: float = 1e-8
) -> list[torch.optim.Optimizer]:
    sublayers = [
        m for m in model.modules() if muon and isinstance(m, Attention | FeedForward | MessageLayer)
    ]
    matrices = [p for sublayer in sublayers for p in sublayer.parameters() if p.dim() == 2]
    others = [p for p in model.parameters() if not any(p is matrix for matrix in matrices)]
    groups = [
        {"params": [p for p in others if p.dim() > 1], "weight_decay": weight_decay},
        {"params": [p for p in others if p.dim() <= 1], "weight_decay": 0.0},
    ]
    adam = torch.optim.AdamW(groups, lr=rate, betas=(0.9, 0.98), eps=epsilon, fused=True)
    return [adam, Muon(matrices, rate, weight_decay)] if matrices else [adam]
