"""What the training loop needs of a graph model."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from zlib import crc32

from torch import Tensor

from heedful.graph.metrics import figures_of
from heedful.graph.model import GraphModel
from heedful.graph.network import GraphExample
from heedful.training.task import fingerprint_of


class GraphTask:
    def __init__(
        self,
        owner: GraphModel,
        training: Sequence[GraphExample],
        held_out: Sequence[GraphExample],
        bend: float = 0.0,
    ) -> None:
        self.owner, self.model, self.bend = owner, owner.network, bend
        self.training, self.held_out = training, held_out
        # Batches of one size would skew BatchNorm's figures. Attention sorts within a batch.
        self.lengths = [1] * len(training)

    @property
    def fingerprint(self) -> str:
        examples = (*self.training, *self.held_out)
        arrays = (part for one in examples for part in (*one.graph, one.truth, one.pairs))
        sums = (crc32(array.tobytes()) for array in arrays if array is not None)
        return fingerprint_of(chain([self.owner.settings(), len(self.training)], sums))

    def loss(self, examples: Sequence[int]) -> tuple[Tensor, int]:
        return self.owner.loss([self.training[index] for index in examples], self.bend)

    def validate(self) -> dict[str, float]:
        figures = figures_of(self.owner, self.held_out)
        error = figures.get("rmse" if self.bend else "mae", 0.0)
        ranking = figures.get("ap" if len(self.owner.goal.targets) > 1 else "auc")
        quality = figures.get("accuracy", 0.0) if ranking is None else ranking
        # The loss only breaks ties, which are common on few graphs.
        score = (
            quality
            - error / (figures.get("constant_rmse") or 1)
            - figures.get("log_loss", 0) / 1000
        )
        return {**figures, "score": score}
