"""The networks of code2vec and code2seq (Alon and others, 2019), at their published sizes."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from heedful.nn.inputs import PAD
from heedful.nn.recurrent import LuongDecoder, final_states

_CONTEXT_DROPOUT, _OUTPUT_DROPOUT = 0.25, 0.5


@dataclass(frozen=True, kw_only=True)
class PathConfig:
    embedding: int = 128
    decoder: int = 320  # code2seq's


@dataclass(frozen=True, kw_only=True)
class Sizes:
    tokens: int
    paths: int  # whole paths in code2vec, node types in code2seq
    targets: int  # whole names in code2vec, their words in code2seq


class Code2VecNetwork(nn.Module):
    def __init__(self, config: PathConfig, sizes: Sizes) -> None:
        super().__init__()
        embedding, width = config.embedding, 3 * config.embedding
        self.token = nn.Embedding(sizes.tokens, embedding)
        self.path = nn.Embedding(sizes.paths, embedding)
        self.dropout = nn.Dropout(_CONTEXT_DROPOUT)
        self.combine = nn.Linear(width, width, bias=False)
        self.attention = nn.Linear(width, 1, bias=False)
        self.names = nn.Linear(width, sizes.targets, bias=False)
        _shrink(self.token, self.path)

    def forward(
        self,
        ends: Tensor,  # [contexts, 2]: the batch's contexts, one function after another
        paths: Tensor,  # [contexts]
        visible: Tensor,  # [batch, length]: where they go
    ) -> tuple[Tensor, Tensor]:  # the code vectors, [batch, width]; attention, [batch, length]
        contexts = torch.cat([self.token(ends).flatten(1), self.path(paths)], 1)
        contexts = _padded(self.combine(self.dropout(contexts)).tanh(), visible)
        scores = self.attention(contexts)[..., 0].masked_fill(~visible, -1e9)
        weights = scores.softmax(-1)
        return (weights[:, None] @ contexts)[:, 0], weights


class Code2SeqNetwork(LuongDecoder):
    def __init__(self, config: PathConfig, sizes: Sizes) -> None:
        embedding, width = config.embedding, config.decoder
        super().__init__(sizes.targets, embedding, width, _OUTPUT_DROPOUT)
        self.subtoken = nn.Embedding(sizes.tokens, embedding, padding_idx=PAD)
        self.node = nn.Embedding(sizes.paths, embedding)
        self.forwards = nn.LSTMCell(embedding, embedding)
        self.backwards = nn.LSTMCell(embedding, embedding)
        self.context_dropout = nn.Dropout(_CONTEXT_DROPOUT)
        self.project = nn.Linear(4 * embedding, width, bias=False)
        _shrink(self.subtoken)

    def encode(
        self,
        leaves: Tensor,  # [leaves, subtokens]: all those of the batch
        ends: Tensor,  # [contexts, 2]: rows of `leaves`
        paths: Tensor,  # [contexts, nodes]
        visible: Tensor,  # [batch, length]
    ) -> Tensor:  # [batch, length, width]
        tokens = nn.functional.embedding(ends, self.subtoken(leaves).sum(1)).flatten(1)
        last = (paths != PAD).sum(1, keepdim=True) - 1
        # Indexes wrap around to the padding, which so stays at the end.
        backwards = paths.gather(1, (last - torch.arange(paths.size(1)).to(last)) % paths.size(1))
        read = [
            final_states(self.node.weight, [self.forwards], paths),
            final_states(self.node.weight, [self.backwards], backwards),
        ]
        contexts = self.context_dropout(torch.cat([tokens, *read], 1))
        return _padded(self.project(contexts).tanh(), visible)


def _padded(contexts: Tensor, visible: Tensor) -> Tensor:
    """[contexts, width] to [batch, length, width]."""
    rows = contexts.new_zeros(visible.numel(), contexts.size(1))
    return rows.index_copy(0, visible.flatten().nonzero()[:, 0], contexts).view(*visible.shape, -1)


def _shrink(*tables: nn.Embedding) -> None:
    """From torch's unit variance, a rare entry would stay mostly noise."""
    for table in tables:
        table.weight.data *= 0.2
