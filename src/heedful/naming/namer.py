"""The pointer namer: its network, vocabulary and calibration."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from heedful.naming.batch import sayable_name
from heedful.naming.confidence import Calibration, NameCandidate, describe
from heedful.naming.decoding import Encoded, WordStepper
from heedful.naming.features import Features
from heedful.naming.model import NamingModel
from heedful.naming.vocabulary import Vocabulary
from heedful.naming.words import Words
from heedful.nn.config import TransformerConfig
from heedful.nn.inputs import MAX_NAME_WORDS
from heedful.runtime.exported import ExportedModel

if TYPE_CHECKING:
    from heedful.nn.pointer_network import NamerNetwork


class Namer(NamingModel[Features], ExportedModel):
    """Names functions from their features. `from_pretrained` and `save_pretrained` are public."""

    model_type = architecture = "namer"

    def __init__(
        self,
        config: TransformerConfig,
        vocabulary: Vocabulary,
        calibration: Calibration | None = None,
        groups: Sequence[str] = (),
    ) -> None:
        """`groups` are the optional features that it has learned. To it, any other is noise."""
        self.groups = tuple(groups)
        self.config, self.vocabulary = config, vocabulary
        self.calibration = calibration or Calibration()

    @classmethod
    def from_settings(cls, config: dict[str, Any], vocabulary: Any) -> Self:
        return cls(
            TransformerConfig(**config["transformer"]),
            Vocabulary(vocabulary, config["sayable"]),
            Calibration.restore(config["calibration"]),
            config.get("groups", ()),
        )

    def settings(self) -> tuple[dict[str, Any], Any]:
        config = {
            "transformer": asdict(self.config),
            "sayable": self.vocabulary.sayable,
            "calibration": asdict(self.calibration),
        }
        return config | (
            {"groups": list(self.groups)} if self.groups else {}
        ), self.vocabulary.words

    def sizes(self) -> dict[str, int]:
        return {"words": len(self.vocabulary), "sayable": self.vocabulary.sayable}

    def build(self) -> NamerNetwork:
        from heedful.nn.pointer_network import NamerNetwork

        return NamerNetwork(self.config, **self.sizes())

    def read(self, functions: Sequence[Features]) -> _PointerDecoder:
        return _PointerDecoder(Encoded(self, self.vocabulary, functions))

    def length(self, function: Features) -> int:
        return len(function.words)

    def candidates(
        self, found: list[tuple[Words, float]], function: Features
    ) -> list[NameCandidate]:
        return describe(found, function.taken, function.words)


class _PointerDecoder:
    def __init__(self, encoded: Encoded) -> None:
        self.encoded = encoded

    def search(self, beams: int) -> list[list[tuple[Words, float]]]:
        return self.encoded.search(WordStepper(self.encoded), beams, MAX_NAME_WORDS)

    def log_probs(self, names: Sequence[Words]) -> np.ndarray:
        return self.encoded.log_probs(list(map(sayable_name, names)))

    def attention(self, names: Sequence[Words]) -> np.ndarray:
        return self.encoded.attention(names)
