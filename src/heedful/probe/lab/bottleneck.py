"""Tree-NeighborsMatch (Alon and Yahav, 2021): the root must fetch one leaf's value."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import permutations

import torch
from torch import Tensor, nn
from torch.nn import functional

from heedful.nn.edges import Edges
from heedful.nn.graph_stack import GraphConfig, GraphEncoder
from heedful.probe.lab.practice import History, curve_of, practise, summary
from heedful.records import Curve, Metrics

_WIDTH, _BATCH, _MEASURED = 32, 128, 512
_GNNS = ("gcn", "gin", "gat", "ggnn")
_MODELS = (*_GNNS, *(f"{name}+FA" for name in (*_GNNS, "gatedgcn")), "diffuser")
_STEPS = {False: {2: 300, 3: 400}, True: {2: 400, 3: 1300, 5: 600}}  # by depth


def examples(depth: int) -> tuple[Tensor, Tensor, Tensor]:
    """Keys and values, twice [examples, nodes], and the labels. Node 0 is the root."""
    leaves = 2**depth
    if math.factorial(leaves) <= 1000:
        orders = torch.tensor(list(permutations(range(leaves))))
    else:
        orders = torch.rand(min(1000, 32_000 // leaves), leaves).argsort(1)
    values = orders.repeat_interleave(leaves, 0) + 1
    queries = torch.arange(leaves).repeat(len(orders))
    keys = functional.pad(torch.arange(1, leaves + 1), (leaves - 1, 0)).repeat(len(values), 1)
    keys[:, 0] = queries + 1
    labels = values[torch.arange(len(values)), queries] - 1
    return keys, functional.pad(values, (leaves - 1, 0)), labels


@cache
def _forest(trees: int, nodes: int, to_root: bool) -> Edges:
    """From each node to itself, and to its parent or else straight to the root."""
    own = torch.arange(nodes)
    ends = torch.stack([own[1:], (own[1:] - 1) // 2 * (not to_root)])
    ends = torch.cat([ends, own.expand(2, -1)], 1)
    sources, targets = (ends[:, None] + nodes * torch.arange(trees)[:, None]).flatten(1)
    return Edges(sources, targets, [nodes] * trees)


class _Matcher(nn.Module):
    def __init__(self, name: str, depth: int) -> None:
        super().__init__()
        self.name = name
        self.key, self.value = (nn.Embedding(2**depth + 1, _WIDTH) for _ in range(2))
        if name == "diffuser":
            config = GraphConfig(width=_WIDTH, layers=1, messages="gin", heads=2, hops=depth)
        else:
            config = GraphConfig(width=_WIDTH, layers=depth + 1, messages=name.removesuffix("+FA"))
        self.encoder, self.output = GraphEncoder(config), nn.Linear(_WIDTH, 2**depth)

    def forward(self, keys: Tensor, values: Tensor) -> Tensor:
        x = (self.key(keys) + self.value(values)).flatten(0, 1)
        if self.name.endswith("+FA"):  # only the root is read, so only its edges are added
            for number, layer in enumerate(self.encoder.layers, 1):
                x = layer(x, _forest(*keys.shape, number == len(self.encoder.layers)), None)
        else:
            x = self.encoder(x, _forest(*keys.shape, False))
        return self.output(x[:: keys.size(1)])


def learn(name: str, depth: int, steps: int, seed: int) -> History:
    torch.manual_seed(seed)
    (keys, values, labels), model = examples(depth), _Matcher(name, depth)
    training, test = torch.randperm(len(labels)).tensor_split([len(labels) * 4 // 5])

    def draw_loss() -> Tensor:
        rows = training[torch.randint(len(training), [_BATCH])]
        return functional.cross_entropy(model(keys[rows], values[rows]), labels[rows])

    def accuracy(rows: Tensor) -> float:
        said = [model(keys[some], values[some]).argmax(1) for some in rows.split(_BATCH)]
        return float((torch.cat(said) == labels[rows]).float().mean())

    def measure() -> dict[str, float]:
        return {"training_accuracy": accuracy(training[:_MEASURED])}

    history = practise(
        model,
        draw_loss,
        measure,
        steps=steps,
        learning_rate=5e-3,
        muon=True,
        validations=10,
        seed=seed,
    )
    with torch.no_grad():
        history[-1]["test_accuracy"] = accuracy(test[:_MEASURED])
    return history


def run(full: bool, seeds: Sequence[int]) -> Iterator[Metrics | Curve]:
    for depth, steps in _STEPS[full].items():
        for name in _MODELS:
            runs = [learn(name, depth, steps, seed) for seed in seeds]
            figures = {"steps": steps, "chance": 2**-depth}
            for figure in ("training_accuracy", "test_accuracy"):
                figures |= summary(figure, [history[-1][figure] for history in runs])
            yield Metrics(setting={"model": name, "depth": depth}, figures=figures)
            yield curve_of(runs, "training_accuracy", plot=f"depth {depth}", series=name)
