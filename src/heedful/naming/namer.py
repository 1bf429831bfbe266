"""The pointer namer: its network, vocabulary and calibration."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Self

import torch
from torch import Tensor

from heedful.naming.batch import MAX_NAME_WORDS, make_batch, make_targets, words_of
from heedful.naming.clues import Clues
from heedful.naming.confidence import Calibration, Candidate, describe
from heedful.naming.model import NamingModel
from heedful.naming.network import NamerNetwork, NameStepper
from heedful.naming.vocabulary import END, PAD, START, Vocabulary
from heedful.naming.words import Words
from heedful.nn.cache import Cache
from heedful.nn.config import TransformerConfig
from heedful.nn.search import beam_search


class Namer(NamingModel[Clues]):
    """Names functions from their clues. `from_pretrained` and `save_pretrained` are public."""

    model_type = "namer"
    network: NamerNetwork

    def __init__(
        self, network: NamerNetwork, vocabulary: Vocabulary, calibration: Calibration | None = None
    ) -> None:
        self.network, self.vocabulary = network, vocabulary
        self.calibration = calibration or Calibration()

    @classmethod
    def from_settings(cls, config: dict[str, Any], vocabulary: Any) -> Self:
        words = Vocabulary(vocabulary, config["sayable"])
        network = NamerNetwork(
            TransformerConfig(**config["transformer"]), len(words), words.sayable
        )
        return cls(network, words, Calibration.restore(config["calibration"]))

    def settings(self) -> tuple[dict[str, Any], Any]:
        config = {
            "transformer": asdict(self.network.config),
            "sayable": self.vocabulary.sayable,
            "calibration": asdict(self.calibration),
        }
        return config, self.vocabulary.words

    def read(self, functions: Sequence[Clues]) -> _Speaker:
        return _Speaker(self, functions)

    def length(self, function: Clues) -> int:
        return len(function.words)

    def candidates(self, found: list[tuple[Words, float]], function: Clues) -> list[Candidate]:
        return describe(found, function.taken, function.words)


class _Speaker:
    def __init__(self, namer: Namer, clues: Sequence[Clues]) -> None:
        self.network, self.vocabulary, self.device = namer.network, namer.vocabulary, namer.device
        self.clues = clues
        self.encoded = self.network.encode(make_batch(clues, self.vocabulary, self.device))
        self._memory = self.network.decoder.read(self.encoded.memory)

    def search(self, beams: int) -> list[list[tuple[Words, float]]]:
        found = beam_search(
            NameStepper(self.network, self.encoded, self._cache()),
            torch.full((len(self.clues), 1), START, device=self.device),
            end=END,
            max_steps=MAX_NAME_WORDS,
            beams=beams,
        )
        return [
            [(words_of(h.tokens, clues, self.vocabulary), h.log_prob) for h in beam]
            for beam, clues in zip(found, self.clues, strict=True)
        ]

    def log_probs(self, names: Sequence[Words]) -> Tensor:
        said = make_targets(names, self.clues, self.vocabulary, self.device)
        logits = self.network.decode(self.encoded, said[:, None, :-1], self._cache())[:, 0]
        log_probs = logits.log_softmax(-1).gather(-1, said[:, 1:, None])[..., 0]
        return log_probs.masked_fill(said[:, 1:] == PAD, 0).sum(-1)

    def attention(self, names: Sequence[Words]) -> Tensor:
        said = make_targets(names, self.clues, self.vocabulary, self.device)
        return self.network.attention(self.encoded, said, self._cache())

    def _cache(self) -> Cache:
        return Cache(memory=dict(self._memory))
