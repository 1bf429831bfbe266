"""Nero's network (David, Alon and Yahav): call sites, a BiLSTM over each path, and a decoder."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils import rnn

from heedful.naming.vocabulary import END, MASKED, PAD, START, UNKNOWN
from heedful.nn.attention import attend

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


class State(NamedTuple):
    hidden: Tensor  # [batch * beams, width]
    cell: Tensor
    attentional: Tensor  # the last step's output, which the next one reads


class NeroNetwork(nn.Module):
    def __init__(self, config: NeroConfig, words: int, sayable: int) -> None:
        super().__init__()
        self.config = config
        embedding, width = config.embedding, config.width
        self.word = nn.Embedding(words, embedding, padding_idx=PAD)
        self.site = nn.Linear((1 + ARGUMENT_TOKENS) * embedding, width)
        self.path = nn.LSTM(width, width // 2, batch_first=True, bidirectional=True)
        self.said = nn.Embedding(sayable, embedding)
        self.decoder = nn.LSTMCell(embedding + width, width)
        self.query = nn.Linear(width, width, bias=False)
        self.combine = nn.Linear(2 * width, width, bias=False)
        self.output = nn.Linear(width, sayable)
        self.dropout = nn.Dropout(config.dropout)

    def encode(self, batch: Paths) -> tuple[Tensor, Tensor]:
        """Every call on every path, [batch, calls, width], and which of them exist."""
        words = self.word(batch.sites)
        callee, arguments = words[:, :CALLEE_WORDS].sum(1), words[:, CALLEE_WORDS:].flatten(1)
        sites = self.site(self.dropout(torch.cat([callee, arguments], -1))).relu()
        # Padding is dropped before the lookup, not after.
        order = rnn.pack_padded_sequence(batch.paths, batch.lengths, True, enforce_sorted=False)
        encoded, _ = self.path(rnn.PackedSequence(sites[order.data], *order[1:]))
        padded, _ = rnn.pad_packed_sequence(encoded, batch_first=True)
        calls = padded[_visible(batch.lengths.tolist(), padded.device)].split(batch.calls)
        return rnn.pad_sequence(list(calls), batch_first=True), _visible(batch.calls, padded.device)

    def begin(self, memory: Tensor, visible: Tensor) -> State:
        mean = memory.sum(1) / visible.sum(1, keepdim=True)
        return State(mean, mean, torch.zeros_like(mean))

    def step(
        self, said: Tensor, state: State, memory: Tensor, visible: Tensor
    ) -> tuple[Tensor, State, Tensor]:
        """From the last word, [batch * beams], to logits, the next state and the attention."""
        hidden, cell = self.decoder(torch.cat([self.said(said), state.attentional], -1), state[:2])
        queries = self.query(hidden).view(len(memory), 1, -1, hidden.size(-1))
        queries = queries * math.sqrt(hidden.size(-1))  # Luong's scores are not scaled down
        context, weights = attend(queries, memory[:, None], memory[:, None], visible[:, None, None])
        attentional = self.combine(torch.cat([context.view_as(hidden), hidden], -1)).tanh()
        return (
            self.output(self.dropout(attentional)),
            State(hidden, cell, attentional),
            weights[:, 0],
        )

    def decode(self, memory: Tensor, visible: Tensor, said: Tensor) -> tuple[Tensor, Tensor]:
        """Logits [batch, steps, sayable] and attention [batch, steps, calls] after each word."""
        state, logits, attention = self.begin(memory, visible), [], []
        for words in said.T:
            scores, state, weights = self.step(words, state, memory, visible)
            logits.append(scores)
            attention.append(weights)
        return torch.stack(logits, 1), torch.cat(attention, 1)


class NeroStepper:
    def __init__(self, network: NeroNetwork, memory: Tensor, visible: Tensor) -> None:
        self.network, self.memory, self.visible = network, memory, visible
        self.state = network.begin(memory, visible)

    def next_log_probs(self, tokens: Tensor) -> Tensor:
        newest = tokens[..., -1].flatten()
        logits, self.state, _ = self.network.step(newest, self.state, self.memory, self.visible)
        log_probs = logits.log_softmax(-1).view(*tokens.shape[:2], -1)
        log_probs[..., [PAD, UNKNOWN, START, MASKED, *[END] * (tokens.size(-1) == 1)]] = -math.inf
        # The ranking counts a name's likely words, so it would favour repeating one.
        return log_probs.scatter(-1, tokens, -math.inf)

    def select(self, rows: Tensor, examples: Tensor | None) -> None:
        self.state = State(*(part[rows] for part in self.state))
        if examples is not None:
            self.memory, self.visible = self.memory[examples], self.visible[examples]


def _visible(lengths: list[int], device: torch.device) -> Tensor:
    return torch.arange(max(lengths), device=device) < torch.tensor(lengths, device=device)[:, None]
