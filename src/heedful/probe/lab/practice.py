"""What the experiments share: short runs of the training loop, and results over seeds."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor, nn

from heedful.records import Curve
from heedful.training.loop import Run, Schedule

History = list[dict[str, float]]  # the figures at each validation, with its step


@dataclass
class _Exercise:
    """A task that draws its own batches. Its latest weights are always the ones to keep."""

    model: nn.Module
    draw_loss: Callable[[], Tensor]
    measure: Callable[[], Mapping[str, float]]
    lengths: Sequence[float] = (1,) * 1000
    fingerprint: str = ""

    def loss(self, examples: Sequence[int]) -> tuple[Tensor, int]:
        return self.draw_loss(), 1

    def validate(self) -> dict[str, float]:
        return {**self.measure(), "score": 0.0}


def practise(
    model: nn.Module,
    draw_loss: Callable[[], Tensor],
    measure: Callable[[], Mapping[str, float]],
    **schedule: Any,
) -> History:
    """Train with Adam, clipping, a short warm-up and a linear decay, unless told otherwise."""
    plain: dict[str, Any] = {
        "batch_tokens": 1,
        "muon": False,
        "weight_decay": 0.0,
        "validations": 20,
    }
    run = Run(_Exercise(model, draw_loss, measure), Schedule(**plain | schedule), None)
    return [line for line in run.train().log if "score" in line]


def curve_of(histories: Sequence[History], figure: str, **labels: Any) -> Curve:
    """The mean over seeds."""
    means = np.mean([[line[figure] for line in history] for history in histories], 0)
    steps = tuple(line["step"] for line in histories[0])
    return Curve(
        x=steps, y=tuple(means.tolist()), x_label="step", y_label=figure.replace("_", " "), **labels
    )


def summary(name: str, values: Sequence[float]) -> dict[str, float]:
    """The mean over seeds and, if there are several, the standard deviation."""
    spread = {f"{name}_sd": float(np.std(values, ddof=1))} if len(values) > 1 else {}
    return {name: float(np.mean(values)), **spread}
