"""The sizes and switches of a Transformer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

__all__ = ["TransformerConfig"]


@dataclass(frozen=True, kw_only=True)
class TransformerConfig:
    """The defaults are the sizes of "Attention Is All You Need" (2017)."""

    width: int = 512
    heads: int = 8
    hidden: int = 2048  # of the feed-forward network
    encoder_layers: int = 6
    decoder_layers: int = 6
    dropout: float = 0.1  # on each sublayer's output
    activation: Literal["relu", "gelu", "gelu_tanh", "silu"] = "relu"
    placement: Literal["post", "pre"] = "post"  # of the norm
    norm: str = "layer"  # a key of `heedful.nn.residual.NORMS`
    epsilon: float | None = None  # of the norm; None is that norm's own default
    residual: bool = True
    scaled_scores: bool = True  # by 1 / √head_width
    attention_bias: bool = True  # in its four projections
    feed_forward_bias: bool = True
    gated: bool = False  # the feed-forward network, as in Llama
    key_heads: int | None = None  # if fewer than `heads`, a group of queries shares each
    head_width: int | None = None  # None is width / heads
    rotary: tuple[float, ...] = ()  # the frequencies of rotary positions, in self-attention

    def __post_init__(self) -> None:
        uneven = self.heads < 1 or (self.head_width is None and self.width % self.heads)
        if min(self.width, self.hidden) < 1 or uneven:
            raise ValueError(f"a width of {self.width} cannot be split into {self.heads} heads")
        if self.key_heads and self.heads % self.key_heads:
            raise ValueError(f"{self.heads} heads cannot share {self.key_heads} key heads")
        if self.placement not in ("post", "pre"):
            raise ValueError(f"placement is 'post' or 'pre', not {self.placement!r}")
        if self.activation not in (known := ("relu", "gelu", "gelu_tanh", "silu")):
            raise ValueError(f"activation is one of {', '.join(known)}, not {self.activation!r}")
        if self.rotary and 2 * len(self.rotary) != (self.head_width or self.width // self.heads):
            raise ValueError("rotary needs one frequency for each pair of a head's features")
        if self.epsilon is not None and self.epsilon < 0:
            raise ValueError(f"epsilon cannot be {self.epsilon}")
        object.__setattr__(self, "rotary", tuple(self.rotary))  # JSON gives a list
