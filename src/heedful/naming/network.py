"""The pointer namer: an encoder over the clues, and a decoder that says or copies each word."""

from __future__ import annotations

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from heedful.naming.batch import MAX_NAME_WORDS, Batch
from heedful.naming.clues import LINK_BITS, TAG_BITS, TRAIT_BITS
from heedful.naming.vocabulary import END, MASKED, PAD, START, UNKNOWN
from heedful.nn.attention import recorded_attention
from heedful.nn.cache import Cache
from heedful.nn.config import TransformerConfig
from heedful.nn.pointer import Pointer, generate_or_copy
from heedful.nn.positions import LearnedPositions
from heedful.nn.stacks import Decoder, Encoder


class Encoded(NamedTuple):
    memory: Tensor  # [batch, length, width]
    words: Tensor  # [batch, length]
    links: Tensor  # [batch, length, length]


class PointerNetwork(nn.Module):
    def __init__(self, config: TransformerConfig, words: int, sayable: int, steps: int) -> None:
        super().__init__()
        self.config, self.sayable = config, sayable
        self.word = nn.Embedding(words, config.width)
        self.tags = nn.Linear(TAG_BITS, config.width, bias=False)
        self.traits = nn.Linear(TRAIT_BITS, config.width, bias=False)
        self.neighbours = nn.Parameter(torch.zeros(2, config.width))
        self.encoder = Encoder(config)

        self.positions = LearnedPositions(steps + 1, config.width)
        self.decoder = Decoder(config)
        self.say = nn.Linear(config.width, config.width)
        self.prior = nn.Parameter(torch.zeros(sayable))
        self.pointer = Pointer(config.width)
        self.follow = nn.Linear(config.width, 1 << LINK_BITS)
        for table in (self.word, self.tags, self.traits):
            nn.init.normal_(table.weight, std=0.1)

    def forward(self, batch: Batch, choices: Tensor) -> Tensor:
        """Logits of the choice after each of `choices`: [batch, steps, sayable + length]."""
        return self.decode(self.encode(batch), choices[:, None])[:, 0]

    def encode(self, batch: Batch) -> Encoded:
        x = self.word(batch.words) + self.tags(batch.tags)  # [batch, length, width]
        # Each word takes in a little of those that it stands beside in names and phrases.
        linked = (batch.links > 0).to(x.dtype)
        before, after = (side / side.sum(-1, True).clamp(min=1) for side in (linked.mT, linked))
        x = x + self.neighbours[0] * (before @ x) + self.neighbours[1] * (after @ x)
        x[:, 0] += self.traits(batch.traits)
        return Encoded(self.encoder(x, batch.words != PAD), batch.words, batch.links)

    def decode(
        self,
        encoded: Encoded,
        choices: Tensor,  # [batch, beams, steps], beginning with START
        cache: Cache | None = None,
    ) -> Tensor:  # [batch, beams, steps not yet cached, sayable + length]
        memory, words, links = encoded
        batch, beams, _ = choices.shape
        start = cache.length if cache else 0
        newest = choices[..., start:].flatten(1)  # [batch, beams * steps]

        # A copied word is read from the memory. Any other reads position 0, which has the traits.
        example = torch.arange(batch, device=choices.device)[:, None]
        position = (newest - self.sayable).clamp(min=0)
        said = torch.where(position > 0, words[example, position], newest)
        x = self.word(said) + 0.25 * memory[example, position]
        x = self.positions(x.view(batch * beams, -1, x.size(-1)), start)
        states = self.decoder(x, memory, memory_visible=words != PAD, cache=cache)
        states = states.view(batch, -1, x.size(-1))  # [batch, beams * steps, width]

        generate = nn.functional.linear(
            self.say(states), self.word.weight[: self.sayable], self.prior
        )
        copy = self.pointer(states, memory, (words == UNKNOWN) | (words > MASKED))
        # A word that follows the previous one in some name is likely to follow it here.
        copy = copy + self.follow(states).gather(-1, links[example, position].long())
        entries = words * ((words > MASKED) & (words < self.sayable))
        return generate_or_copy(generate, copy, entries).unflatten(1, (beams, -1))

    def attention(self, encoded: Encoded, said: Tensor, cache: Cache | None = None) -> Tensor:
        """The share of each word of the clues, [batch, length - 1], in saying `said`.

        A copied word counts for its position; any word, for what cross-attention read.
        """
        with recorded_attention() as record:
            self.decode(encoded, said[:, None, :-2], cache)
        crossing = [record[attention] for attention in self.decoder.cross_attentions]
        read = torch.stack(crossing).mean((0, 2))  # [batch, steps, length]
        words = said[:, 1:-1, None]
        copied = (words - self.sayable).clamp(min=0)
        read = read.scatter_add(-1, copied, read.new_ones(words.shape) / 2)
        total = (read * ((words != PAD) & (words != END))).sum(1)[:, 1:]  # not the traits
        return total / total.sum(-1, keepdim=True).clamp(min=1e-9)


class NamerNetwork(PointerNetwork):
    """A name never has a word twice."""

    def __init__(self, config: TransformerConfig, words: int, sayable: int) -> None:
        super().__init__(config, words, sayable, MAX_NAME_WORDS)

    def decode(self, encoded: Encoded, choices: Tensor, cache: Cache | None = None) -> Tensor:
        logits = super().decode(encoded, choices, cache)
        steps, new = choices.size(-1), logits.size(2)
        earlier = choices[:, :, None].expand(-1, -1, new, -1).tril(steps - new)
        return logits.scatter_(-1, earlier.masked_fill(earlier == UNKNOWN, PAD), -math.inf)


class NameStepper:
    """The network as `beam_search` sees it."""

    def __init__(self, network: PointerNetwork, encoded: Encoded, cache: Cache) -> None:
        self.network, self.encoded, self.cache = network, encoded, cache

    def next_log_probs(self, tokens: Tensor) -> Tensor:
        logits = self.network.decode(self.encoded, tokens, self.cache)[:, :, -1]
        log_probs = logits.log_softmax(-1)
        # After the softmax, so that doubt about an unknown word still lowers the others.
        log_probs[..., [UNKNOWN, START, MASKED]] = -math.inf
        if tokens.size(-1) == 1:
            log_probs[..., END] = -math.inf
        return log_probs

    def select(self, rows: Tensor, examples: Tensor | None) -> None:
        self.cache.select(rows, examples)
        if examples is not None:
            self.encoded = Encoded(*(part[examples] for part in self.encoded))
