"""Cross-entropy over a large vocabulary, without ever holding all the logits."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

__all__ = ["projected_cross_entropy"]

_LOGITS_AT_ONCE = 1 << 20  # they stay in the processor's cache


def projected_cross_entropy(
    states: Tensor,  # [targets, width]
    weight: Tensor,  # [vocabulary, width]
    targets: Tensor,  # [targets]
    smoothing: float = 0.0,
) -> Tensor:
    """Equal to `cross_entropy(states @ weight.T, targets, reduction="sum")`, with smoothing."""
    states = states.to(weight.dtype)
    wanted = weight.index_select(0, targets)
    if smoothing:  # the mean logit is the logit of the mean row
        wanted = wanted.lerp(weight.mean(0), smoothing)
    return _LogPartition.apply(states, weight, torch.is_grad_enabled()) - (states * wanted).sum()


class _LogPartition(torch.autograd.Function):
    """The sum of each row's logsumexp. Gradients are taken while a chunk's logits are at hand."""

    @staticmethod
    def forward(ctx: Any, states: Tensor, weight: Tensor, with_gradients: bool) -> Tensor:
        total = states.new_zeros(())
        of_states = torch.empty_like(states)
        of_weight = torch.zeros_like(weight) if with_gradients and weight.requires_grad else None
        rows = max(128, _LOGITS_AT_ONCE // len(weight)) if states.is_cpu else 4096
        for chunk, gradient in zip(states.split(rows), of_states.split(rows), strict=True):
            # Autocast may round the products, but not the sums.
            logits = (chunk @ weight.T).to(weight.dtype)  # [rows, vocabulary]
            peaks = logits.amax(1, keepdim=True)
            # The floor avoids denormal numbers, which are slow.
            powers = logits.sub_(peaks).clamp_(min=-60).exp_()
            sums = powers.sum(1, keepdim=True)
            total += (peaks + sums.log()).sum()
            if with_gradients:
                gradient.copy_(powers @ weight / sums)
            if of_weight is not None:
                of_weight.addmm_(powers.T, chunk / sums)
        ctx.save_for_backward(of_states, of_weight)
        return total

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor, Tensor | None, None]:
        of_states, of_weight = ctx.saved_tensors
        return scale * of_states, None if of_weight is None else scale * of_weight, None
