"""Naming from path contexts as a task for the training loop."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from torch import Tensor

from heedful.papers.paths.namer import PathNamer, cost_of
from heedful.source.reading.contexts import PathExample
from heedful.training.task import fingerprint_of


class PathTask:
    def __init__(
        self,
        namer: PathNamer,
        example_at: Callable[[int], PathExample],
        sizes: Sequence[int],  # how many contexts each example has
        validation: Sequence[PathExample],
    ) -> None:
        self.namer, self.model = namer, namer.network
        self.example_at, self.validation = example_at, validation
        self.lengths = list(map(cost_of, sizes))
        self.fingerprint = fingerprint_of([namer.model_type, namer.lists, self.lengths])

    def loss(self, examples: Sequence[int]) -> tuple[Tensor, int]:
        batch = list(map(self.example_at, examples))
        batch = [example for example in batch if self.namer.can_learn(example.name)] or batch[:1]
        contexts, names = zip(*batch, strict=True)
        return self.namer.read(contexts).loss(names)

    def validate(self) -> dict[str, float]:
        return self.namer.validation_figures(self.validation)
