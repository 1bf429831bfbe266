"""Add & Norm: the residual connection and the normalisation around every sublayer."""

from __future__ import annotations

from collections.abc import Callable

from torch import Tensor, nn

from heedful.nn.config import TransformerConfig
from heedful.nn.dropout import Dropout

__all__ = ["NORMS", "AddNorm", "make_norm"]

# To try another norm, add it here: it is called with the width, and `eps` if that is set.
NORMS: dict[str, Callable[..., nn.Module]] = {
    "layer": nn.LayerNorm,
    "rms": nn.RMSNorm,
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
        self.placement = config.placement
        self.norm = make_norm(config)
        self.dropout = Dropout(config.dropout)

    def forward(self, x: Tensor, sublayer: Callable[[Tensor], Tensor]) -> Tensor:
        if self.placement == "pre":
            return x + self.dropout(sublayer(self.norm(x)))
        return self.norm(x + self.dropout(sublayer(x)))
