"""Grid Histogram Counting (Glickman and Yahav, 2023): one's colour, in one's row and column."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from heedful.nn.edges import Edges
from heedful.nn.graph_stack import GraphConfig, GraphEncoder
from heedful.probe.lab.practice import History, curve_of, practise, summary
from heedful.records import Curve, Metrics

_CLASSES, _BATCH = 8, 4  # the last class is that many or more
_SHAPE = GraphConfig(width=32, layers=2, messages="gin", heads=2)
# Columns, the fewest and most rows, colours and steps.
_SETTINGS = {False: (5, 5, 6, 8, 900), True: (10, 10, 13, 20, 2200)}


def counts(colours: Tensor) -> Tensor:  # [grids, rows, columns], and the same
    in_row = (colours[..., None] == colours[:, :, None]).sum(-1)
    in_column = (colours[:, :, None] == colours[:, None]).sum(2)
    return in_row + in_column - 2


@cache
def _grids(count: int, rows: int, columns: int) -> Edges:
    nodes = torch.arange(count * rows * columns).view(count, rows, columns)
    sides = (nodes[:, 1:], nodes[:, :-1]), (nodes[..., 1:], nodes[..., :-1])
    ends = torch.cat([torch.stack(side).flatten(2) for side in sides], 2)
    sources, targets = torch.cat([ends, ends.flip(0)], 2).flatten(1)
    return Edges(sources, targets, [rows * columns] * count)


class _Counter(nn.Module):
    def __init__(self, config: GraphConfig, colours: int) -> None:
        super().__init__()
        self.colour, self.encoder = nn.Embedding(colours, config.width), GraphEncoder(config)
        self.output = nn.Linear(config.width, _CLASSES)

    def forward(self, colours: Tensor) -> Tensor:  # [nodes, classes]
        return self.output(self.encoder(self.colour(colours.flatten()), _grids(*colours.shape)))


def learn(config: GraphConfig, full: bool, seed: int) -> History:
    columns, least, most, colours, steps = _SETTINGS[full]
    torch.manual_seed(seed)
    model = _Counter(config, colours)
    test = [
        torch.randint(colours, (_BATCH, rows, columns)) for rows in [*range(least, most + 1)] * 4
    ]
    truth = torch.cat([counts(grids).flatten() for grids in test])

    def draw_loss() -> Tensor:
        grids = torch.randint(colours, (_BATCH, int(torch.randint(least, most + 1, ())), columns))
        return functional.cross_entropy(
            model(grids), counts(grids).flatten().clamp(max=_CLASSES - 1)
        )

    def measure() -> dict[str, float]:
        said = torch.cat([model(grids).argmax(1) for grids in test])
        commonest = float(truth.bincount().max() / len(truth))
        return {"accuracy": float((said == truth).float().mean()), "constant_accuracy": commonest}

    return practise(
        model,
        draw_loss,
        measure,
        steps=steps,
        learning_rate=1e-2,
        muon=True,
        seed=seed,
    )


def run(full: bool, seeds: Sequence[int]) -> Iterator[Metrics | Curve]:
    models = {
        "gin": replace(_SHAPE, heads=0, layers=4),
        "transformer": replace(_SHAPE, messages=None),
        "diffuser": replace(_SHAPE, hops=_SETTINGS[full][2] - 1),
    }
    models["diffuser, log walks"] = replace(models["diffuser"], log_walks=True)
    for name, config in models.items():
        runs = [learn(config, full, seed) for seed in seeds]
        figures = summary("accuracy", [history[-1]["accuracy"] for history in runs])
        figures["constant_accuracy"] = runs[0][-1]["constant_accuracy"]
        yield Metrics(
            setting={"model": name}, figures={"steps": int(runs[0][-1]["step"]), **figures}
        )
        yield curve_of(runs, "accuracy", plot="unseen grids", series=name)
