"""Batched greedy and beam search, over any model that can score the next token.

The model may work on tensors or on NumPy arrays. This imports no torch, so that one search serves
both runtimes.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

import numpy as np

if TYPE_CHECKING:
    from torch import Tensor

__all__ = ["Hypothesis", "Stepper", "beam_search", "greedy_search"]

Array = TypeVar("Array", "Tensor", np.ndarray)


class Stepper(Protocol[Array]):
    """A model in the middle of decoding a batch."""

    def next_log_probs(self, tokens: Array) -> Array:
        """From the tokens so far, [batch, beams, steps], to [batch, beams, vocabulary]."""

    def select(self, rows: Array, examples: Array | None) -> None:
        """Go on with these rows of `batch * beams`, and of the batch only `examples`, if given."""


class Hypothesis(NamedTuple):
    tokens: list[int]  # without the start and the end
    log_prob: float
    score: float  # log_prob / length ** length_penalty


def greedy_search(
    stepper: Stepper[Array], start: Array, *, end: int, max_steps: int
) -> list[Hypothesis]:
    """Take the likeliest token at each step. `start` is [batch, steps]."""
    return [best for (best,) in beam_search(stepper, start, end=end, max_steps=max_steps, beams=1)]


def beam_search(
    stepper: Stepper[Array],
    start: Array,  # [batch, steps]
    *,
    end: int | Sequence[int],
    max_steps: int,
    beams: int,
    length_penalty: float = 0.0,
) -> list[list[Hypothesis]]:
    """Up to `beams` sequences for each example, best first. At `max_steps` they are cut short.

    An example leaves the batch once no open beam can enter its results.
    """
    if not len(start):
        return []
    model: Stepper[np.ndarray]
    if isinstance(start, np.ndarray):
        model, tokens = stepper, start[:, None]  # [batch, beams, steps]; one beam at first
    else:
        model, tokens = _OnTensors(stepper, start), start.cpu().numpy()[:, None]
    ends = [end] if isinstance(end, int) else end
    results: list[list[Hypothesis]] = [[] for _ in tokens]
    open_examples = list(range(len(tokens)))
    totals = np.zeros((len(tokens), 1), np.float32)  # [batch, beams]

    for step in range(1, max_steps + 1):
        log_probs = model.next_log_probs(tokens)
        batch, width, vocabulary = log_probs.shape
        # Twice the beams, so that enough remain open if every beam chooses to end.
        totals, choices = top_k((totals[..., None] + log_probs).reshape(batch, -1), 2 * beams)
        parents, newest = np.divmod(choices, vocabulary)
        examples = np.arange(batch)[:, None]
        tokens = np.concatenate([tokens[examples, parents], newest[..., None]], -1)

        ended = np.isin(newest, ends) | (step == max_steps)
        done = (ended & np.isfinite(totals))[:, :beams].nonzero()
        said = tokens[done][:, start.shape[1] :].tolist()
        for row, sequence, total in zip(done[0].tolist(), said, totals[done].tolist(), strict=True):
            sequence = sequence[:-1] if sequence[-1] in ends else sequence
            hypothesis = Hypothesis(sequence, total, total / step**length_penalty)
            results[open_examples[row]].append(hypothesis)

        totals, kept = top_k(np.where(ended, -math.inf, totals), beams)
        # A total only falls, so no beam can end with a better score than this.
        hopes = (totals[:, 0] / max(step**length_penalty, max_steps**length_penalty)).tolist()
        alive = [
            row
            for row, (example, hope) in enumerate(zip(open_examples, hopes, strict=True))
            if hope > _score_to_beat(results[example], beams)
        ]
        if not alive:
            break
        going_on = examples[alive], kept[alive]
        totals, tokens = totals[alive], tokens[going_on]
        rows = (parents + width * examples)[going_on].ravel()
        model.select(rows, np.array(alive) if len(alive) < batch else None)
        open_examples = [open_examples[row] for row in alive]

    return [sorted(found, key=lambda found: -found.score)[:beams] for found in results]


def top_k(values: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's `k` largest values, largest first, and their columns.

    Of equal values the first wins. With `argpartition` alone, the processor would decide.
    """
    k = min(k, length := values.shape[1])
    # The k-th largest of some columns' maxima is a close bound, and far quicker to find.
    lanes = min(length, 32 * k)
    maxima = values[:, : length - length % lanes].reshape(len(values), -1, lanes).max(1)
    bounds = np.partition(maxima, -k)[:, -k, None]
    rows, columns = np.divmod(np.flatnonzero(~(values < bounds)), length)  # NaN stays in
    columns = columns[np.lexsort((-values[rows, columns], rows))]
    columns = columns[rows.searchsorted(np.arange(len(values)))[:, None] + np.arange(k)]
    return np.take_along_axis(values, columns, 1), columns


def _score_to_beat(found: list[Hypothesis], beams: int) -> float:
    scores = sorted((hypothesis.score for hypothesis in found), reverse=True)
    return scores[beams - 1] if len(scores) >= beams else -math.inf


class _OnTensors:
    def __init__(self, stepper: Stepper[Tensor], start: Tensor) -> None:
        self.stepper, self.tensor = stepper, start.long().new_tensor

    def next_log_probs(self, tokens: np.ndarray) -> np.ndarray:
        return self.stepper.next_log_probs(self.tensor(tokens)).float().numpy(force=True)

    def select(self, rows: np.ndarray, examples: np.ndarray | None) -> None:
        self.stepper.select(self.tensor(rows), None if examples is None else self.tensor(examples))
