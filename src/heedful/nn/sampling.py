"""Drawing the next token at random: temperature, top-k and top-p."""

from __future__ import annotations

import math
from dataclasses import dataclass

import torch
from torch import Tensor

__all__ = ["Sampler"]


@dataclass
class Sampler:
    """Its draws depend on the seed alone, and not on torch's global state or on the device."""

    temperature: float = 1.0
    top_k: int | None = None
    top_p: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        self._random = torch.Generator().manual_seed(self.seed)

    def probabilities(self, logits: Tensor) -> Tensor:  # [batch, vocabulary]
        logits = (logits.double() - logits.amax(-1, keepdim=True)) / self.temperature
        if self.top_k is not None:
            least = logits.topk(min(self.top_k, logits.size(-1))).values[:, -1:]
            logits = logits.masked_fill(logits < least, -math.inf)
        if self.top_p is not None:
            ranked, order = logits.softmax(-1).sort(descending=True)
            is_spare = ranked.cumsum(-1) - ranked >= self.top_p  # likelier ones already reach p
            logits = logits.masked_fill(is_spare.scatter(-1, order, is_spare), -math.inf)
        return logits.softmax(-1)

    def draw(self, logits: Tensor) -> Tensor:  # [batch]
        totals = self.probabilities(logits.cpu()).cumsum(-1)
        points = torch.rand(len(totals), 1, generator=self._random, dtype=totals.dtype)
        drawn = torch.searchsorted(totals, points * totals[:, -1:], right=True)
        return drawn[:, 0].to(logits.device)
