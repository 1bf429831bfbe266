"""An LSTM and a ReLU RNN whose fixed weights count: up for an a, and down for a b."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import torch
from torch import nn

_OPEN = 40.0  # saturates a gate in every precision


@torch.no_grad()
def count(kind: str, letters: Iterable[int], dtype: torch.dtype) -> Iterator[float]:
    """The count after each letter, 0 for a and 1 for b."""
    cell = (nn.LSTMCell(2, 1) if kind == "lstm" else nn.RNNCell(2, 2, nonlinearity="relu")).to(
        dtype
    )
    for weight in cell.parameters():
        weight.zero_()
    if kind == "lstm":  # c = f c + i g, with f and i open, and g = ±1
        cell.bias_ih[[0, 1, 3]] = _OPEN
        cell.weight_ih[2] = torch.tensor([_OPEN, -_OPEN])
    else:  # one unit counts each letter, and they only grow
        cell.weight_ih.fill_diagonal_(1)
        cell.weight_hh.fill_diagonal_(1)
    inputs, state = torch.eye(2, dtype=dtype)[:, None].unbind(), None
    for letter in letters:
        state = cell(inputs[letter], state)
        yield float(state[1]) if kind == "lstm" else float(state[0, 0] - state[0, 1])


def exact_to(kind: str, dtype: torch.dtype, most: int) -> int:
    """The greatest n, up to `most`, at which every count along aⁿbⁿ is right."""
    climb = enumerate(count(kind, [0] * most, dtype))
    top = next((done for done, value in climb if value != done + 1), most)
    word = enumerate(count(kind, [0] * top + [1] * top, dtype), 1)
    return top if all(value == top - abs(top - done) for done, value in word) else 0
