"""The network that names and describes: an encoder over a function's words, and a decoder that
says or copies each word of its answer.

`encode` and `step` take and give plain tensors, and are what `runtime/graphs` is exported from.
"""

from __future__ import annotations

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from heedful.nn.attention import recorded_attention
from heedful.nn.cache import Cache
from heedful.nn.config import TransformerConfig
from heedful.nn.inputs import (
    LINK_BITS,
    MASKED,
    MAX_NAME_WORDS,
    MAX_SENTENCE_WORDS,
    PAD,
    TAG_BITS,
    TRAIT_BITS,
    UNKNOWN,
)
from heedful.nn.pointer import Pointer, generate_or_copy
from heedful.nn.positions import LearnedPositions
from heedful.nn.stacks import Decoder, Encoder


class PointerNetwork(nn.Module):
    def __init__(self, config: TransformerConfig, words: int, sayable: int, steps: int) -> None:
        super().__init__()
        self.config = config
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

    def read(
        self,
        words: Tensor,  # [batch, length]: position 0 stands for the function as a whole
        tags: Tensor,  # [batch, length, TAG_BITS]
        traits: Tensor,  # [batch, TRAIT_BITS]
        links: Tensor,  # [batch, length, length]: how the column's word follows the row's
    ) -> Tensor:  # [batch, length, width]: the memory
        x = self.word(words) + self.tags(tags.float())
        # Each word takes in a little of those that it stands beside in names and phrases.
        linked = (links > 0).to(x.dtype)
        before, after = (side / side.sum(-1, True).clamp(min=1) for side in (linked.mT, linked))
        x = x + self.neighbours[0] * (before @ x) + self.neighbours[1] * (after @ x)
        x = torch.cat([x[:, :1] + self.traits(traits.float())[:, None], x[:, 1:]], 1)
        return self.encoder(x, words != PAD)

    def decode(
        self,
        memory: Tensor,
        words: Tensor,
        links: Tensor,
        choices: Tensor,  # [batch, beams, steps], beginning with START
        cache: Cache | None = None,
    ) -> Tensor:  # [batch, beams, steps not yet cached, sayable + length]: logits of the next
        (batch, beams, _), sayable = choices.shape, self.prior.size(0)
        start = cache.length if cache else 0
        newest = choices[..., start:].flatten(1)  # [batch, beams * steps]

        # A copied word is read from the memory. Any other reads position 0, which has the traits.
        example = torch.arange(batch, device=choices.device)[:, None]
        position = (newest - sayable).clamp(min=0)
        said = torch.where(position > 0, words[example, position], newest)
        x = self.word(said) + 0.25 * memory[example, position]
        x = self.positions(x.view(batch * beams, -1, x.size(-1)), start)
        states = self.decoder(x, memory, memory_visible=words != PAD, cache=cache)
        states = states.view(batch, -1, x.size(-1))  # [batch, beams * steps, width]

        generate = functional.linear(self.say(states), self.word.weight[:sayable], self.prior)
        copy = self.pointer(states, memory, (words == UNKNOWN) | (words > MASKED))
        # A word that follows the previous one in some name is likely to follow it here.
        copy = copy + self.follow(states).gather(-1, links[example, position].long())
        entries = words * ((words > MASKED) & (words < sayable))
        return generate_or_copy(generate, copy, entries).unflatten(1, (beams, -1))

    def encode(
        self, words: Tensor, tags: Tensor, traits: Tensor, links: Tensor
    ) -> tuple[Tensor, ...]:
        """The memory, and the decoder's keys and values of it."""
        memory = self.read(words, tags, traits, links)
        return memory, self.decoder.read(memory)

    def step(
        self,
        memory: Tensor,
        words: Tensor,
        links: Tensor,
        keys_and_values: Tensor,
        past: Tensor,
        choices: Tensor,
    ) -> tuple[Tensor, ...]:
        """Log-probabilities; cross-attention, [batch, beams * new steps, length]; and the past."""
        cache = Cache.unstacked(past, keys_and_values)
        with recorded_attention() as record:
            logits = self.decode(memory, words, links, choices, cache)
        crossing = torch.cat([record[one] for one in self.decoder.cross_attentions], 1)
        return logits.log_softmax(-1), crossing.mean(1), cache.stacked_past()


class NamerNetwork(PointerNetwork):
    """A name never has a word twice."""

    def __init__(self, config: TransformerConfig, words: int, sayable: int) -> None:
        super().__init__(config, words, sayable, MAX_NAME_WORDS)

    def decode(
        self,
        memory: Tensor,
        words: Tensor,
        links: Tensor,
        choices: Tensor,
        cache: Cache | None = None,
    ) -> Tensor:
        logits = super().decode(memory, words, links, choices, cache)
        steps, new = choices.size(-1), logits.size(2)
        earlier = choices[:, :, None].expand(-1, -1, new, -1).tril(steps - new)
        return logits.scatter_(-1, earlier.masked_fill(earlier == UNKNOWN, PAD), -math.inf)


class DescriberNetwork(PointerNetwork):
    """With heads for search: a code vector, a query vector and the words that tell."""

    name_vectors: Tensor  # [names, width]: the mean code vector of each name, in 8 bits

    def __init__(self, config: TransformerConfig, words: int, sayable: int, names: int) -> None:
        super().__init__(config, words, sayable, MAX_SENTENCE_WORDS)
        self.pool = nn.Linear(config.width, 1)
        self.code = nn.Linear(config.width, config.width, bias=False)
        self.tell = nn.Linear(config.width, 1)
        self.query_weights = nn.Parameter(torch.zeros(words))
        self.query = nn.Linear(config.width, config.width, bias=False)
        self.register_buffer("name_vectors", torch.zeros(names, config.width, dtype=torch.int8))

    def encode(
        self, words: Tensor, tags: Tensor, traits: Tensor, links: Tensor
    ) -> tuple[Tensor, ...]:
        """Also the code vectors, and each word's chance of being in a summary."""
        memory, keys_and_values = super().encode(words, tags, traits, links)
        chances = self.telling(memory).sigmoid()
        return memory, keys_and_values, self.code_vectors(memory, words), chances

    def code_vectors(self, memory: Tensor, words: Tensor) -> Tensor:  # [batch, width]
        scores = self.pool(memory).mT.masked_fill(words[:, None] == PAD, -math.inf)
        return functional.normalize(self.code((scores.softmax(-1) @ memory)[:, 0]))

    def query_vectors(self, words: Tensor) -> Tensor:  # [batch, length] to [batch, width]
        """A weighted bag of words, so that a search need not run the network."""
        weights = self.query_weights[words].exp() * (words > MASKED)
        return functional.normalize(self.query((weights[:, None] @ self.word(words))[:, 0]))

    def telling(self, memory: Tensor) -> Tensor:  # [batch, length]
        """For each word, the logit that a summary of the function uses it."""
        return self.tell(memory)[..., 0]
