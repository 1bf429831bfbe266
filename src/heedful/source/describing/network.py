"""The pointer network, with heads for search: a code vector, a query vector and telling words."""

from __future__ import annotations

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from heedful.naming.network import Encoded, PointerNetwork
from heedful.naming.vocabulary import MASKED, PAD
from heedful.nn.config import TransformerConfig

MAX_SENTENCE_WORDS = 16


class DescriberNetwork(PointerNetwork):
    name_vectors: Tensor  # [names, width]: the mean code vector of each name, in 8 bits

    def __init__(self, config: TransformerConfig, words: int, sayable: int, names: int) -> None:
        super().__init__(config, words, sayable, MAX_SENTENCE_WORDS)
        self.pool = nn.Linear(config.width, 1)
        self.code = nn.Linear(config.width, config.width, bias=False)
        self.tell = nn.Linear(config.width, 1)
        self.query_weights = nn.Parameter(torch.zeros(words))
        self.query = nn.Linear(config.width, config.width, bias=False)
        self.register_buffer("name_vectors", torch.zeros(names, config.width, dtype=torch.int8))

    def code_vectors(self, encoded: Encoded) -> Tensor:  # [batch, width]
        scores = self.pool(encoded.memory).mT.masked_fill(encoded.words[:, None] == PAD, -math.inf)
        return functional.normalize(self.code((scores.softmax(-1) @ encoded.memory)[:, 0]))

    def query_vectors(self, words: Tensor) -> Tensor:  # [batch, length] to [batch, width]
        """A weighted bag of words, so that `finding/lexicon.py` can do the same without torch."""
        weights = self.query_weights[words].exp() * (words > MASKED)
        return functional.normalize(self.query((weights[:, None] @ self.word(words))[:, 0]))

    def telling(self, encoded: Encoded) -> Tensor:  # [batch, length]
        """For each word, the logit that a summary of the function uses it."""
        return self.tell(encoded.memory)[..., 0]
