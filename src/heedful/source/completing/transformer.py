"""The factorisation on the shared Transformer: tree paths between leaves are attention biases."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from heedful.naming.vocabulary import MASKED, PAD, UNKNOWN
from heedful.nn.cache import Cache
from heedful.nn.config import TransformerConfig
from heedful.nn.pointer import Pointer
from heedful.nn.relations import RelationBias
from heedful.nn.stacks import Decoder, Encoder
from heedful.source.completing.actions import Draft, Mode
from heedful.source.completing.grammar import WORDS_A_TOKEN, Grammar
from heedful.source.completing.outline import NO_TEXT
from heedful.source.completing.scene import LINKS, Scene
from heedful.source.completing.steps import MAX_DECISIONS, Answers, Question
from heedful.source.completing.tensors import Bag, padded

_LABELS, _PARTS = 8, 1 + WORDS_A_TOKEN
_HEIGHTS, _DISTANCES, _COUNTS = 6, 10, 6
_PATHS, _ORDERS = 2 * _HEIGHTS**2, 4 * _DISTANCES
# A relation's bias is a single number, which would otherwise move too slowly.
_RELATION_GAIN = 6
_UNKNOWN_SHARE = 0.1  # of the names in a scene, since a new project has many of its own


class TreeTransformer(nn.Module):
    def __init__(self, config: TransformerConfig, grammar: Grammar) -> None:
        super().__init__()
        self.config, self.grammar, width = config, grammar, config.width
        self.token = Bag(len(grammar.vocabulary), _PARTS, width)
        self.label = Bag(len(grammar.labels), _LABELS, width)
        self.count = Bag(_COUNTS, 1, width)
        self.paths = RelationBias(_PATHS, 2 * config.heads)  # for the encoder, and for the decoder
        self.orders = RelationBias(_ORDERS, 2 * config.heads)
        self.encoder = Encoder(config)
        self.far = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))

        self.state = Bag(len(grammar.labels), _LABELS, width)
        self.number = Bag(MAX_DECISIONS + 1, 1, width)
        self.recall = nn.Linear(2 * width, width)
        self.decoder = Decoder(config)
        self.symbols = nn.Linear(width, len(grammar.symbols))
        self.say = nn.Linear(width, width)
        self.prior = nn.Parameter(torch.zeros(grammar.vocabulary.sayable))
        self.pointer = Pointer(width)
        self.link_weights = nn.Linear(width, LINKS + _ORDERS + 1)

    def read(self, scenes: Sequence[Scene]) -> _Reading:
        return _Reading(self, scenes)


class _Reading:
    """Sources are laid out as near leaves, far tokens and words, each padded to the longest."""

    def __init__(self, network: TreeTransformer, scenes: Sequence[Scene]) -> None:
        self.network, self.scenes, self.device = network, scenes, network.prior.device
        parts = [(len(s.near), len(s.far), len(s.words)) for s in scenes]
        self.sizes = near, far, _ = np.max(parts, 0).tolist()
        self.columns = [
            np.concatenate([np.arange(a), near + np.arange(b), near + far + np.arange(c)])
            for a, b, c in parts
        ]
        tokens = self._laid_out([scene.tokens[:, :_PARTS] for scene in scenes])
        if network.training:
            hidden = torch.rand(len(scenes), len(network.grammar.vocabulary)) < _UNKNOWN_SHARE
            whole = tokens[..., 0]
            whole[hidden.to(self.device).gather(1, whole) & (whole > MASKED)] = UNKNOWN
        labels = self._laid_out([_labels(scene) for scene in scenes])[:, : near + far]
        counts = self._laid_out([_scale(s.counts, _COUNTS)[:, None] for s in scenes])
        x = network.token(tokens) + network.count(counts)  # [batch, sources, width]
        x, words = x[:, : near + far] + network.label(labels), x[:, near + far :]

        paths, orders = zip(*map(_relations, scenes), strict=True)
        self.orders = padded(orders, self.device)  # [batch, near, near]
        biases = network.paths(padded(paths, self.device)) + network.orders(self.orders)
        own_bias, self.hole_bias = (_RELATION_GAIN * biases).chunk(2, 1)
        self.visible = labels[:, :near, 0] != PAD
        self.memory = network.encoder(x[:, :near], self.visible, own_bias)

        holds = padded([_holders(scene) for scene in scenes], self.device).float()
        words = words + _mean(holds, self.memory)
        self.sources = torch.cat([self.memory + x[:, :near], network.far(x[:, near:]), words], 1)
        self.choices = self._laid_out([scene.choices for scene in scenes])  # [batch, sources]

    def _laid_out(self, arrays: Sequence[np.ndarray]) -> Tensor:
        table = np.zeros((len(arrays), sum(self.sizes), *arrays[0].shape[1:]), np.int64)
        for row, (array, columns) in enumerate(zip(arrays, self.columns, strict=True)):
            table[row, columns[: len(array)]] = array
        return torch.from_numpy(table).to(self.device)

    def answer(
        self, questions: Sequence[Sequence[Question]], cache: Cache | None = None
    ) -> Answers:
        network, (near, far, _) = self.network, self.sizes
        rows = [
            [_row(s, q) for q in asked] for s, asked in zip(self.scenes, questions, strict=True)
        ]
        table = padded([np.array(one) for one in rows], self.device)  # [batch, questions, columns]
        modes, places, numbers = table[..., 0] - 1, table[..., 1], table[..., 2:3]
        links = self._links(questions, table.size(1))  # [batch, questions, sources, LINKS]

        batch = torch.arange(len(table), device=self.device)[:, None]
        recalled = [self.memory[batch, places], _mean(links[:, :, :near, 0], self.memory)]
        x = network.state(table[..., 3:-_PARTS]) + network.token(table[..., -_PARTS:])
        x = x + network.number(numbers) + network.recall(torch.cat(recalled, -1))
        # A scene's holes share one sequence, in which each sees only its own past.
        same_hole = places[:, None] == places[..., None]
        states = network.decoder(
            x.transpose(0, 1) if cache else x,
            self.memory,
            visible=None if cache else same_hole,
            memory_visible=self.visible,
            memory_bias=self.hole_bias.transpose(1, 2)[batch, places].transpose(1, 2),
            cache=cache,
        ).view_as(x)

        weights, by_order, far_bias = network.link_weights(states).split([LINKS, _ORDERS, 1], -1)
        copy = network.pointer(states, self.sources, self.choices != PAD) + far_bias
        copy = copy + (links @ weights[..., None])[..., 0]
        by_order = by_order.gather(-1, self.orders[batch, places])
        copy = copy + functional.pad(by_order, (0, copy.size(-1) - near))
        is_word = torch.arange(copy.size(-1), device=self.device) >= near + far
        copy = copy.masked_fill(is_word != (modes == Mode.WORD)[..., None], -math.inf)
        is_text = modes > Mode.NODE
        texts = self._texts(states[is_text], copy[is_text], self.choices[is_text.nonzero()[:, 0]])
        return Answers(network.symbols(states[modes == Mode.NODE]), texts)

    def _texts(self, states: Tensor, copy: Tensor, choices: Tensor) -> Tensor:
        """One softmax over the vocabulary and the sources, summed over the ways to say a text."""
        network, sayable = self.network, len(self.network.prior)
        said = functional.linear(network.say(states), network.token.table[:sayable], network.prior)
        said, copied = torch.cat([said, copy], 1).softmax(1).split([sayable, copy.size(1)], 1)
        others = max(len(scene.others) for scene in self.scenes)
        return (functional.pad(said, (0, others)).scatter_add(1, choices, copied) + 1e-20).log()

    def _links(self, questions: Sequence[Sequence[Question]], most: int) -> Tensor:
        links = np.zeros((len(questions), most, sum(self.sizes), LINKS), np.float32)
        for row, (scene, asked) in enumerate(zip(self.scenes, questions, strict=True)):
            for column, (hole, draft, _) in enumerate(asked):
                if draft.mode != Mode.NODE:
                    links[row, column, self.columns[row]] = scene.links(hole, draft)
                elif draft.leaves:  # only which leaves are the last one said
                    last = draft.leaves[-1].text
                    is_last = [text == last for text in scene.sources[: len(scene.near)]]
                    links[row, column, : len(is_last), 0] = is_last
        return torch.from_numpy(links).to(self.device)


def _mean(holds: Tensor, memory: Tensor) -> Tensor:
    return holds / holds.sum(-1, keepdim=True).clamp(min=1) @ memory


def _scale(numbers: np.ndarray, steps: int) -> np.ndarray:
    """0, 1, 2 to 3, 4 to 7, and so on."""
    return np.minimum(np.frexp(numbers)[1], steps - 1)


def _labels(scene: Scene) -> np.ndarray:  # [near + far, _LABELS]
    """The kind and the edge of each leaf and of its nearest ancestors. A hole has no kind."""
    outline, nodes, columns = scene.outline, scene.nodes, []
    ids = np.array([scene.grammar.label_ids.get(label, UNKNOWN) for label in outline.labels])
    for _ in range(_LABELS // 2):
        columns += [ids[part[nodes]] * (nodes >= 0) for part in (outline.kinds, outline.edges)]
        nodes = np.where(nodes >= 0, outline.parents[nodes], nodes)
    columns[0][scene.texts[scene.nodes] == NO_TEXT] = MASKED
    return np.stack(columns, 1)


def _relations(scene: Scene) -> tuple[np.ndarray, np.ndarray]:  # twice [near, near]
    """Of two leaves: the path's edges up and down; and their distance, and if they are equal."""
    near, depths = scene.near, scene.outline.depths
    # The common ancestor of two leaves is just above the highest node from one to the other.
    turns = np.minimum.reduceat(depths[: near[-1] + 1], near[:-1] + 1) - 1
    offsets = np.arange(len(near)) - np.arange(len(near))[:, None]
    common = np.minimum.accumulate(np.where(offsets > 0, np.append(0, turns), 1 << 30), 1)
    common = np.minimum(np.minimum(common, common.T), depths[near])
    ups = np.minimum(depths[near][:, None] - common, _HEIGHTS - 1).astype(np.int64)
    texts, is_later = scene.texts[near], offsets > 0
    distances = np.where(abs(offsets) < 4, abs(offsets), 1 + _scale(abs(offsets), _DISTANCES - 1))
    is_equal = (texts == texts[:, None]) & (texts != NO_TEXT)
    return (ups * _HEIGHTS + ups.T) * 2 + is_later, (distances * 2 + is_equal) * 2 + is_later


def _holders(scene: Scene) -> np.ndarray:  # [words, near]
    rows = {word: row for row, word in enumerate(scene.words)}
    holds = np.zeros((len(rows), len(scene.near)), np.int64)
    for column, words in enumerate(scene.near_words):
        for word in words:
            if word in rows:
                holds[rows[word], column] = 1
    return holds


def _row(scene: Scene, question: Question) -> list[int]:
    """The mode (0 is padding), the hole's place, the number, the labels and the last text."""
    hole, draft, number = question
    last = draft.spelled[-1] if draft.spelled else draft.leaves[-1].text if draft.leaves else ""
    labels = [scene.grammar.label_ids.get(label, UNKNOWN) for label in _state(draft)]
    place = scene.hole_places[hole]
    return [draft.mode + 1, place, 1 + number, *labels, *scene.grammar.token(last)[:_PARTS]]


def _state(draft: Draft) -> tuple[str, ...]:
    *_, grandparent, parent, top = (draft.frames[0],) * 2 + draft.frames
    style = draft.spelled[0] if draft.spelled else "<pad>"
    own = top.kind, top.edge, top.last_kind, top.last_edge
    return *own, parent.kind, parent.edge, grandparent.kind, style
