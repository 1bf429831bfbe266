"""One network for the three families: an encoder, a decoder, or both, between tokens and logits."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from heedful.nn.cache import Cache
from heedful.nn.config import TransformerConfig
from heedful.nn.dropout import Dropout
from heedful.nn.linear import Linear, linear
from heedful.nn.loss import projected_cross_entropy
from heedful.nn.positions import LearnedPositions, SinusoidalPositions
from heedful.nn.recurrent import RecurrentEncoder
from heedful.nn.residual import make_norm
from heedful.nn.stacks import ACTIVATIONS, Decoder, Encoder


@dataclass(frozen=True, kw_only=True)
class TextConfig:
    core: TransformerConfig
    vocabulary: int
    context: int  # the most tokens that it reads at once
    positions: Literal["sinusoidal", "learned", "none"] = "sinusoidal"
    scaled: bool = True  # the embeddings, by √width
    embedding_norm: bool = False
    tied: bool = True  # the output matrix is the embedding
    masked_head: bool = False  # BERT's extra layer before the logits of a hidden word
    labels: tuple[str, ...] = ()
    pooling: Literal["mean", "tanh", "relu"] = "mean"  # or the first token, through such a layer
    recurrent: bool = False  # an LSTM in place of the encoder

    def __post_init__(self) -> None:
        if self.context < 2:
            raise ValueError("its context has room for fewer than two tokens")

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> TextConfig:
        fields = {**fields, "core": TransformerConfig(**fields["core"])}
        fields["labels"] = tuple(fields["labels"])
        return cls(**fields)


class TextNetwork(nn.Module):
    def __init__(self, config: TextConfig) -> None:
        super().__init__()
        self.config, core, width = config, config.core, config.core.width
        self.tokens = nn.Embedding.from_pretrained(torch.empty(config.vocabulary, width), False)
        if not self.tokens.weight.is_meta:
            nn.init.normal_(self.tokens.weight, std=width**-0.5)
        self.positions: nn.Module | None = None
        if config.positions == "learned":
            self.positions = LearnedPositions(config.context, width)
        elif config.positions == "sinusoidal":
            self.positions = SinusoidalPositions()
        self.embedding_norm = make_norm(core) if config.embedding_norm else nn.Identity()
        self.dropout = Dropout(core.dropout)
        if core.encoder_layers:
            self.encoder = RecurrentEncoder(core) if config.recurrent else Encoder(core)
        if core.decoder_layers:
            self.decoder = Decoder(core)

        self.output: nn.Module | None = None
        if not config.tied:
            self.output = Linear(width, config.vocabulary, bias=False)
        if config.masked_head:
            layer = nn.Linear(width, width), ACTIVATIONS[core.activation](), make_norm(core)
            self.before_words = nn.Sequential(*layer)
            self.word_bias = nn.Parameter(torch.zeros(config.vocabulary))
        if config.labels:
            self.classes = nn.Linear(width, len(config.labels))
            if config.pooling != "mean":
                squash = nn.Tanh() if config.pooling == "tanh" else nn.ReLU()
                self.pooler = nn.Sequential(nn.Linear(width, width), squash)

    def embed(self, ids: Tensor, start: int = 0) -> Tensor:  # [batch, length] to [..., width]
        x = self.tokens(ids)
        if self.config.scaled:
            x = x * math.sqrt(x.size(-1))
        if self.positions is not None:
            x = self.positions(x, start)
        return self.dropout(self.embedding_norm(x))

    def encode(self, ids: Tensor, visible: Tensor | None = None) -> Tensor:
        return self.encoder(self.embed(ids), visible)

    def decode(
        self,
        ids: Tensor,  # [batch, steps]; with a cache, only the new steps
        memory: Tensor | None = None,
        memory_visible: Tensor | None = None,
        cache: Cache | None = None,
    ) -> Tensor:  # [batch, steps, width]
        x = self.embed(ids, cache.length if cache else 0)
        return self.decoder(x, memory, memory_visible=memory_visible, cache=cache)

    def word_logits(self, states: Tensor) -> Tensor:  # [..., width] to [..., vocabulary]
        if self.config.masked_head:
            return self._project(self.before_words(states)) + self.word_bias
        return self._project(states)

    def word_loss(self, states: Tensor, targets: Tensor, smoothing: float = 0.0) -> Tensor:
        """Summed over states [targets, width]."""
        last = self.tokens if self.output is None else self.output
        if not self.config.masked_head and isinstance(last, nn.Embedding | nn.Linear):
            return projected_cross_entropy(states, last.weight, targets, smoothing)
        return functional.cross_entropy(
            self.word_logits(states), targets, reduction="sum", label_smoothing=smoothing
        )

    def next_word_loss(
        self, states: Tensor, ids: Tensor, is_token: Tensor, smoothing: float = 0.0
    ) -> tuple[Tensor, int]:
        """Of each real token but the first, from the state before it; and how many those are."""
        wanted = is_token[:, 1:].flatten().nonzero()[:, 0]
        states, words = states.flatten(0, 1).index_select(0, wanted), ids[:, 1:].flatten()[wanted]
        return self.word_loss(states, words, smoothing), len(wanted)

    def label_logits(self, ids: Tensor, visible: Tensor) -> Tensor:  # [batch, labels]
        states = self.encode(ids, visible)
        if self.config.pooling == "mean":
            pooled = (states * visible[..., None]).sum(1) / visible.sum(1, keepdim=True)
        else:
            pooled = self.pooler(states[:, 0])
        return self.classes(self.dropout(pooled))

    def _project(self, states: Tensor) -> Tensor:
        if self.output is None:
            return linear(states, self.tokens.weight)
        return self.output(states)
