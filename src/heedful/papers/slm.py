"""`--model-type slm`: the network of Alon, Sadaka, Levy and Yahav (arXiv 1910.00577).

At every step an LSTM reads the path from each leaf to the node being expanded, and a Transformer
compares those paths. The root's path asks the question, and every leaf offers itself for copying.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import chain
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from heedful.naming.words import split_words
from heedful.nn.attention import attend
from heedful.nn.bag import Bag
from heedful.nn.config import TransformerConfig
from heedful.nn.inputs import PAD, UNKNOWN, WORDS_A_TOKEN
from heedful.nn.recurrent import final_states
from heedful.nn.stacks import Encoder
from heedful.runtime.devices import answering, tensors_for
from heedful.source.completing.actions import Draft, Frame, Mode
from heedful.source.completing.completer import Completer
from heedful.source.completing.context import HoleContext
from heedful.source.completing.features import padded
from heedful.source.completing.grammar import Grammar
from heedful.source.completing.outline import NO_TEXT
from heedful.source.completing.steps import Answers, Question, allowed_symbols

_RANKS, _CONTEXT_NODES, _GENERATED_LEAVES = 6, 8, 5
_UP, _DOWN = 0, 1

# A leaf's text; or a node's kind, edge, rank and direction.
Element: TypeAlias = str | tuple[str, str, int, int]
Path: TypeAlias = tuple[Element, ...]


class Slm(Completer):
    architecture = "slm"  # which has no exported graph

    def build(self) -> SlmNetwork:
        return SlmNetwork(self.config, self.grammar)

    def read(self, contexts: Sequence[HoleContext], to_train: bool = False) -> _SlmDecoder:
        return _SlmDecoder(self.network, contexts, to_train)


class SlmNetwork(nn.Module):
    def __init__(self, config: TransformerConfig, grammar: Grammar) -> None:
        super().__init__()
        self.config, self.grammar, width = config, grammar, config.width
        self.token = Bag(len(grammar.vocabulary), 1 + WORDS_A_TOKEN, width)
        self.node_type = Bag(len(grammar.labels), 2, width - width // 4)
        self.node_place = Bag(1 + 2 * _RANKS, 1, width // 4)
        half = width // 2
        self.lower, self.upper = nn.LSTMCell(width, half), nn.LSTMCell(half, half)
        self.encoder = Encoder(config)
        self.by_rank = nn.Linear(width, _RANKS * width, bias=False)
        self.query = nn.Linear(width, width, bias=False)
        self.combine = nn.Linear(2 * width, width, bias=False)
        self.symbols = nn.Linear(width, len(grammar.symbols))
        self.said = nn.Linear(width, grammar.vocabulary.sayable)
        self.copy = nn.Linear(width, width, bias=False)

    def encode(self, paths: Sequence[Path]) -> Tensor:  # [paths, width]
        """What paths begin with in common is read once: a context leaf's way to the hole."""
        elements = list(dict.fromkeys(chain(*paths)))
        texts = [one for one in elements if isinstance(one, str)]
        nodes = [one for one in elements if not isinstance(one, str)]
        ids, device = self.grammar.label_ids, self.copy.weight.device
        tokens = [self.grammar.token(text)[: 1 + WORDS_A_TOKEN] for text in ["", *texts]]
        parts = [
            (ids.get(kind, UNKNOWN), ids.get(edge, UNKNOWN), 1 + 2 * min(rank, _RANKS - 1) + way)
            for kind, edge, rank, way in nodes
        ]
        types, places = torch.tensor(parts, device=device).split([2, 1], 1)
        by_node = torch.cat([self.node_type(types), self.node_place(places)], 1)
        table = torch.cat([self.token(torch.tensor(tokens, device=device)), by_node])
        rows = {one: row for row, one in enumerate(chain(texts, nodes), start=1)}
        longest = max(map(len, paths))
        sequences = [[*map(rows.get, path), *[PAD] * (longest - len(path))] for path in paths]
        return final_states(
            4 * table, [self.lower, self.upper], torch.tensor(sequences, device=device)
        )


class _SlmDecoder:
    def __init__(
        self, network: SlmNetwork, contexts: Sequence[HoleContext], to_train: bool
    ) -> None:
        self.network, self.contexts, self.to_train = network, contexts, to_train
        self.outer_paths = [[_outer_paths(s, hole.start) for hole in s.holes] for s in contexts]

    def answer(self, questions: Sequence[Sequence[Question]]) -> Answers:
        if self.to_train:
            return self._answer(questions)
        with answering(self.network):
            return Answers(*(part.numpy(force=True) for part in self._answer(questions)))

    def advance(self, questions: Sequence[Question]) -> Answers:
        return self.answer([questions])

    def select(self, rows: np.ndarray) -> None:
        """Every step reads its paths afresh, so there is no past to keep."""

    def _answer(self, questions: Sequence[Sequence[Question]]) -> Answers:
        network = self.network
        paths: list[Path] = []
        rows, offers, ranks, modes = [], [], [], []
        for context, outer, asked in zip(self.contexts, self.outer_paths, questions, strict=True):
            for hole, draft, _ in asked:
                own = _paths(outer[hole], draft)
                rows.append(1 + len(paths) + np.arange(len(own)))
                offers.append(np.array([_offer(context, path, draft) for path in own]))
                ranks.append(min(len(draft.spelled) or draft.frames[-1].children, _RANKS - 1))
                modes.append(draft.mode)
                paths += own
        places, offered, is_node, allowed = tensors_for(
            network,
            padded(rows),  # [questions, paths]: the root's comes first
            padded(offers),
            np.array(modes) == Mode.NODE,
            allowed_symbols(self.contexts, questions),
        )
        read = functional.embedding(places, functional.pad(network.encode(paths), (0, 0, 1, 0)))
        visible = places != PAD
        compared = network.encoder(read, visible)[:, None]
        by_rank = network.by_rank(read[:, 0]).unflatten(1, (_RANKS, -1))
        query = network.query(by_rank[torch.arange(len(ranks)), ranks].relu())
        mixed, _ = attend(query[:, None, None], compared, compared, visible[:, None, None])
        states = network.combine(torch.cat([mixed[:, 0, 0], query], 1)).relu()

        texts = self._texts(states[~is_node], read[~is_node], offered[~is_node])
        nodes = network.symbols(states[is_node]).masked_fill(~allowed, -math.inf)
        return Answers(nodes.log_softmax(1), texts)

    def _texts(self, states: Tensor, read: Tensor, offers: Tensor) -> Tensor:
        """A text's score is its own in the vocabulary, plus that of every leaf that offers it."""
        said = self.network.said(states)
        others = max(len(context.others) for context in self.contexts)
        copy = (read @ self.network.copy(states)[..., None])[..., 0]
        logits = functional.pad(said, (0, others)).scatter_add(1, offers, copy)
        is_possible = functional.pad(torch.ones_like(said), (0, others)).scatter(1, offers, 1) > 0
        is_possible[:, PAD] = False
        return logits.masked_fill(~is_possible, -math.inf).log_softmax(1)


def _outer_paths(context: HoleContext, hole: int) -> list[Path]:
    """The paths to the hole's parent: from the root, and then from each near leaf."""
    outline = context.outline

    def element(node: int, way: int) -> Element:
        edge = outline.labels[outline.edges[node]]
        return outline.kind(node), edge, int(outline.ranks[node]), way

    above = list(outline.ancestors(hole))
    down, heights = [element(node, _DOWN) for node in above], {n: h for h, n in enumerate(above)}
    own = ("<root>", outline.labels[outline.edges[hole]], int(outline.ranks[hole]), _DOWN)
    paths: list[Path] = [(*reversed(down[:_CONTEXT_NODES]), own)]
    for leaf in context.near[context.texts[context.near] != NO_TEXT].tolist():
        nodes, node = [], leaf
        while node not in heights:
            nodes.append(element(node, _UP))
            node = int(outline.parents[node])
        nodes += reversed(down[: heights[node] + 1])
        del nodes[_CONTEXT_NODES // 2 : -_CONTEXT_NODES // 2]  # a long path loses its middle
        paths.append((outline.strings[context.texts[leaf]], *nodes, own))
    return paths


def _paths(outer: list[Path], draft: Draft) -> list[Path]:
    def elements(frames: Sequence[Frame], way: int) -> Path:
        return tuple((frame.kind, frame.edge, frame.rank, way) for frame in frames)

    down = elements(draft.frames, _DOWN) + draft.spelled
    paths = [path + down[1:] for path in outer]
    for text, frames in draft.leaves[-_GENERATED_LEAVES:]:
        pairs = enumerate(zip(elements(frames, _DOWN), down, strict=False))
        shared = next((depth for depth, (a, b) in pairs if a != b), len(draft.frames))
        paths.append((text, *elements(frames[shared:][::-1], _UP), *down[shared - 1 :]))
    return paths


def _offer(context: HoleContext, path: Path, draft: Draft) -> int:
    """The choice that a path's leaf stands for: its token, or its word at the current place."""
    if not isinstance(text := path[0], str) or draft.mode == Mode.NODE:
        return PAD
    offered = split_words(text)[len(draft.spelled) - 1 :][:1] if draft.spelled else (text,)
    return choice if offered and (choice := context.choice(offered[0])) != UNKNOWN else PAD
