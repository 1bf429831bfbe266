"""The LSTM parts of the published models that came before Transformers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from heedful.nn.attention import attend
from heedful.nn.config import TransformerConfig
from heedful.nn.dropout import Dropout
from heedful.nn.precision import unrounded


def final_states(
    table: Tensor,  # [ids, features]
    layers: Sequence[nn.LSTMCell],
    sequences: Tensor,  # [sequences, steps]: ids, padded with 0 at either end
) -> Tensor:  # [sequences, layers * width]
    """Each layer's last state. A beginning that several sequences share is computed once."""
    width, kinds = layers[0].hidden_size, len(table)
    start = table.new_zeros(1, 2 * len(layers) * width)
    # Every distinct prefix has a row in one of these tables: its hidden states, then its cells.
    tables = [start]
    row = torch.zeros_like(sequences[:, 0])  # of each sequence, in its latest table
    last_row, rows_before = row.clone(), 1
    for ids in sequences.T:
        if not len(going := ids.nonzero()[:, 0]):
            continue
        keys, row_now = (row[going] * kinds + ids[going]).unique(return_inverse=True)
        before = torch.cat([start, tables[-1]]).index_select(0, keys // kinds).split(width, 1)
        x, states = table.index_select(0, keys % kinds), []
        for depth, layer in enumerate(layers):
            states.append(layer(x, (before[depth], before[len(layers) + depth])))
            x = states[-1][0]
        tables.append(torch.cat([part for parts in zip(*states, strict=True) for part in parts], 1))
        row[going], last_row[going] = 1 + row_now, rows_before + row_now
        rows_before += len(keys)
    hidden = torch.cat([states[:, : len(layers) * width] for states in tables])
    return hidden.index_select(0, last_row)


class State(NamedTuple):
    hidden: Tensor  # [batch * beams, width]
    cell: Tensor
    attentional: Tensor  # the last step's output, which the next one reads


class LuongDecoder(nn.Module):
    """One LSTM that starts from the memory's mean, and attends over the memory at each step."""

    def __init__(self, sayable: int, embedding: int, width: int, dropout: float) -> None:
        super().__init__()
        self.said = nn.Embedding(sayable, embedding)
        self.decoder = nn.LSTMCell(embedding + width, width)
        self.query = nn.Linear(width, width, bias=False)
        self.combine = nn.Linear(2 * width, width, bias=False)
        self.output = nn.Linear(width, sayable)
        self.dropout = nn.Dropout(dropout)

    def begin(self, memory: Tensor, visible: Tensor) -> State:
        mean = memory.sum(1) / visible.sum(1, keepdim=True).clamp(min=1)
        return State(mean, mean, torch.zeros_like(mean))

    def step(
        self, said: Tensor, state: State, memory: Tensor, visible: Tensor
    ) -> tuple[State, Tensor]:
        """From the last word, [batch * beams], to the next state and the attention."""
        hidden, cell = self.decoder(torch.cat([self.said(said), state.attentional], -1), state[:2])
        queries = self.query(hidden).view(len(memory), 1, -1, hidden.size(-1))
        queries = queries * math.sqrt(hidden.size(-1))  # Luong's scores are not scaled down
        context, weights = attend(queries, memory[:, None], memory[:, None], visible[:, None, None])
        attentional = self.combine(torch.cat([context.view_as(hidden), hidden], -1)).tanh()
        return State(hidden, cell, attentional), weights[:, 0]

    def decode(self, memory: Tensor, visible: Tensor, said: Tensor) -> tuple[Tensor, Tensor]:
        """Logits [batch, steps, sayable] and attention [batch, steps, length] after each word."""
        state, outputs, attention = self.begin(memory, visible), [], []
        for words in said.T:
            state, weights = self.step(words, state, memory, visible)
            outputs.append(state.attentional)
            attention.append(weights)
        return self.output(self.dropout(torch.stack(outputs, 1))), torch.cat(attention, 1)


class RecurrentEncoder(nn.Module):
    """LSTMs in both directions, called like an `Encoder`."""

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.dropout = Dropout(config.dropout)
        self.layers = nn.ModuleList(
            nn.LSTM(config.width, config.width // 2, batch_first=True)
            for _ in range(2 * config.encoder_layers)
        )

    def forward(self, x: Tensor, visible: Tensor | None = None) -> Tensor:
        # Reversing only the real tokens keeps padding last, which is faster than packing.
        steps = torch.arange(x.size(1), device=x.device)
        lengths = x.size(1) if visible is None else visible.sum(1, keepdim=True)
        mirror = ((lengths - 1 - steps) % x.size(1)).expand(x.shape[:2])[..., None]
        layers = list(self.layers)
        for forwards, backwards in zip(layers[::2], layers[1::2], strict=True):
            with unrounded(x):  # the fused kernels have no bfloat16, or take float16 for it
                behind = backwards(x.take_along_dim(mirror, 1))[0].take_along_dim(mirror, 1)
                x = self.dropout(torch.cat([forwards(x)[0], behind], -1))
        return x
