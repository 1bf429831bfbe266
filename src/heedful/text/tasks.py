"""What the training loop needs of each family."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from heedful.text.classifier import Classifier
from heedful.text.generator import Generator, windows
from heedful.text.model import TextModel
from heedful.training.task import fingerprint_of


class TextTask:
    def __init__(self, owner: TextModel, training: Sequence[Any], held_out: Sequence[Any]) -> None:
        self.owner, self.model = owner, owner.network
        self.training, self.held_out = training, held_out
        self.lengths = list(map(owner.length, training))

    @property
    def fingerprint(self) -> str:
        return fingerprint_of([self.model.config, *self.training, *self.held_out])

    def loss(self, examples: Sequence[int]) -> tuple[Tensor, int]:
        return self.owner.loss([self.training[index] for index in examples])

    def validate(self) -> dict[str, float]:
        loss, count = self.owner.total_loss(self.held_out)
        return {"validation_loss": (mean := loss / max(count, 1)), "score": -mean}


class GeneratingTask(TextTask):
    """It learns from windows on the first `trained` ids of a stream, and the rest are held out."""

    def __init__(self, owner: Generator, ids: np.ndarray, trained: int, size: int) -> None:
        self.ids, self.trained = ids, trained
        self.windows = [*(own := windows(0, trained, size)), *windows(trained, len(ids), size)]
        views = [ids[window] for window in self.windows]
        super().__init__(owner, views[: len(own)], views[len(own) :])

    @property
    def fingerprint(self) -> str:
        shape = fingerprint_of([self.model.config, *self.windows])
        return fingerprint_of([shape, zlib.crc32(self.ids.tobytes())])

    def loss(self, examples: Sequence[int]) -> tuple[Tensor, int]:
        shares = torch.rand(len(examples)).tolist()
        return self.owner.loss(list(map(self._shifted, examples, shares)))

    def _shifted(self, example: int, share: float) -> np.ndarray:
        """So that no two epochs cut the text in the same places."""
        start, stop = self.windows[example].start, self.windows[example].stop
        shift = max(-start, min(int((share - 0.5) * (stop - start)), self.trained - stop))
        return self.ids[start + shift : stop + shift]


class ClassifyingTask(TextTask):
    owner: Classifier
    word_dropout = 0.0

    def loss(self, examples: Sequence[int]) -> tuple[Tensor, int]:
        chosen = (self.training[index] for index in examples)
        return self.owner.loss([(self._thinned(ids), label) for ids, label in chosen])

    def validate(self) -> dict[str, float]:
        """Accuracy decides, since the loss rises with overconfidence, which calibrating undoes."""
        texts, truth = zip(*self.held_out, strict=True)
        logits, labels = self.owner.logits(texts), torch.tensor(truth)
        loss = float(functional.cross_entropy(logits, labels))
        accuracy = float((logits.argmax(-1) == labels).float().mean())
        return {"validation_loss": loss, "accuracy": accuracy, "score": accuracy - loss / 1000}

    def _thinned(self, ids: list[int]) -> list[int]:
        if not self.word_dropout:
            return ids
        draws = torch.rand(len(ids) - 2).tolist()
        words = (one for one, draw in zip(ids[1:], draws, strict=False) if draw > self.word_dropout)
        return [ids[0], *words, ids[-1]]
