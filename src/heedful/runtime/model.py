"""What every kind of model shares: a network, a card, and a folder to hold them."""

from __future__ import annotations

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from heedful.runtime import folder
from heedful.runtime.batching import Result
from heedful.runtime.declared import check_declared

if TYPE_CHECKING:
    import torch


class StoredModel(ABC):
    """Its network runs in torch. `from_pretrained` and `save_pretrained` are public."""

    model_type: str
    framework = "torch"  # of the weights that `load` is given
    card: str = ""
    network: torch.nn.Module

    @classmethod
    def from_pretrained(cls, path: str | os.PathLike[str]) -> Self:
        with folder.loading(Path(path), cls.framework) as stored:
            return cls.restore(stored)

    def save_pretrained(self, path: str | os.PathLike[str], *, half: bool = False) -> None:
        """Write a model folder. `half` rounds the stored weights to 16 bits."""
        folder.save(Path(path), self.stored(half))

    @classmethod
    def restore(cls, stored: folder.Stored) -> Self:
        model = cls.from_settings(stored.config, json.loads(stored.texts[folder.VOCABULARY]))
        for part in (*vars(model).values(), getattr(vars(model).get("network"), "config", None)):
            check_declared(part)
        model.load(stored.weights)
        model.card = stored.texts.get(folder.CARD, "")
        return model

    def stored(self, half: bool) -> folder.Stored:
        config, vocabulary = self.settings()
        weights = {
            name: value.astype(np.float16) if half and value.dtype.kind == "f" else value
            for name, value in self.weights().items()
        }
        texts = {folder.VOCABULARY: json.dumps(vocabulary) + "\n", folder.CARD: self.card}
        return folder.Stored({"model_type": self.model_type, **config}, weights, texts)

    @classmethod
    @abstractmethod
    def from_settings(cls, config: dict[str, Any], vocabulary: Any) -> Self:
        """A model of the stored shape, without its weights."""

    @abstractmethod
    def settings(self) -> tuple[dict[str, Any], Any]:
        """The content of config.json and of vocabulary.json."""

    def load(self, weights: Mapping[str, Any]) -> None:
        self.network.load_state_dict(weights)
        self.network.eval()

    def weights(self) -> dict[str, np.ndarray]:
        return {name: one.numpy(force=True) for name, one in self.network.state_dict().items()}

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    def move_to(self, device: str) -> None:
        from heedful.runtime.devices import choose_device

        self.network.to(choose_device(device))

    def infer(
        self, run: Callable[[list[int]], list[Result]], batches: Sequence[list[int]]
    ) -> list[Result]:
        """The result for each index of the batches, in order."""
        from heedful.runtime.devices import infer

        self.network.eval()
        return infer(run, batches)
