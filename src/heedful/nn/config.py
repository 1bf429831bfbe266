"""The sizes and switches of a Transformer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

__all__ = ["TransformerConfig"]


@dataclass(frozen=True, kw_only=True)
class TransformerConfig:
    """The defaults are the base model of "Attention Is All You Need" (2017)."""

    width: int = 512
    heads: int = 8
    hidden: int = 2048  # of the feed-forward network
    encoder_layers: int = 6
    decoder_layers: int = 6
    dropout: float = 0.1  # on each sublayer's output
    activation: Literal["relu", "gelu"] = "relu"
    placement: Literal["post", "pre"] = "post"  # of the norm
    norm: str = "layer"  # a key of `heedful.nn.residual.NORMS`

    def __post_init__(self) -> None:
        if min(self.width, self.heads, self.hidden) < 1 or self.width % self.heads:
            raise ValueError(f"a width of {self.width} cannot be split into {self.heads} heads")
        if self.placement not in ("post", "pre"):
            raise ValueError(f"placement is 'post' or 'pre', not {self.placement!r}")
        if self.activation not in ("relu", "gelu"):
            raise ValueError(f"activation is 'relu' or 'gelu', not {self.activation!r}")
