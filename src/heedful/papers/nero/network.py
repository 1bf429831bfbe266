"""Nero's network (David, Alon and Yahav): call sites, a BiLSTM over each path, and a decoder."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils import rnn

from heedful.nn.inputs import PAD
from heedful.nn.precision import unrounded
from heedful.nn.recurrent import LuongDecoder

CALLEE_WORDS, ARGUMENT_TOKENS = 5, 10


@dataclass(frozen=True, kw_only=True)
class NeroConfig:
    """The published sizes. Withholding the APIs or the values gives the paper's two ablations."""

    embedding: int = 128
    width: int = 512
    dropout: float = 0.5
    apis: bool = True
    values: bool = True


class Paths(NamedTuple):
    sites: Tensor  # [sites, CALLEE_WORDS + ARGUMENT_TOKENS]: the batch's distinct call sites
    paths: Tensor  # [paths, calls]: rows of `sites`
    lengths: Tensor  # [paths]
    calls: list[int]  # for each function, the total over its paths, which are adjacent


class NeroNetwork(LuongDecoder):
    def __init__(self, config: NeroConfig, words: int, sayable: int) -> None:
        embedding, width = config.embedding, config.width
        super().__init__(sayable, embedding, width, config.dropout)
        self.config = config
        self.word = nn.Embedding(words, embedding, padding_idx=PAD)
        self.site = nn.Linear((1 + ARGUMENT_TOKENS) * embedding, width)
        self.path = nn.LSTM(width, width // 2, batch_first=True, bidirectional=True)

    def encode(self, batch: Paths) -> tuple[Tensor, Tensor]:
        """Every call on every path, [batch, calls, width], and which of them exist."""
        words = self.word(batch.sites)
        callee, arguments = words[:, :CALLEE_WORDS].sum(1), words[:, CALLEE_WORDS:].flatten(1)
        sites = self.site(self.dropout(torch.cat([callee, arguments], -1))).relu()
        # Padding is dropped before the lookup, not after.
        order = rnn.pack_padded_sequence(batch.paths, batch.lengths, True, enforce_sorted=False)
        with unrounded(sites):
            encoded, _ = self.path(rnn.PackedSequence(sites.float()[order.data], *order[1:]))
        padded, _ = rnn.pad_packed_sequence(encoded, batch_first=True)
        calls = padded[_visible(batch.lengths.tolist(), padded.device)].split(batch.calls)
        return rnn.pad_sequence(list(calls), batch_first=True), _visible(batch.calls, padded.device)


def _visible(lengths: list[int], device: torch.device) -> Tensor:
    return torch.arange(max(lengths), device=device) < torch.tensor(lengths, device=device)[:, None]
