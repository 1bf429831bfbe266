"""Batched greedy and beam search, over any model that can score the next token."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

__all__ = ["Hypothesis", "Stepper", "beam_search", "greedy_search"]


class Stepper(Protocol):
    """A model in the middle of decoding a batch."""

    def next_log_probs(self, tokens: Tensor) -> Tensor:
        """From the tokens so far, [batch, beams, steps], to [batch, beams, vocabulary]."""

    def select(self, rows: Tensor, examples: Tensor | None) -> None:
        """Go on with these rows of `batch * beams`, and of the batch only `examples`, if given."""


class Hypothesis(NamedTuple):
    tokens: list[int]  # without the start and the end
    log_prob: float
    score: float  # log_prob / length ** length_penalty


def greedy_search(stepper: Stepper, start: Tensor, *, end: int, max_steps: int) -> list[Hypothesis]:
    """Take the likeliest token at each step. `start` is [batch, steps]."""
    return [best for (best,) in beam_search(stepper, start, end=end, max_steps=max_steps, beams=1)]


def beam_search(
    stepper: Stepper,
    start: Tensor,  # [batch, steps]
    *,
    end: int | Sequence[int],
    max_steps: int,
    beams: int,
    length_penalty: float = 0.0,
) -> list[list[Hypothesis]]:
    """Up to `beams` sequences for each example, best first. At `max_steps` they are cut short.

    An example leaves the batch once no open beam can enter its results.
    """
    device, ends = start.device, [end] if isinstance(end, int) else end
    results: list[list[Hypothesis]] = [[] for _ in start]
    open_examples = list(range(len(start)))
    tokens = start[:, None]  # [batch, beams, steps]; there is one beam at first
    totals = torch.zeros(len(start), 1, device=device)  # [batch, beams]

    for step in range(1, max_steps + 1):
        log_probs = stepper.next_log_probs(tokens)
        batch, width, vocabulary = log_probs.shape
        # Twice the beams, so that enough remain open if every beam chooses to end.
        extended = (totals[..., None] + log_probs).flatten(1)
        totals, choices = extended.topk(min(2 * beams, width * vocabulary))
        rows = choices // vocabulary + width * torch.arange(batch, device=device)[:, None]
        newest = choices % vocabulary
        tokens = torch.cat([tokens.flatten(0, 1)[rows], newest[..., None]], -1)

        ended = torch.isin(newest, torch.tensor(ends, dtype=torch.long, device=device)) | (
            step == max_steps
        )
        done = (ended & totals.isfinite())[:, :beams].nonzero(as_tuple=True)
        said = tokens[done][:, start.size(1) :].tolist()
        for row, sequence, total in zip(done[0].tolist(), said, totals[done].tolist(), strict=True):
            sequence = sequence[:-1] if sequence[-1] in ends else sequence
            hypothesis = Hypothesis(sequence, total, total / step**length_penalty)
            results[open_examples[row]].append(hypothesis)

        totals, kept = totals.masked_fill(ended, -math.inf).topk(min(beams, totals.size(1)))
        # A total only falls, so no beam can end with a better score than this.
        hopes = (totals[:, 0] / max(step**length_penalty, max_steps**length_penalty)).tolist()
        alive = [
            row
            for row, (example, hope) in enumerate(zip(open_examples, hopes, strict=True))
            if hope > _score_to_beat(results[example], beams)
        ]
        if not alive:
            break
        examples = torch.tensor(alive, device=device)
        going_on = examples[:, None], kept[examples]
        totals, tokens = totals[examples], tokens[going_on]
        stepper.select(rows[going_on].flatten(), examples if len(alive) < batch else None)
        open_examples = [open_examples[row] for row in alive]

    return [sorted(found, key=lambda found: -found.score)[:beams] for found in results]


def _score_to_beat(found: list[Hypothesis], beams: int) -> float:
    scores = sorted((hypothesis.score for hypothesis in found), reverse=True)
    return scores[beams - 1] if len(scores) >= beams else -math.inf
