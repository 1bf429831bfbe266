"""Add & Norm, ablated: encoders of 2 to 48 layers learn to reverse a sequence."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from heedful.files.errors import HeedfulError
from heedful.nn.config import TransformerConfig
from heedful.nn.positions import SinusoidalPositions
from heedful.nn.stacks import Encoder
from heedful.probe.lab.practice import History, curve_of, practise
from heedful.records import Curve, Metrics

_LENGTH, _SYMBOLS, _BATCH, _STEPS = 8, 16, 32, 250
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


class _Trial(NamedTuple):
    gradients: list[float]  # by layer, before training
    sizes: list[float]  # of the activations, likewise
    history: History  # empty if the loss overflowed
    drift: float  # how far training moved the last layer's mean, for its size


def _trial(arm: str, layers: int, seed: int) -> _Trial:
    torch.manual_seed(seed)
    model, test = _Reverser(arm, layers), torch.randint(_SYMBOLS, (128, _LENGTH))
    model.loss(test).backward()
    by_layer = (
        [w.grad for w in one.parameters() if w.grad is not None] for one in model.encoder.layers
    )
    gradients = [float(torch.cat([g.flatten() for g in one]).double().norm()) for one in by_layer]
    before, history = model.states(test), []
    with suppress(HeedfulError):
        history = practise(
            model,
            lambda: model.loss(torch.randint(_SYMBOLS, (_BATCH, _LENGTH))),
            lambda: {"accuracy": float((model(test).argmax(-1) == test.flip(1)).float().mean())},
            steps=_STEPS,
            learning_rate=5e-3,
            # Warm-up and clipping are the usual cures for what is being taken away.
            warm_up=0.0,
            clip=math.inf,
            validations=10,
            seed=seed,
        )
    after = model.train().states(test)[-1]
    drift = _size((after - before[-1]).mean(0)) / max(_size(before[-1]), _size(after))
    return _Trial(gradients, list(map(_size, before)), history, drift)


def _size(x: Tensor) -> float:
    return float(x.square().mean().sqrt())


def run(full: bool, seeds: Sequence[int]) -> Iterator[Metrics | Curve]:
    depths = (2, 6, 24, 48) if full else (2, 10)
    for layers in depths:
        for arm in ARMS | (_SHALLOW_ARMS if layers == 2 else {}):
            trials = [_trial(arm, layers, seed) for seed in seeds]
            gradients = np.mean([one.gradients for one in trials], 0)
            sizes = np.mean([one.sizes for one in trials], 0)
            runs = [one.history for one in trials if one.history]
            accuracies = [history[-1]["accuracy"] for history in runs]
            figures = {
                "accuracy": float(np.mean(accuracies)) if runs else None,
                "worst_accuracy": min(accuracies, default=None),
                "overflowed": len(trials) - len(runs),
                "first_gradient": float(gradients[0]) if np.isfinite(gradients[0]) else None,
                "last_gradient": float(gradients[-1]),
                "last_size": float(sizes[-1]),
                "drift": float(np.mean([one.drift for one in trials if one.history]))
                if runs
                else None,
            }
            yield Metrics(setting={"model": arm, "layers": layers}, figures=figures)
            if runs and layers in (2, depths[-1]):
                yield curve_of(runs, "accuracy", plot=f"{layers} layers", series=arm)
            if layers == depths[-1]:
                yield _by_layer("gradient", arm, gradients)
                yield _by_layer("activation", arm, sizes)


def _by_layer(name: str, arm: str, values: np.ndarray) -> Curve:
    return Curve(
        plot=f"{name} size before training",
        series=arm,
        x=tuple(range(1, len(values) + 1)),
        y=tuple(values.tolist()),
        x_label="layer",
        y_label=name,
        is_log=True,
    )
