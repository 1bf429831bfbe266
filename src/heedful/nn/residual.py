"""Add & Norm: the residual connection and the normalisation around every sublayer."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from torch import Tensor, nn

from heedful.nn.config import TransformerConfig
from heedful.nn.dropout import Dropout
from heedful.nn.norms import PositionBatchNorm, SplitNorm

__all__ = ["NORMS", "AddNorm", "make_norm"]

# To try another norm, add it here: it is called with the width, and `eps` if that is set.
NORMS: dict[str, Callable[..., nn.Module]] = {
    "layer": nn.LayerNorm,
    "rms": nn.RMSNorm,
    "projection": partial(SplitNorm, scales=False),
    "scaling": partial(SplitNorm, projects=False),
    "batch": PositionBatchNorm,
    "none": nn.Identity,
}


def make_norm(config: TransformerConfig) -> nn.Module:
    if config.norm not in NORMS:
        raise ValueError(f"norm is one of {', '.join(NORMS)}, not {config.norm!r}")
    options = {} if config.epsilon is None else {"eps": config.epsilon}
    return NORMS[config.norm](config.width, **options)


class AddNorm(nn.Module):
    """Post-norm is norm(x + sublayer(x)), as in 2017. Pre-norm is x + sublayer(norm(x))."""

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.placement, self.residual = config.placement, config.residual
        self.norm = make_norm(config)
        self.dropout = Dropout(config.dropout)

    def forward(self, x: Tensor, sublayer: Callable[[Tensor], Tensor]) -> Tensor:
        is_pre = self.placement == "pre"
        change = self.dropout(sublayer(self.norm(x) if is_pre else x))
        x = x + change if self.residual else change
        return x if is_pre else self.norm(x)
