"""Add & Norm, ablated: encoders of 2 to 48 layers learn to reverse a sequence."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from heedful.files.errors import HeedfulError
from heedful.nn.config import TransformerConfig
from heedful.nn.positions import SinusoidalPositions
from heedful.nn.stacks import Encoder
from heedful.probe.lab.practice import History, curve_of, practise, summary
from heedful.report.records import Curve, Metrics

_LENGTH, _SYMBOLS, _BATCH = 8, 16, 32
_SHAPE = TransformerConfig(width=32, heads=2, hidden=64, dropout=0.0)
ARMS: dict[str, dict[str, Any]] = {
    "pre-norm": {"placement": "pre"},
    "post-norm": {},
    "BatchNorm": {"norm": "batch"},
    "no norm": {"norm": "none"},
    "no residual": {"residual": False},
}
_SHALLOW_ARMS: dict[str, dict[str, Any]] = {
    "no positions": {},
    "no √d scale": {"scaled_scores": False},
}


class _Reverser(nn.Module):
    def __init__(self, arm: str, layers: int) -> None:
        super().__init__()
        config = replace(_SHAPE, encoder_layers=layers, **(ARMS | _SHALLOW_ARMS)[arm])
        self.tokens, self.encoder = nn.Embedding(_SYMBOLS, config.width), Encoder(config)
        self.positions = nn.Identity() if arm == "no positions" else SinusoidalPositions()
        self.output = nn.Linear(config.width, _SYMBOLS)
        for weight in self.encoder.parameters():
            if weight.dim() == 2:
                nn.init.xavier_uniform_(weight)

    def forward(self, ids: Tensor) -> Tensor:
        return self.output(self.encoder(self.positions(self.tokens(ids))))

    def loss(self, ids: Tensor) -> Tensor:
        return functional.cross_entropy(self(ids).flatten(0, 1), ids.flip(1).flatten())

    @torch.no_grad()
    def states(self, ids: Tensor) -> Tensor:  # [layers, batch * length, width]
        states = [self.positions(self.tokens(ids))]
        for layer in self.encoder.layers:
            states.append(layer(states[-1], None, None))
        return torch.stack(states[1:]).flatten(1, 2).double()


def _trial(arm: str, layers: int, steps: int, seed: int) -> tuple[dict[str, Any], History]:
    torch.manual_seed(seed)
    model, test = _Reverser(arm, layers), torch.randint(_SYMBOLS, (128, _LENGTH))
    model.loss(test).backward()
    gradients = [
        float(
            torch.cat([w.grad.flatten() for w in layer.parameters() if w.grad is not None])
            .double()
            .norm()
        )
        for layer in model.encoder.layers
    ]
    before, history = model.states(test), []

    def measure() -> dict[str, float]:
        accuracy = (model(test).argmax(-1) == test.flip(1)).float().mean()
        return {"accuracy": float(accuracy)}

    try:
        history = practise(
            model,
            lambda: model.loss(torch.randint(_SYMBOLS, (_BATCH, _LENGTH))),
            measure,
            **{
                "steps": steps,
                "learning_rate": 5e-3,
                "warm_up": 0.1,
                "validations": 10,
                "seed": seed,
            },
        )
    except HeedfulError:  # the loss overflowed
        return {
            "gradients": gradients,
            "accuracy": 1 / _SYMBOLS,
            "drift": math.nan,
            "sizes": _sizes(before),
        }, history
    # How far training moved the last layer's mean activation.
    drift = (model.train().states(test) - before)[-1].mean(0).square().mean().sqrt()
    found = {"accuracy": history[-1]["accuracy"], "drift": float(drift)}
    return found | {"gradients": gradients, "sizes": _sizes(before)}, history


def _sizes(states: Tensor) -> list[float]:
    return states.square().mean((1, 2)).sqrt().tolist()


def run(full: bool, seeds: Sequence[int]) -> Iterator[Metrics | Curve]:
    steps = {2: 200, 6: 200, 24: 200, 48: 200} if full else {2: 200, 16: 120}
    for layers in steps:
        for arm in ARMS | (_SHALLOW_ARMS if layers == 2 else {}):
            trials, runs = zip(*(_trial(arm, layers, steps[layers], s) for s in seeds), strict=True)
            gradients, sizes = (
                np.mean([one[k] for one in trials], 0) for k in ("gradients", "sizes")
            )
            drift = float(np.mean([one["drift"] for one in trials]))
            figures = {
                **summary("accuracy", [one["accuracy"] for one in trials]),
                "first_gradient": float(gradients[0]),
                "last_gradient": float(gradients[-1]),
                "last_size": float(sizes[-1]),
                "drift": drift if math.isfinite(drift) else None,
            }
            yield Metrics(setting={"model": arm, "layers": layers}, figures=figures)
            if layers in (2, max(steps)) and all(runs):
                yield curve_of(runs, "accuracy", plot=f"{layers} layers", series=arm)
            if layers == max(steps):
                for name, values in (("gradient", gradients), ("activation", sizes)):
                    yield Curve(
                        plot=f"{name} size before training",
                        series=arm,
                        x=tuple(range(1, layers + 1)),
                        y=tuple(values.tolist()),
                        **{"x_label": "layer", "y_label": name},
                        is_log=True,
                    )
