"""What every kind of model shares: a network, a card, and a folder to hold them."""

from __future__ import annotations

import json
import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Self

import torch
from torch import nn

from heedful.training import folder
from heedful.training.declared import check_declared


class StoredModel(ABC):
    """`from_pretrained` and `save_pretrained` are public."""

    model_type: str
    network: nn.Module
    card: str = ""

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    @classmethod
    def from_pretrained(cls, path: str | os.PathLike[str]) -> Self:
        with folder.loading(Path(path)) as stored:
            return cls.restore(stored)

    def save_pretrained(self, path: str | os.PathLike[str], *, half: bool = False) -> None:
        """Write a model folder. `half` rounds the stored weights to 16 bits."""
        folder.save(Path(path), self.stored(half))

    @classmethod
    def restore(cls, stored: folder.Stored) -> Self:
        model = cls.from_settings(stored.config, json.loads(stored.texts[folder.VOCABULARY]))
        for part in (*vars(model).values(), getattr(model.network, "config", None)):
            check_declared(part)
        model.network.load_state_dict(stored.weights)
        model.network.eval()
        model.card = stored.texts.get(folder.CARD, "")
        return model

    def stored(self, half: bool) -> folder.Stored:
        config, vocabulary = self.settings()
        weights = {
            name: value.half() if half and value.is_floating_point() else value
            for name, value in self.network.state_dict().items()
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
