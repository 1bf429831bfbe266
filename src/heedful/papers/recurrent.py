"""Naming with a Luong decoder, which Nero and code2seq share. It cannot copy."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils import rnn

from heedful.naming.vocabulary import Vocabulary
from heedful.naming.words import Words
from heedful.nn.inputs import END, MASKED, PAD, START, UNKNOWN
from heedful.nn.recurrent import LuongDecoder, State
from heedful.nn.search import beam_search


class RecurrentDecoder:
    """A decoder, with the batch that it is to name."""

    def __init__(
        self,
        decoder: LuongDecoder,
        vocabulary: Vocabulary,
        max_words: int,
        memory: Tensor,  # [batch, length, width], zero where not visible
        visible: Tensor,  # [batch, length]
    ) -> None:
        self.decoder, self.vocabulary, self.max_words = decoder, vocabulary, max_words
        self.memory, self.visible = memory, visible

    def search(self, beams: int) -> list[list[tuple[Words, float]]]:
        found = beam_search(
            _LuongStepper(self.decoder, self.memory, self.visible),
            torch.full((len(self.memory), 1), START, device=self.memory.device),
            end=END,
            max_steps=self.max_words,
            beams=beams,
        )
        words = self.vocabulary.words
        return [[(tuple(words[t] for t in h.tokens), h.log_prob) for h in beam] for beam in found]

    def loss(self, names: Sequence[Words]) -> tuple[Tensor, int]:
        """Summed over the names' words and ends, and how many those are."""
        words = sum(min(len(name), self.max_words) + 1 for name in names)
        return -self.log_probs(names).sum(), words

    def log_probs(self, names: Sequence[Words]) -> Tensor:  # [batch]
        said = self._targets(names)
        logits, _ = self.decoder.decode(self.memory, self.visible, said[:, :-1])
        losses = functional.cross_entropy(
            logits.flatten(0, 1), said[:, 1:].flatten(), ignore_index=PAD, reduction="none"
        )
        return -losses.view(len(said), -1).sum(1)

    def attention(self, names: Sequence[Words]) -> Tensor:  # [batch, length]
        said = self._targets(names)
        _, attention = self.decoder.decode(self.memory, self.visible, said[:, :-2])
        total = (attention * (said[:, 1:-1, None] > END)).sum(1)
        return total / total.sum(-1, keepdim=True).clamp(min=1e-9)

    def _targets(self, names: Sequence[Words]) -> Tensor:  # [batch, steps]
        ids = self.vocabulary.ids
        rows = [
            torch.tensor([START, *(ids.get(word, UNKNOWN) for word in name[: self.max_words]), END])
            for name in names
        ]
        said = rnn.pad_sequence(rows, batch_first=True).to(self.memory.device)
        return said.masked_fill(said >= self.vocabulary.sayable, UNKNOWN)


class _LuongStepper:
    def __init__(self, decoder: LuongDecoder, memory: Tensor, visible: Tensor) -> None:
        self.decoder, self.memory, self.visible = decoder, memory, visible
        self.state = decoder.begin(memory, visible)

    def next_log_probs(self, tokens: Tensor) -> Tensor:
        newest = tokens[..., -1].flatten()
        self.state, _ = self.decoder.step(newest, self.state, self.memory, self.visible)
        logits = self.decoder.output(self.state.attentional)
        log_probs = logits.log_softmax(-1).view(*tokens.shape[:2], -1)
        log_probs[..., [PAD, UNKNOWN, START, MASKED, *[END] * (tokens.size(-1) == 1)]] = -math.inf
        # The ranking counts a name's likely words, so it would favour repeating one.
        return log_probs.scatter(-1, tokens, -math.inf)

    def select(self, rows: Tensor, examples: Tensor | None) -> None:
        self.state = State(*(part[rows] for part in self.state))
        if examples is not None:
            self.memory, self.visible = self.memory[examples], self.visible[examples]
