"""The pointer, with which a decoder says a token of its input that no vocabulary has."""

from __future__ import annotations

import math

import torch
from torch import Tensor, nn

__all__ = ["Pointer", "generate_or_copy"]


class Pointer(nn.Module):
    """One attention head whose scores are the output."""

    def __init__(self, width: int) -> None:
        super().__init__()
        # A key projection would fold into this one, and cost a product for each input token.
        self.query = nn.Linear(width, width)

    def forward(
        self,
        states: Tensor,  # [batch, steps, width]
        memory: Tensor,  # [batch, length, width]
        visible: Tensor,  # [batch, length]
    ) -> Tensor:  # [batch, steps, length]
        scores = self.query(states) @ memory.mT / math.sqrt(states.size(-1))
        return scores.masked_fill(~visible[:, None], -math.inf)


def generate_or_copy(
    generate: Tensor,  # [batch, steps, vocabulary]
    copy: Tensor,  # [batch, steps, length]
    entries: Tensor,  # [batch, length]: each input token's place in the vocabulary, or 0 if none
) -> Tensor:  # [batch, steps, vocabulary + length]
    """Logits for one softmax over the vocabulary, and then the positions of distinct tokens.

    A token that is in both gets the sum of its scores, at its position. With only one way to say
    each token, a beam never holds one sequence twice. Entry 0 is padding, and is never said.
    """
    entries = entries[:, None].expand_as(copy)
    logits = torch.cat([generate, copy + generate.gather(-1, entries) * (entries > 0)], -1)
    logits[..., 0] = -math.inf
    return logits.scatter_(-1, entries, -math.inf)
