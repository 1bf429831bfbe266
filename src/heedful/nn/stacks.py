"""The encoder and the decoder: stacks of attention and feed-forward sublayers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

import torch
from torch import Tensor, nn

from heedful.nn.attention import Attention
from heedful.nn.cache import Cache, KeyValues
from heedful.nn.config import TransformerConfig
from heedful.nn.linear import Linear
from heedful.nn.residual import AddNorm, make_norm

__all__ = ["Decoder", "DecoderLayer", "Encoder", "EncoderLayer", "FeedForward"]


ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "relu": nn.ReLU,
    "gelu": nn.GELU,
    "gelu_tanh": partial(nn.GELU, "tanh"),
    "silu": nn.SiLU,
}


class FeedForward(nn.Module):
    """The same small network, applied to each position alone."""

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        linear = partial(Linear, bias=config.feed_forward_bias)
        self.expand = linear(config.width, config.hidden)
        self.gate = linear(config.width, config.hidden) if config.gated else None
        self.activation = ACTIVATIONS[config.activation]()
        self.contract = linear(config.hidden, config.width)

    def forward(self, x: Tensor) -> Tensor:
        if self.gate is None:
            return self.contract(self.activation(self.expand(x)))
        return self.contract(self.activation(self.gate(x)) * self.expand(x))


class EncoderLayer(nn.Module):
    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.attention = _attention(config, config.rotary)
        self.around_attention = AddNorm(config)
        self.feed_forward = FeedForward(config)
        self.around_feed_forward = AddNorm(config)

    def forward(self, x: Tensor, visible: Tensor | None, bias: Tensor | None) -> Tensor:
        x = self.around_attention(x, partial(self.attention, visible=visible, bias=bias))
        return self.around_feed_forward(x, self.feed_forward)


class DecoderLayer(nn.Module):
    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.attention = _attention(config, config.rotary)
        self.around_attention = AddNorm(config)
        if config.encoder_layers:  # without an encoder there is no memory to read
            self.cross_attention = _attention(config, rotary=())
            self.around_cross_attention = AddNorm(config)
        self.feed_forward = FeedForward(config)
        self.around_feed_forward = AddNorm(config)

    def forward(
        self,
        x: Tensor,
        memory: Tensor | None,
        visible: Tensor | None,
        memory_visible: Tensor | None,
        bias: Tensor | None,
        memory_bias: Tensor | None,
        caches: tuple[KeyValues, KeyValues] | tuple[None, None],
    ) -> Tensor:
        look_back = partial(
            self.attention, visible=visible, bias=bias, causal=True, cache=caches[0]
        )
        x = self.around_attention(x, look_back)
        if memory is not None:
            read = partial(self.cross_attention, memory=memory, visible=memory_visible)
            x = self.around_cross_attention(x, partial(read, bias=memory_bias, cache=caches[1]))
        return self.around_feed_forward(x, self.feed_forward)


class Encoder(nn.Module):
    """Every position reads every other."""

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.layers = nn.ModuleList(EncoderLayer(config) for _ in range(config.encoder_layers))
        self.norm = _final_norm(config)

    def forward(
        self,
        x: Tensor,  # [batch, length, width]
        visible: Tensor | None = None,  # [batch, length] or [batch, length, length]
        bias: Tensor | None = None,  # [batch, heads, length, length]: the relations
    ) -> Tensor:  # [batch, length, width]
        for layer in self.layers:
            x = layer(x, visible, bias)
        return self.norm(x)


class Decoder(nn.Module):
    """Every position reads those before it, and the encoder's output if there is one."""

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.layers = nn.ModuleList(DecoderLayer(config) for _ in range(config.decoder_layers))
        self.norm = _final_norm(config)

    def forward(
        self,
        x: Tensor,  # [batch * beams, steps, width]; with a cache, only the new steps
        memory: Tensor | None = None,  # [batch, length, width]
        *,
        visible: Tensor | None = None,  # [batch * beams, cached + steps]
        memory_visible: Tensor | None = None,  # [batch, length]
        bias: Tensor | None = None,  # [batch * beams, heads, steps, cached + steps]
        memory_bias: Tensor | None = None,  # [batch, heads, beams * steps, length]
        cache: Cache | None = None,
    ) -> Tensor:  # [batch * beams, steps, width]
        for index, layer in enumerate(self.layers):
            caches = (None, None) if cache is None else cache.layer(index)
            x = layer(x, memory, visible, memory_visible, bias, memory_bias, caches)
        return self.norm(x)

    def read(self, memory: Tensor) -> Tensor:  # [batch, 2 * layers, heads, length, head_width]
        """Each layer's keys and values of `memory`, for several caches to share."""
        pairs = (attention.project(memory) for attention in self.cross_attentions)
        return torch.stack([part for pair in pairs for part in pair], 1)

    @property
    def cross_attentions(self) -> list[Attention]:
        return [cast(DecoderLayer, layer).cross_attention for layer in self.layers]


def _attention(config: TransformerConfig, rotary: Sequence[float]) -> Attention:
    return Attention(
        config.width,
        config.heads,
        key_heads=config.key_heads,
        head_width=config.head_width,
        bias=config.attention_bias,
        rotary=rotary,
        scaled=config.scaled_scores,
    )


def _final_norm(config: TransformerConfig) -> nn.Module:
    """A post-norm stack already ends in a norm."""
    return make_norm(config) if config.placement == "pre" else nn.Identity()
