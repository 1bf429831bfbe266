"""What the training loop needs of each family."""

from __future__ import annotations

import zlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from heedful.runtime.batching import sorted_batches
from heedful.text.classifier import Classifier, MaskedWords
from heedful.text.generator import Generator
from heedful.text.model import TextModel
from heedful.text.translator import Pair, Translator
from heedful.training.task import fingerprint_of

Example = TypeVar("Example")
Owner = TypeVar("Owner", bound=TextModel)

SMOOTHING = 0.1
_SCORED_TOKENS = 2048


class TextTask(ABC, Generic[Owner, Example]):
    def __init__(
        self, owner: Owner, training: Sequence[Example], held_out: Sequence[Example]
    ) -> None:
        self.owner, self.model = owner, owner.network
        self.training, self.held_out = training, held_out
        self.lengths = [self.length(example) for example in training]

    @property
    def fingerprint(self) -> str:
        return fingerprint_of([self.model.config, *self.training, *self.held_out])

    def loss(self, examples: Sequence[int]) -> tuple[Tensor, int]:
        return self.loss_of([self.training[index] for index in examples])

    def validate(self) -> dict[str, float]:
        loss = self.total_loss(self.held_out)
        return {"validation_loss": (mean := loss[0] / max(loss[1], 1)), "score": -mean}

    @torch.no_grad()
    def total_loss(self, examples: Sequence[Example]) -> tuple[float, int]:
        batches = sorted_batches(list(map(self.length, examples)), _SCORED_TOKENS)
        losses = [self.loss_of([examples[index] for index in batch]) for batch in batches]
        return sum(float(loss) for loss, _ in losses), sum(count for _, count in losses)

    @abstractmethod
    def length(self, example: Example) -> float: ...

    @abstractmethod
    def loss_of(self, examples: Sequence[Example]) -> tuple[Tensor, int]: ...


class TranslatingTask(TextTask[Translator, Pair]):
    def length(self, example: Pair) -> float:
        """Sorted by both sides, a batch has almost no padding on either."""
        source, target = map(len, example)
        return max(source, target) + (source - target) / (source + target) / 2

    def loss_of(self, examples: Sequence[Pair]) -> tuple[Tensor, int]:
        return self.owner.loss(examples, SMOOTHING if self.model.training else 0.0)


class GeneratingTask(TextTask[Generator, slice]):
    """An example is a window on one long array of ids."""

    def __init__(self, owner: Generator, ids: np.ndarray, trained: int, window: int) -> None:
        """It learns the first `trained` ids, and the rest are held out."""
        self.ids, self.trained = ids, trained
        super().__init__(owner, _windows(0, trained, window), _windows(trained, len(ids), window))

    @property
    def fingerprint(self) -> str:
        return fingerprint_of([super().fingerprint, zlib.crc32(self.ids.tobytes())])

    def length(self, example: slice) -> float:
        return example.stop - example.start - 1

    def loss_of(self, examples: Sequence[slice]) -> tuple[Tensor, int]:
        if self.model.training:  # shifted, so that no two epochs cut the text in the same places
            shifts = torch.rand(len(examples)).tolist()
            examples = [self._shifted(*both) for both in zip(examples, shifts, strict=True)]
        return self.owner.loss([self.ids[window] for window in examples])  # type: ignore[misc]

    def _shifted(self, window: slice, share: float) -> slice:
        shift = int((share - 0.5) * (window.stop - window.start))
        shift = max(-window.start, min(shift, self.trained - window.stop))
        return slice(window.start + shift, window.stop + shift)


def _windows(start: int, stop: int, size: int) -> list[slice]:
    """Each overlaps the last by one id, which it reads and does not predict."""
    return [slice(at, min(at + size + 1, stop)) for at in range(max(start - 1, 0), stop - 1, size)]


class MaskingTask(TextTask[MaskedWords, list[int]]):
    def length(self, example: list[int]) -> float:
        return len(example)

    def loss_of(self, examples: Sequence[list[int]]) -> tuple[Tensor, int]:
        # Every validation hides the same words.
        return self.owner.loss(examples, None if self.model.training else torch.Generator())


class ClassifyingTask(TextTask[Classifier, tuple[list[int], int]]):
    word_dropout = 0.0

    def length(self, example: tuple[list[int], int]) -> float:
        return len(example[0])

    def loss_of(self, examples: Sequence[tuple[list[int], int]]) -> tuple[Tensor, int]:
        texts, truth = zip(*examples, strict=True)
        if self.word_dropout:
            texts = tuple(map(self._thinned, texts))
        logits = self.model.label_logits(*self.owner.padded(texts))
        labels = torch.tensor(truth, device=logits.device)
        return functional.cross_entropy(logits, labels, reduction="sum"), len(truth)

    def validate(self) -> dict[str, float]:
        """Accuracy decides, since the loss rises with overconfidence, which calibrating undoes."""
        texts, truth = zip(*self.held_out, strict=True)
        logits, labels = self.owner.logits(texts), torch.tensor(truth)
        loss = float(functional.cross_entropy(logits, labels))
        accuracy = float((logits.argmax(-1) == labels).float().mean())
        return {"validation_loss": loss, "accuracy": accuracy, "score": accuracy - loss / 1000}

    def _thinned(self, ids: list[int]) -> list[int]:
        draws = torch.rand(len(ids) - 2).tolist()
        words = (one for one, draw in zip(ids[1:], draws, strict=False) if draw > self.word_dropout)
        return [ids[0], *words, ids[-1]]
