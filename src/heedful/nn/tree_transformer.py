"""The network that completes code. Tree paths between leaves are its attention biases.

Its *sources*, which it can copy, are the leaves near a hole, then tokens from further off, then
words. `encode` and `step` take and give plain tensors, and are exported to `runtime/graphs`.
"""

from __future__ import annotations

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from heedful.nn.bag import Bag
from heedful.nn.cache import Cache
from heedful.nn.config import TransformerConfig
from heedful.nn.inputs import (
    COUNTS,
    DISTANCES,
    HEIGHTS,
    LABELS_A_NODE,
    LINKS,
    MASKED,
    MAX_DECISIONS,
    PAD,
    UNKNOWN,
    WORDS_A_TOKEN,
)
from heedful.nn.pointer import Pointer
from heedful.nn.relations import RelationBias
from heedful.nn.stacks import Decoder, Encoder

_PARTS, _PATHS, _ORDERS = 1 + WORDS_A_TOKEN, 2 * HEIGHTS**2, 4 * DISTANCES
# A relation's bias is a single number, which would otherwise move too slowly.
_RELATION_GAIN = 6
_UNKNOWN_SHARE = 0.1  # of the names around a hole, since a new project has many of its own


class TreeTransformer(nn.Module):
    def __init__(
        self, config: TransformerConfig, words: int, sayable: int, labels: int, symbols: int
    ) -> None:
        super().__init__()
        self.config, width = config, config.width
        self.token = Bag(words, _PARTS, width)
        self.label = Bag(labels, LABELS_A_NODE, width)
        self.count = Bag(COUNTS, 1, width)
        self.paths = RelationBias(_PATHS, 2 * config.heads)  # for the encoder, and for the decoder
        self.orders = RelationBias(_ORDERS, 2 * config.heads)
        self.encoder = Encoder(config)
        self.far = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))

        self.state = Bag(labels, LABELS_A_NODE, width)
        self.number = Bag(MAX_DECISIONS + 1, 1, width)
        self.recall = nn.Linear(2 * width, width)
        self.decoder = Decoder(config)
        self.symbols = nn.Linear(width, symbols)
        self.say = nn.Linear(width, width)
        self.prior = nn.Parameter(torch.zeros(sayable))
        self.pointer = Pointer(width)
        self.link_weights = nn.Linear(width, LINKS + _ORDERS + 1)

    def encode(
        self,
        tokens: Tensor,  # [batch, sources, parts]
        counts: Tensor,  # [batch, sources, 1]: how often the file has each
        labels: Tensor,  # [batch, near + far, LABELS_A_NODE]
        paths: Tensor,  # [batch, near, near]
        orders: Tensor,  # [batch, near, near]
        holders: Tensor,  # [batch, words, near]: the leaves that have each word
    ) -> tuple[Tensor, ...]:
        """The memory, the decoder's keys and values and bias of it, and the sources."""
        near, nodes = paths.size(1), labels.size(1)
        if self.training:
            hidden = torch.rand(len(tokens), len(self.token.table)) < _UNKNOWN_SHARE
            whole = tokens[..., 0]
            whole[hidden.to(whole.device).gather(1, whole) & (whole > MASKED)] = UNKNOWN
        x = self.token(tokens) + self.count(counts)  # [batch, sources, width]
        x, words = x[:, :nodes] + self.label(labels), x[:, nodes:]

        biases = _RELATION_GAIN * (self.paths(paths) + self.orders(orders))
        own_bias, hole_bias = biases.chunk(2, 1)
        memory = self.encoder(x[:, :near], labels[:, :near, 0] != PAD, own_bias)
        words = words + _mean(holders.float(), memory)
        sources = torch.cat([memory + x[:, :near], self.far(x[:, near:]), words], 1)
        return memory, self.decoder.read(memory), hole_bias.transpose(1, 2), sources

    def step(
        self,
        memory: Tensor,  # [batch, near, width]
        keys_and_values: Tensor,
        hole_bias: Tensor,  # [batch, near, heads, near]
        sources: Tensor,  # [batch, sources, width]
        visible: Tensor,  # [batch, near]
        orders: Tensor,
        choices: Tensor,  # [batch, sources]: what copying each says
        past: Tensor,
        questions: Tensor,  # [batch, beams, steps, columns]: a place, a number, labels, a token
        links: Tensor,  # [batch, beams * steps, sources, LINKS]
        offered: Tensor,  # [batch, beams * steps, sources]: those that could answer
        for_nodes: Tensor,  # which of all the questions ask for a node
        allowed: Tensor,  # [of those, symbols]: by the grammar
        for_texts: Tensor,  # which ask for a token or a word
    ) -> tuple[Tensor, ...]:
        """Log-probabilities of the symbols and of the choices, for those questions; the past."""
        table, near = questions.flatten(1, 2), memory.size(1)
        batch, places = torch.arange(table.size(0), device=table.device)[:, None], table[..., 0]
        recalled = [memory[batch, places], _mean(links[:, :, :near, 0], memory)]
        x = self.state(table[..., 2:-_PARTS]) + self.token(table[..., -_PARTS:])
        x = x + self.number(table[..., 1:2]) + self.recall(torch.cat(recalled, -1))

        # Several holes share one sequence, in which each sees only its own past.
        holes, cache = questions[..., 0].flatten(0, 1), Cache.unstacked(past, keys_and_values)
        is_other_hole = functional.pad(holes[:, None] != holes[..., None], (cache.length, 0))
        states = self.decoder(
            x.view(*holes.shape, -1),
            memory,
            visible=~is_other_hole,
            memory_visible=visible,
            memory_bias=hole_bias[batch, places].transpose(1, 2),
            cache=cache,
        ).view_as(x)

        weights, by_order, far_bias = self.link_weights(states).split([LINKS, _ORDERS, 1], -1)
        copy = self.pointer(states, sources, choices != PAD) + far_bias
        copy = copy + (links @ weights[..., None])[..., 0]
        by_order = by_order.gather(-1, orders[batch, places])
        copy = copy + functional.pad(by_order, (0, copy.size(-1) - near))
        copy, states = copy.masked_fill(~offered, -math.inf).flatten(0, 1), states.flatten(0, 1)
        texts = self._texts(states[for_texts], copy[for_texts], choices[for_texts // x.size(1)])
        nodes = self.symbols(states[for_nodes]).masked_fill(~allowed, -math.inf).log_softmax(1)
        return nodes, texts, cache.stacked_past()

    def _texts(self, states: Tensor, copy: Tensor, choices: Tensor) -> Tensor:
        """One softmax over the vocabulary and the sources, summed over the ways to say a text."""
        sayable = self.prior.size(0)
        said = functional.linear(self.say(states), self.token.table[:sayable], self.prior)
        chances = torch.cat([said, copy], 1).softmax(1)
        said, copied = functional.pad(chances[:, :sayable], (0, copy.size(1))), chances[:, sayable:]
        return said.scatter_add(1, choices, copied).clamp(min=1e-20).log()


def _mean(holds: Tensor, memory: Tensor) -> Tensor:
    return holds / holds.sum(-1, keepdim=True).clamp(min=1) @ memory
