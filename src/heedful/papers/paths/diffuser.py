"""`train name --model-type diffuser`: Graph Diffuser on syntax trees, the task of ogbg-code2."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from heedful.nn.edges import Edges
from heedful.nn.graph_stack import GraphConfig, GraphEncoder
from heedful.nn.inputs import PAD, UNKNOWN
from heedful.nn.recurrent import LuongDecoder
from heedful.papers.paths.namer import MAX_WORDS, PathNamer, Vocabularies, shrink
from heedful.papers.recurrent import RecurrentDecoder
from heedful.source.reading.contexts import MAX_SUBTOKENS, Contexts

_SHAPE = GraphConfig(layers=2, heads=4, hops=8)  # stored models depend on it
_DOWN, _UP, _ON, _BACK = range(4)  # along the tree, and along the text


class DiffuserNetwork(LuongDecoder):
    def __init__(self, width: int, lists: Vocabularies) -> None:
        super().__init__(len(lists.targets), width, width, dropout=0.1)
        self.subtoken = nn.Embedding(len(lists.tokens), width, padding_idx=PAD)
        self.kind = nn.Embedding(len(lists.paths), width)
        self.encoder = GraphEncoder(replace(_SHAPE, width=width), edge_features=4)
        shrink(self.subtoken, self.kind)

    def encode(self, kinds: Tensor, subtokens: Tensor, edges: Edges) -> Tensor:
        """Kinds [nodes] and subtokens [nodes, subtokens] to [batch, length, width]."""
        return edges.padded(self.encoder(self.kind(kinds) + self.subtoken(subtokens).sum(1), edges))


class DiffuserNamer(PathNamer):
    """`from_pretrained` and `save_pretrained` are public."""

    model_type = "diffuser"
    network: DiffuserNetwork

    def _build(self) -> DiffuserNetwork:
        self._kind_ids = {kind: index for index, kind in enumerate(self.lists.paths)}
        return DiffuserNetwork(self.config.embedding, self.lists)

    def read(self, functions: Sequence[Contexts]) -> RecurrentDecoder:
        sizes = [len(one.ends) for one in functions]
        kinds, subtokens, links = zip(
            *map(self._graph, functions, np.cumsum([0, *sizes])), strict=True
        )
        all_kinds, all_subtokens, table = self._tensors(kinds, subtokens, links)
        features = torch.eye(4, device=self.device)[table[:, 2]]
        edges = Edges(table[:, 0], table[:, 1], sizes, features)
        memory = self.network.encode(all_kinds, all_subtokens, edges)
        return RecurrentDecoder(self.network, self.targets, MAX_WORDS, memory, edges.visible)

    def _graph(self, tree: Contexts, first: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        assert tree.parents is not None
        nodes = np.arange(len(tree.parents))
        leaves = np.setdiff1d(nodes, tree.parents)
        subtokens = np.full((len(nodes), MAX_SUBTOKENS), PAD)
        for leaf in leaves:
            words = tree.tokens[tree.ends[leaf, 0]]
            subtokens[leaf, : len(words)] = [self._token_ids.get(word, UNKNOWN) for word in words]
        ways = {
            _DOWN: (tree.parents[1:], nodes[1:]),
            _UP: (nodes[1:], tree.parents[1:]),
            _ON: (leaves[:-1], leaves[1:]),
            _BACK: (leaves[1:], leaves[:-1]),
        }
        links = [
            np.column_stack([u + first, v + first, 0 * u + way]) for way, (u, v) in ways.items()
        ]
        kinds = np.array([self._kind_ids.get(label, UNKNOWN) for label in tree.labels])
        return kinds[tree.paths[:, 1]], subtokens, np.concatenate(links)
