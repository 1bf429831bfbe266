"""What the namers share: batching, ranking, scoring given names, and calibration."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from heedful.naming import confidence
from heedful.naming.confidence import Calibration, NameCandidate, describe
from heedful.naming.metrics import Outcome, Tally
from heedful.naming.words import Words
from heedful.runtime.batching import pack, sorted_batches
from heedful.runtime.model import StoredModel

Input = TypeVar("Input")

# Up to this many suggestions, asking for more does not change the first.
BEAMS = 4
# On held-out code. It leaves room for projects that are less like the training ones.
_CONFIDENT_PRECISION = 0.88
_BATCH_TOKENS = 2048


class NamePrediction(NamedTuple):
    ranked: list[tuple[NameCandidate, float]]  # best first, each with its expected precision
    attention: list[float]  # on each part of the input, while the best name was said

    def outcome(self, name: Words) -> Outcome:
        best, precision = self.ranked[0]
        return Outcome(best.words, name, precision)


class NameDecoder(Protocol):
    """A network that has read a batch of functions. It answers in arrays or in tensors."""

    def search(self, beams: int) -> list[list[tuple[Words, float]]]:
        """Each function's likeliest names, with their log-probabilities."""

    def log_probs(self, names: Sequence[Words]) -> Any: ...  # [batch]

    def attention(self, names: Sequence[Words]) -> Any: ...  # [batch, length]


class NamingModel(StoredModel, Generic[Input]):
    calibration: Calibration

    @property
    def threshold(self) -> float | None:
        return self.calibration.confident_from

    def threshold_for(self, kind: str) -> float | None:
        return self.calibration.of(kind).confident_from

    @abstractmethod
    def read(self, functions: Sequence[Input]) -> NameDecoder: ...

    @abstractmethod
    def length(self, function: Input) -> int:
        """How many parts it has to attend to."""

    def cost(self, function: Input) -> int:
        """In encoder tokens. The decoder costs about eight."""
        return self.length(function) + 8

    def candidates(self, found: list[tuple[Words, float]], function: Input) -> list[NameCandidate]:
        return describe(found)

    def predict(
        self,
        functions: Sequence[Input],
        *,
        top: int = 1,
        attention: bool = False,
        kind: str = "",
    ) -> list[NamePrediction]:
        """At least one suggestion for each function."""

        def run(batch: list[int]) -> list[NamePrediction]:
            return self._predict([functions[index] for index in batch], top, attention, kind)

        return self.infer(run, sorted_batches(list(map(self.cost, functions)), _BATCH_TOKENS))

    def log_probs(self, asked: Sequence[tuple[Input, Sequence[Words]]]) -> list[list[float]]:
        """Of each function's names, of which it has at least one."""

        def run(batch: list[int]) -> list[list[float]]:
            functions, names = zip(*map(asked.__getitem__, batch), strict=True)
            decoder, turns = self.read(functions), zip_longest(*names, fillvalue=names[0][0])
            rows = zip(*(decoder.log_probs(turn).tolist() for turn in turns), strict=True)
            return [list(row[: len(own)]) for row, own in zip(rows, names, strict=True)]

        costs = [self.cost(function) for function, _ in asked]
        order = sorted(
            range(len(asked)), key=lambda index: (len(asked[index][1]) // 3, costs[index])
        )
        return self.infer(run, pack(order, costs, _BATCH_TOKENS))

    def validation_figures(self, held_out: Sequence[tuple[Input, Words]]) -> dict[str, float]:
        """By F1, since the loss on new functions rises long before the names stop improving."""
        tally, (functions, names) = Tally(), zip(*held_out, strict=True)
        for prediction, name in zip(self.predict(functions), names, strict=True):
            tally.add(prediction.outcome(name).suggested, name)
        return {"validation_f1": tally.f1, "score": tally.f1}

    def calibrate(self, held_out: Sequence[tuple[Input, Words]], kind: str = "") -> None:
        """Fit the confidence and choose the thresholds, if there are enough functions to."""
        if len(held_out) < confidence.MIN_FUNCTIONS:
            return
        functions, names = zip(*held_out, strict=True)
        beams = [[candidate for candidate, _ in one.ranked] for one in self.predict(functions)]
        fitted = self.calibration.of(kind).refit(beams, names)
        outcomes = [
            NamePrediction(fitted.rank(beam), []).outcome(name)
            for beam, name in zip(beams, names, strict=True)
        ]
        threshold = confidence.confident_from(outcomes, _CONFIDENT_PRECISION)
        if kind and threshold:
            # Names that a bundle exports are all but given, and would make up for poor guesses.
            threshold = max(threshold, self.threshold or 0)
        self.calibration = self.calibration.including(
            kind, replace(fitted, confident_from=threshold)
        )

    def _predict(
        self, functions: list[Input], top: int, attention: bool, kind: str
    ) -> list[NamePrediction]:
        decoder, calibration = self.read(functions), self.calibration.of(kind)
        ranked = [
            calibration.rank(self.candidates(found, function))
            for found, function in zip(decoder.search(max(BEAMS, top)), functions, strict=True)
        ]
        weights: list[list[float]] = [[] for _ in functions]
        if attention:
            weights = decoder.attention([best[0][0].words for best in ranked]).tolist()
        return [
            NamePrediction(ranked[row], weights[row][: self.length(function)])
            for row, function in enumerate(functions)
        ]
