"""A trained namer: its network, vocabulary and calibration, and the folder that holds them."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from heedful.naming import confidence
from heedful.naming.batch import MAX_NAME_WORDS, make_batch, make_targets, words_of
from heedful.naming.clues import Clues, Example
from heedful.naming.confidence import Calibration, Candidate, describe, misfit
from heedful.naming.metrics import Outcome
from heedful.naming.network import Encoded, NamerNetwork, NameStepper
from heedful.naming.vocabulary import END, PAD, START, Vocabulary
from heedful.naming.words import Words, distinct
from heedful.nn.attention import recorded_attention
from heedful.nn.cache import Cache
from heedful.nn.config import TransformerConfig
from heedful.nn.search import beam_search
from heedful.training import folder
from heedful.training.batching import sorted_batches
from heedful.training.devices import infer
from heedful.training.folder import VOCABULARY

# Up to this many suggestions, asking for more does not change the first.
BEAMS = 4
# On held-out code. It leaves room for projects that are less like the training ones.
_CONFIDENT_PRECISION = 0.88
_BATCH_TOKENS = 3072


class Prediction(NamedTuple):
    ranked: list[tuple[Candidate, float]]  # best first, each with its expected precision
    attention: list[float]  # on each word of the clues, while the best name was said
    misfit: float  # of the existing name, if one was given

    def outcome(self, name: Words) -> Outcome:
        best, precision = self.ranked[0]
        return Outcome(best.words, name, precision)


class Namer:
    """Names functions from their clues. `from_pretrained` and `save_pretrained` are public."""

    model_type = "namer"

    def __init__(
        self,
        network: NamerNetwork,
        vocabulary: Vocabulary,
        calibration: Calibration | None = None,
        card: str = "",
    ) -> None:
        self.network, self.vocabulary, self.card = network, vocabulary, card
        self.calibration = calibration or Calibration()

    @property
    def threshold(self) -> float | None:
        return self.calibration.confident_from

    @classmethod
    def from_pretrained(cls, path: str | os.PathLike[str]) -> Namer:
        with folder.loading(Path(path)) as stored:
            return cls.restore(stored)

    def save_pretrained(self, path: str | os.PathLike[str], *, half: bool = False) -> None:
        """Write a model folder. `half` rounds the stored weights to 16 bits."""
        folder.save(Path(path), self.stored(half))

    @classmethod
    def restore(cls, stored: folder.Stored) -> Namer:
        config, weights, texts = stored
        vocabulary = Vocabulary(json.loads(texts[VOCABULARY]), config["sayable"])
        shape = TransformerConfig(**config["transformer"])
        network = NamerNetwork(shape, len(vocabulary), vocabulary.sayable)
        network.load_state_dict(weights)
        calibration = Calibration.restore(config["calibration"])
        return cls(network.eval(), vocabulary, calibration, texts.get(folder.CARD, ""))

    def stored(self, half: bool) -> folder.Stored:
        config = {
            "model_type": self.model_type,
            "transformer": asdict(self.network.config),
            "sayable": self.vocabulary.sayable,
            "calibration": asdict(self.calibration),
        }
        weights = {k: v.half() if half else v for k, v in self.network.state_dict().items()}
        texts = {VOCABULARY: json.dumps(self.vocabulary.words) + "\n", folder.CARD: self.card}
        return folder.Stored(config, weights, texts)

    def predict(
        self,
        clues: Sequence[Clues],
        names: Sequence[Words] | None = None,
        *,
        top: int = 1,
        attention: bool = False,
    ) -> list[Prediction]:
        """At least one suggestion for each function. `names` only serve to score their misfit."""
        self.network.eval()

        def run(batch: list[int]) -> list[Prediction]:
            given = None if names is None else [names[index] for index in batch]
            return self._predict([clues[index] for index in batch], given, top, attention)

        return infer(run, sorted_batches([len(one.words) + 8 for one in clues], _BATCH_TOKENS))

    def calibrate(self, held_out: Sequence[Example]) -> None:
        """Fit the confidence and choose the thresholds, if there are enough functions to."""
        if len(held_out) < confidence.MIN_FUNCTIONS:
            return
        clues, names = zip(*held_out, strict=True)
        beams = [[candidate for candidate, _ in one.ranked] for one in self.predict(clues)]
        self.calibration = self.calibration.refit(beams, names)
        predictions = self.predict(clues, names)
        outcomes = [one.outcome(name) for one, name in zip(predictions, names, strict=True)]
        self.calibration = replace(
            self.calibration,
            confident_from=confidence.confident_from(outcomes, _CONFIDENT_PRECISION),
            misleading_from=confidence.misleading_from([one.misfit for one in predictions]),
        )

    def _predict(
        self, clues: list[Clues], names: list[Words] | None, top: int, attention: bool
    ) -> list[Prediction]:
        device = self.network.prior.device
        encoded = self.network.encode(make_batch(clues, self.vocabulary, device))
        memory = self.network.decoder.read(encoded.memory)
        beams = beam_search(
            NameStepper(self.network, encoded, Cache(memory=dict(memory))),
            torch.full((len(clues), 1), START, device=device),
            end=END,
            max_steps=MAX_NAME_WORDS,
            beams=max(BEAMS, top),
        )
        ranked = []
        for beam, one in zip(beams, clues, strict=True):
            found = [(words_of(h.tokens, one, self.vocabulary), h.log_prob) for h in beam]
            ranked.append(self.calibration.rank(describe(found, one.taken, one.words)))

        weights: list[list[float]] = [[] for _ in clues]
        if attention:
            said = make_targets([r[0][0].words for r in ranked], clues, self.vocabulary, device)
            weights = self._attention(encoded, said, Cache(memory=dict(memory))).tolist()
        misfits = [0.0] * len(clues)
        if names is not None:
            said = make_targets(names, clues, self.vocabulary, device)
            log_probs = self._log_probs(encoded, said, Cache(memory=dict(memory))).tolist()
            misfits = [
                misfit(distinct(name), log_prob, *best[0])
                for name, log_prob, best in zip(names, log_probs, ranked, strict=True)
            ]
        return [
            Prediction(ranked[row], weights[row][1 : 1 + len(one.words)], misfits[row])
            for row, one in enumerate(clues)
        ]

    def _log_probs(self, encoded: Encoded, said: Tensor, cache: Cache) -> Tensor:  # [batch]
        logits = self.network.decode(encoded, said[:, None, :-1], cache)[:, 0]
        log_probs = logits.log_softmax(-1).gather(-1, said[:, 1:, None])[..., 0]
        return log_probs.masked_fill(said[:, 1:] == PAD, 0).sum(-1)

    def _attention(self, encoded: Encoded, said: Tensor, cache: Cache) -> Tensor:  # [batch, length]
        """A copied word counts for its position; any word, for what cross-attention read."""
        with recorded_attention() as record:
            self.network.decode(encoded, said[:, None, :-2], cache)
        crossing = [record[attention] for attention in self.network.decoder.cross_attentions]
        read = torch.stack(crossing).mean((0, 2))  # [batch, steps, length]
        words = said[:, 1:-1, None]
        read = read.scatter_add(
            -1, (words - self.vocabulary.sayable).clamp(min=0), read.new_ones(words.shape) / 2
        )
        total = (read * ((words != PAD) & (words != END))).sum(1)
        total[:, 0] = 0  # the traits are on no line
        return total / total.sum(-1, keepdim=True).clamp(min=1e-9)
