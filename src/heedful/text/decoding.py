"""The decoder in the middle of a search, and the user's choice of search."""

from __future__ import annotations

import math
from dataclasses import dataclass

from torch import Tensor

from heedful.files.errors import HeedfulError
from heedful.nn.cache import Cache
from heedful.nn.sampling import Sampler
from heedful.text.network import TextNetwork

MOST_BEAMS = 64


@dataclass(frozen=True)
class Decoding:
    """It samples if any of `temperature`, `top_k` and `top_p` is given, and otherwise searches."""

    beams: int | None = None
    length_penalty: float = 1.0
    temperature: float | None = None
    top_k: int | None = None
    top_p: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        rules = {
            f"beams is from 1 to {MOST_BEAMS}": self.beams is None or 1 <= self.beams <= MOST_BEAMS,
            "the length penalty is from -10 to 10": -10 <= self.length_penalty <= 10,
            "the temperature is 0 or more": 0 <= (self.temperature or 0) < math.inf,
            "top-k is 1 or more": self.top_k is None or self.top_k >= 1,
            "top-p is above 0 and at most 1": self.top_p is None or 0 < self.top_p <= 1,
            "a beam search does not sample": (self.beams or 1) == 1 or not self._samples,
        }
        for rule, holds in rules.items():
            if not holds:
                raise HeedfulError(rule)

    @property
    def _samples(self) -> bool:
        return self.temperature != 0 and bool(self.temperature or self.top_k or self.top_p)

    def sampler(self) -> Sampler | None:
        if not self._samples:
            return None
        return Sampler(self.temperature or 1.0, self.top_k, self.top_p, self.seed)


class Steps:
    """A `Stepper`. With a sampler, only the token that it draws is possible."""

    def __init__(
        self,
        network: TextNetwork,
        memory: Tensor | None = None,  # [batch, length, width]
        visible: Tensor | None = None,  # [batch, length]
        sampler: Sampler | None = None,
    ) -> None:
        self.network, self.memory, self.visible, self.sampler = network, memory, visible, sampler
        self.cache = Cache()

    def next_logits(self, new: Tensor) -> Tensor:  # [rows, new steps] to [rows, vocabulary]
        states = self.network.decode(new, self.memory, self.visible, self.cache)
        return self.network.word_logits(states[:, -1])

    def next_log_probs(self, tokens: Tensor) -> Tensor:
        log_probs = self.next_logits(tokens.flatten(0, 1)[:, self.cache.length :]).log_softmax(-1)
        if self.sampler is not None:
            drawn = self.sampler.draw(log_probs)[:, None]
            log_probs = log_probs.fill_(-math.inf).scatter_(1, drawn, 0.0)
        return log_probs.unflatten(0, tokens.shape[:2])

    def select(self, rows: Tensor, examples: Tensor | None) -> None:
        self.cache.select(rows, examples)
        if examples is not None and self.memory is not None and self.visible is not None:
            self.memory, self.visible = self.memory[examples], self.visible[examples]
