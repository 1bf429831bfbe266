"""An experiment: the pointer namer, with the tree path between two words as an attention bias.

A path is known by its edges up and down, and rides in the four bits of a link that are unused.
"""

from __future__ import annotations

from array import array
from typing import Any

import numpy as np
from torch import Tensor, nn

from heedful.naming.features import Features
from heedful.naming.namer import Namer
from heedful.nn.inputs import LINK_BITS
from heedful.nn.pointer_network import NamerNetwork
from heedful.nn.relations import RelationBias
from heedful.source.reading.contexts import Contexts

_KINDS, _LINK_MASK = 1 << (8 - LINK_BITS), (1 << LINK_BITS) - 1


def with_relations(features: Features, contexts: Contexts) -> Features:
    """Each pair of words gets the shortest of the published paths between their leaves."""
    index = {word: position for position, word in enumerate(features.words)}
    words = [[index[word] for word in token if word in index] for token in contexts.tokens]
    ups = contexts.tops.astype(int)
    downs = np.count_nonzero(contexts.paths, axis=1) - 1 - ups
    order = np.argsort(-(ups + downs), kind="stable")
    kinds = {}
    for (left, right), up, down in zip(
        *(part[order].tolist() for part in (contexts.ends, ups, downs)), strict=True
    ):
        for first in words[left]:
            for second in words[right]:
                kinds[first, second], kinds[second, first] = _kind(up, down), _kind(down, up)
    links = {pair: kind << LINK_BITS for pair, kind in kinds.items()}
    for first, second, kind in zip(*[iter(features.links)] * 3, strict=True):
        links[first, second] = links.get((first, second), 0) | kind
    triples = array("B", [part for pair, kind in links.items() for part in (*pair, kind)])
    return features._replace(links=triples.tobytes())


def _kind(up: int, down: int) -> int:
    return min(_KINDS - 1, 4 * min(up - 1, 3) + min(down, 4))


class _Biased(nn.Module):
    def __init__(self, encoder: nn.Module, heads: int) -> None:
        super().__init__()
        self.encoder, self.bias = encoder, RelationBias(_KINDS, heads)
        self.relations: Tensor | None = None

    def forward(self, x: Tensor, visible: Tensor) -> Tensor:
        # The factor lets a few numbers move as fast as the matrices do.
        return self.encoder(x, visible, 8 * self.bias(self.relations))


class _RelatedNetwork(NamerNetwork):
    def read(self, words: Tensor, tags: Tensor, traits: Tensor, links: Tensor) -> Tensor:
        self.encoder.relations = (links >> LINK_BITS).long()
        return super().read(words, tags, traits, links & _LINK_MASK)

    def decode(self, memory: Tensor, words: Tensor, links: Tensor, *rest: Any) -> Tensor:
        return super().decode(memory, words, links & _LINK_MASK, *rest)


def related(namer: Namer) -> Namer:
    """A new namer, with the bias added. It is not thread-safe, and cannot be saved."""
    network = namer.network
    network.__class__, network.encoder = (
        _RelatedNetwork,
        _Biased(network.encoder, network.config.heads),
    )
    return namer
