"""Scaled dot-product attention: softmax(QKᵀ/√d + bias) V, in several heads at once."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from heedful.nn.cache import KeyValues
from heedful.nn.linear import Linear
from heedful.nn.positions import RotaryPositions

__all__ = ["Attention", "attend", "attend_fused", "causal_mask", "recorded_attention"]

# On a CPU, the fused kernel costs more than it saves with fewer keys than this.
FUSED_FROM = 64


def attend(
    queries: Tensor,  # [batch, heads, queries, head_width]
    keys: Tensor,  # [batch, heads, keys, head_width]
    values: Tensor,  # [batch, heads, keys, head_width]
    visible: Tensor | None = None,  # broadcasts to [batch, heads, queries, keys]
    bias: Tensor | None = None,  # likewise
    limit: float | None = None,  # on the size of a score, before the bias
) -> tuple[Tensor, Tensor]:
    """Attention written out. Returns the mixed values and the weights.

    A query that can see no key gets zero weights, and so a zero result.
    """
    scores = queries / math.sqrt(queries.size(-1)) @ keys.mT  # [batch, heads, queries, keys]
    if limit is not None:
        scores = functional.hardtanh(scores, -limit, limit)
    if (offsets := _offsets(visible, bias, scores)) is None:
        weights = scores.softmax(-1)
    elif (blind := _blind(offsets)) is not None:  # they would give NaN
        weights = (scores + offsets.masked_fill(blind, 0)).softmax(-1) * ~blind
    else:
        weights = (scores + offsets).softmax(-1)
    return weights @ values, weights


def attend_fused(
    queries: Tensor,
    keys: Tensor,
    values: Tensor,
    visible: Tensor | None = None,
    bias: Tensor | None = None,
) -> Tensor:
    """The same result from torch's kernel, which does not keep the weights."""
    offsets = _offsets(visible, bias, queries)
    if offsets is not None and not offsets.is_cpu and offsets.stride(-1) != 1:
        offsets = offsets.contiguous()  # or CUDA falls back to attention written out
    return functional.scaled_dot_product_attention(queries, keys, values, offsets)


def _offsets(visible: Tensor | None, bias: Tensor | None, like: Tensor) -> Tensor | None:
    """What is added to the scores: the bias, and minus infinity where a key is hidden."""
    if visible is None:
        return bias
    return torch.where(visible, like.new_zeros(()) if bias is None else bias, -math.inf)


def _blind(offsets: Tensor) -> Tensor | None:
    """The queries that see no key, if any. An exported network has none, and cannot branch."""
    if torch.compiler.is_exporting():
        return None
    return blind if (blind := offsets.detach().amax(-1, keepdim=True).isneginf()).any() else None


def causal_mask(queries: int, keys: int, device: torch.device | None = None) -> Tensor:
    """Hides the future from queries that stand at the last positions of the keys."""
    return torch.ones(queries, keys, dtype=torch.bool, device=device).tril(keys - queries)


class Attention(nn.Module):
    """Multi-head attention of a sequence over itself, or over a `memory`."""

    def __init__(
        self,
        width: int,
        heads: int,
        *,
        key_heads: int | None = None,
        head_width: int | None = None,
        bias: bool = True,
        rotary: Sequence[float] = (),
        limit: float | None = None,
        scaled: bool = True,
    ) -> None:
        super().__init__()
        self.heads, self.key_heads, self.limit = heads, key_heads or heads, limit
        self.head_width = head_width or width // heads
        self.scaled = scaled
        self.query = Linear(width, heads * self.head_width, bias)
        self.key = Linear(width, self.key_heads * self.head_width, bias)
        self.value = Linear(width, self.key_heads * self.head_width, bias)
        self.output = Linear(heads * self.head_width, width, bias)
        self.rotate = RotaryPositions(rotary) if rotary else None

    def forward(
        self,
        x: Tensor,  # [batch, queries, width]
        memory: Tensor | None = None,  # [batch, keys, width]
        *,
        visible: Tensor | None = None,  # [batch, keys] for padding, or [batch, queries, keys]
        bias: Tensor | None = None,  # broadcasts to [batch, heads, queries, keys]
        causal: bool = False,
        cache: KeyValues | None = None,
    ) -> Tensor:  # [batch, queries, width]
        keys, values = self._keys_and_values(x, memory, cache)
        # The beams of one example are adjacent rows of x. They share its memory without a copy.
        queries = self._split(self.query(x).view(keys.size(0), -1, self.heads * self.head_width))
        if not self.scaled:  # undoes what `attend` will do
            queries = queries * math.sqrt(self.head_width)
        if self.rotate is not None:
            queries = self.rotate(queries, keys.size(2) - queries.size(2))
        if (group := self.heads // self.key_heads) > 1:
            keys, values = keys.repeat_interleave(group, 1), values.repeat_interleave(group, 1)

        if visible is not None:
            visible = visible[:, None, None] if visible.dim() == 2 else visible[:, None]
        if causal and queries.size(2) > 1:
            past = causal_mask(queries.size(2), keys.size(2), x.device)
            visible = past if visible is None else visible & past

        if (record := _record.get()) is not None:
            mixed, record[self] = attend(queries, keys, values, visible, bias, self.limit)
        elif self.limit or (x.is_cpu and queries.size(2) > 1 and keys.size(2) < FUSED_FROM):
            mixed, _ = attend(queries, keys, values, visible, bias, self.limit)
        else:
            mixed = attend_fused(queries, keys, values, visible, bias)
        return self.output(mixed.transpose(1, 2).reshape(*x.shape[:2], -1))

    def project(self, source: Tensor, start: int = 0) -> tuple[Tensor, Tensor]:
        """The keys and values of a sequence: twice [batch, key_heads, length, head_width]."""
        keys, values = self._split(self.key(source)), self._split(self.value(source))
        return keys if self.rotate is None else self.rotate(keys, start), values

    def _keys_and_values(
        self, x: Tensor, memory: Tensor | None, cache: KeyValues | None
    ) -> tuple[Tensor, Tensor]:
        if memory is not None and cache is not None and cache.pair is not None:
            return cache.pair  # a memory does not change between steps
        keys, values = self.project(x if memory is None else memory, cache.length if cache else 0)
        return (keys, values) if cache is None else cache.extend(keys, values)

    def _split(self, x: Tensor) -> Tensor:
        """[batch, length, width] to [batch, heads, length, head_width]."""
        return x.unflatten(-1, (-1, self.head_width)).transpose(1, 2)


_record: ContextVar[dict[Attention, Tensor] | None] = ContextVar("attention", default=None)


@contextmanager
def recorded_attention() -> Iterator[dict[Attention, Tensor]]:
    """Collects the latest weights, [batch, heads, queries, keys], of each module run inside."""
    record: dict[Attention, Tensor] = {}
    token = _record.set(record)
    try:
        yield record
    finally:
        _record.reset(token)
