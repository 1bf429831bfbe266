"""Majority (Brody, Alon and Yahav, 2023): does LayerNorm's projection help to attend uniformly?

There are no positions, so the copies of a token all behave alike. Each class is therefore read
once, with the logarithm of its count as an attention bias, which gives the same result sooner.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from heedful.nn.config import TransformerConfig
from heedful.nn.norms import project, scale
from heedful.nn.stacks import EncoderLayer
from heedful.probe.ceilings import angles_to_ones
from heedful.probe.lab.practice import History, curve_of, practise, summary
from heedful.records import Curve, Metrics

LENGTH, CLASSES, LEAD = 50, 20, 6
_WIDTH, _BATCH, _PARTITIONS, _MEASURED = 8, 128, 10_000, 1000
ARMS: dict[str, Callable[[Tensor], Tensor]] = {
    "LayerNorm": lambda x: scale(project(x)),
    "no projection, short": lambda x: scale(x) / _WIDTH,  # the paper's: length 1 / √width
    "no projection": scale,
}


class _AblatedNorm(nn.Module):
    def __init__(self, arm: str) -> None:
        super().__init__()
        self.forward = ARMS[arm]


class Voter(nn.Module):
    def __init__(self, arm: str) -> None:
        super().__init__()
        config = TransformerConfig(
            width=_WIDTH, heads=1, hidden=_WIDTH, dropout=0.0, placement="pre", attention_bias=False
        )
        self.tokens, self.layer = nn.Embedding(CLASSES, _WIDTH), EncoderLayer(config)
        self.layer.around_attention.norm = _AblatedNorm(arm)

    def forward(self, counts: Tensor) -> Tensor:  # [batch, classes] to [batch, classes, classes]
        x = self.tokens.weight.expand(len(counts), -1, -1)
        return self.layer(x, None, counts.log()[:, None, None]) @ self.tokens.weight.T

    def angle(self) -> float:
        attention, normed = (
            self.layer.attention,
            self.layer.around_attention.norm(self.tokens.weight),
        )
        return float(angles_to_ones(attention.query(normed) @ attention.key.weight).mean())


@cache
def _partitions(total: int, parts: int, largest: int) -> list[tuple[int, ...]]:
    if not total or not parts:
        return [] if total else [(0,) * parts]
    firsts = range(1, min(total, largest) + 1)
    return [
        (n, *rest) for n in firsts for rest in _partitions(total - n, parts - 1, min(n, total - n))
    ]


def sequences() -> Tensor:  # [sequences, classes]: counts
    winners = range(LEAD, LENGTH + 1)
    shapes = [
        (n, *rest) for n in winners for rest in _partitions(LENGTH - n, CLASSES - 1, n - LEAD)
    ]
    chosen = torch.tensor([shapes[at] for at in torch.randperm(len(shapes))[:_PARTITIONS].tolist()])
    counts = chosen.repeat_interleave(10, 0)
    counts = counts.gather(1, torch.rand(counts.shape).argsort(1)).unique(dim=0)
    return counts[torch.randperm(len(counts))].float()


def learn(arm: str, data: Tensor, steps: int, seed: int) -> History:
    torch.manual_seed(seed)
    model, (training, test) = Voter(arm), data.tensor_split([len(data) * 4 // 5])

    def loss_and_accuracy(counts: Tensor) -> tuple[Tensor, Tensor]:
        logits, winners = model(counts), counts.argmax(1, keepdim=True).expand(-1, CLASSES)
        losses = functional.cross_entropy(logits.flatten(0, 1), winners.flatten(), reduction="none")
        shares = counts.flatten() / counts.sum()
        return losses @ shares, (logits.argmax(-1) == winners).flatten().float() @ shares

    def measure() -> dict[str, float]:
        loss, accuracy = loss_and_accuracy(test[:_MEASURED])
        return {"test_loss": float(loss), "accuracy": float(accuracy), "angle": model.angle()}

    def draw_loss() -> Tensor:
        return loss_and_accuracy(training[torch.randint(len(training), [_BATCH])])[0]

    return practise(model, draw_loss, measure, steps=steps, learning_rate=3e-3, seed=seed)


def run(full: bool, seeds: Sequence[int]) -> Iterator[Metrics | Curve]:
    torch.manual_seed(seeds[0])
    data = sequences()
    for arm in ARMS:
        runs = [learn(arm, data, 6000 if full else 2500, seed) for seed in seeds]
        figures: dict[str, float] = {}
        for figure in ("test_loss", "accuracy", "angle"):
            figures |= summary(figure, [history[-1][figure] for history in runs])
        yield Metrics(setting={"norm": arm}, figures=figures)
        yield curve_of(runs, "test_loss", plot="loss", series=arm, is_log=True)
        yield curve_of(
            runs, "angle", plot="degrees between queries and the ones vector", series=arm
        )
