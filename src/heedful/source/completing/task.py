"""Completion as a task for the training loop."""

from __future__ import annotations

import random
from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np
import torch
from torch import Tensor

from heedful.source.completing.completer import Completer
from heedful.source.completing.context import HoleContext, Reach
from heedful.source.completing.outline import Outline
from heedful.source.completing.steps import HoleExample, example_of, marked
from heedful.source.completing.targets import Targets, targets_of, twins
from heedful.training.task import fingerprint_of
from heedful.workers.pool import chunks_of

CONTEXT_TOKENS = 128  # what a context counts for in a batch
# The Transformer reads a context once for several holes, which lie within this many nodes.
_STRETCH, _NODES_A_CONTEXT = 170, 50
# People seldom ask for one name, or for what stands a few lines up.
_SINGLE_SHARE, _REPEATED_SHARE = 0.08, 0.35
_VALIDATION_CONTEXTS = 400


class _TrainingFile(NamedTuple):
    tree: Outline
    targets: Targets
    read: Outline  # the tree, or its tokens
    ranges: np.ndarray  # of each node, in that


class CompletingTask:
    """An example is a place in a file. Its holes are drawn afresh each time."""

    def __init__(
        self, completer: Completer, training: Sequence[Outline], validation: Sequence[Outline]
    ) -> None:
        self.completer, self.model = completer, completer.network
        self._holes = completer.design.holes
        self.places = [
            (file, node)
            for file in map(self._file, training)
            for node in file.targets.compound[:: max(1, self._holes - 2)].tolist()
        ]
        self.lengths = [CONTEXT_TOKENS] * len(self.places)
        rng = random.Random(0)
        places = [(f, n) for f in map(self._file, validation) for n in f.targets.compound.tolist()]
        chosen = rng.sample(places, min(len(places), _VALIDATION_CONTEXTS))
        self.validation = [
            self._example(file, [node], completer.design.reach) for file, node in chosen
        ]
        files = (_digest(outline) for outline in (*training, *validation))
        shape = completer.model_type, completer.settings(), len(training)
        self.fingerprint = fingerprint_of([*shape, *files])

    def loss(self, indexes: Sequence[int]) -> tuple[Tensor, int]:
        rng, reach = random.Random(int(torch.randint(1 << 62, ()))), self.completer.design.reach
        if self._holes > 1:
            reach = reach._replace(before=reach.before // 2, after=reach.after // 2)
        places = map(self.places.__getitem__, indexes)
        examples = [
            self._example(file, self._draw(file, node, rng), reach) for file, node in places
        ]
        return self._loss(examples)

    def validate(self) -> dict[str, float]:
        """The loss is in nats for a whole expression, so that trees and tokens compare."""
        batches = chunks_of(self.validation, 16)
        loss = sum(self._loss(batch)[0].item() for batch in batches) / max(1, len(self.validation))
        return {"validation_loss": loss, "score": -loss}

    def _loss(self, examples: Sequence[HoleExample]) -> tuple[Tensor, int]:
        if not (examples := [example for example in examples if example.questions]):
            return 0 * next(self.model.parameters()).sum(), 0
        decoder = self.completer.read([example.context for example in examples], to_train=True)
        log_probs = torch.cat(marked(decoder, examples))
        return -log_probs.sum(), len(log_probs)

    def _file(self, tree: Outline) -> _TrainingFile:
        return _TrainingFile(tree, targets_of(tree), *self.completer.view_of(tree))

    def _draw(self, file: _TrainingFile, place: int, rng: random.Random) -> list[int]:
        """Targets near this one, of which no two overlap."""
        compound, single = (
            nodes[abs(nodes - place) <= _STRETCH // 2].tolist() for nodes in file.targets
        )
        offered = compound + rng.sample(
            single, min(len(single), round(_SINGLE_SHARE * len(compound) + rng.random() - 0.5))
        )
        rng.shuffle(offered)
        holes: list[int] = []
        ends = file.tree.ends
        for node in offered:
            if len(holes) == self._holes or sum(ends[holes] - holes) >= _NODES_A_CONTEXT:
                break
            if any(node < ends[other] and other < ends[node] for other in holes):
                continue
            is_new = (
                ends[node] - node == 1 or not (abs(twins(file.tree, node) - node) < _STRETCH).any()
            )
            if is_new or rng.random() < _REPEATED_SHARE:
                holes.append(node)
        return sorted(holes) or [place]

    def _example(self, file: _TrainingFile, nodes: Sequence[int], reach: Reach) -> HoleExample:
        holes = [range(*file.ranges[node]) for node in nodes]
        context = HoleContext(file.read, holes, self.completer.grammar, reach)
        return example_of(context, self.completer.design.is_flat)


def _digest(tree: Outline) -> int:
    """Of the code, whatever its layout."""
    nodes = np.stack([tree.parents, tree.kinds, tree.edges, tree.closings, tree.texts])
    return crc32(nodes.tobytes() + ascii([tree.labels, tree.strings]).encode())
