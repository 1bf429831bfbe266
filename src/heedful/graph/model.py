"""A model of graphs: one network or several, with how it reads and what it predicts."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple, Self, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from heedful.files.errors import HeedfulError
from heedful.graph.features import Schema
from heedful.graph.graphs import Graph
from heedful.graph.identity import row_hashes
from heedful.graph.network import GraphBatch, GraphExample, GraphNetwork
from heedful.graph.structure import adjacency
from heedful.graph.targets import Goal
from heedful.nn.graph_stack import GraphConfig
from heedful.runtime.batching import sorted_batches
from heedful.runtime.devices import infer
from heedful.runtime.model import StoredModel

MAX_PAIRED_NODES = 1000  # for a model that compares all pairs
MAX_WALKED_NODES = 5000  # for the random-walk encoding
_BATCH_NODES, _PAIRS_A_NODE = 4096, 100


class Forecast(NamedTuple):
    """Of one target, for each row."""

    values: np.ndarray  # [rows]: standardised numbers; or [rows, classes]: probabilities
    spreads: np.ndarray  # [rows]: the expected standard deviation of a number's error


class GraphModel(StoredModel):
    """A loaded `graph` model."""

    model_type = "graph"
    network: nn.ModuleList

    def __init__(self, config: GraphConfig, schema: Schema, goal: Goal, members: int = 1) -> None:
        self.config, self.schema, self.goal = config, schema, goal
        self.trained_on: set[int] = set()  # hashes of rows; format 1 has none
        # Beside fragments, messages learn little. So every other member does without them.
        self.network = nn.ModuleList(
            GraphNetwork(config, schema, goal, n % 2 == 0) for n in range(members)
        )

    @classmethod
    def from_settings(cls, config: dict[str, Any], vocabulary: Any) -> Self:
        shape, goal = GraphConfig(**config["network"]), Goal.from_json(config["goal"])
        trained_on = (vocabulary := dict(vocabulary)).pop("trained_on", ())
        model = cls(shape, Schema.from_json(vocabulary), goal, config["members"])
        model.trained_on = set(trained_on)
        return model

    def settings(self) -> tuple[dict[str, Any], Any]:
        config = {"network": asdict(self.config), "members": len(self.network)}
        rows = {"trained_on": sorted(self.trained_on)} if self.trained_on else {}
        return config | {"goal": asdict(self.goal)}, asdict(self.schema) | rows

    @property
    def members(self) -> list[GraphNetwork]:
        return cast("list[GraphNetwork]", list(self.network))

    @property
    def names(self) -> list[str]:
        """Of the columns that it predicts or reads."""
        return [*(t.name for t in self.goal.targets), *self.schema.nodes, *self.schema.edges]

    def refusal(self, graph: Graph) -> HeedfulError | None:
        if graph.nodes > MAX_PAIRED_NODES and self.config.compares_all_pairs:
            return HeedfulError(
                f"it has {graph.nodes:,} nodes, and a model that compares all pairs takes "
                f"{MAX_PAIRED_NODES:,}; train --model-type gine --fully-adjacent, which is linear"
            )
        if graph.nodes > MAX_WALKED_NODES and self.schema.walk_steps:
            return HeedfulError(
                f"it has {graph.nodes:,} nodes, and a model trained on small graphs takes "
                f"{MAX_WALKED_NODES:,}; train one on graphs of this size"
            )
        return self.schema.misfit(graph)

    def examples(
        self, graphs: Sequence[Graph], truths: Sequence[np.ndarray] | None = None
    ) -> list[GraphExample]:
        parts = zip(self.schema.encode(graphs), map(self._pairs, graphs), strict=True)
        if truths is None:
            unknown = np.zeros((0, len(self.goal.targets)))
            return [GraphExample(encoded, unknown, pairs) for encoded, pairs in parts]
        hashes = row_hashes(graphs, truths, self.schema, self.goal.level)
        return [
            GraphExample(encoded, truth, pairs, own)
            for (encoded, pairs), truth, own in zip(parts, truths, hashes, strict=True)
        ]

    def batch(self, examples: Sequence[GraphExample]) -> GraphBatch:
        return GraphBatch.of(examples, len(self.schema.fragments), self.device)

    def batch_of(self, graph: Graph) -> GraphBatch:
        return self.batch(self.examples([graph]))

    def loss(self, examples: Sequence[GraphExample], bend: float) -> tuple[Tensor, int]:
        """Numbers get an absolute error, which is squared below `bend` standard deviations."""
        batch = self.batch(sorted(examples, key=lambda one: one.nodes))
        known, truth = ~batch.truth.isnan(), batch.truth.nan_to_num()
        kinds = torch.tensor([len(target.classes) for target in self.goal.targets])
        widths = [target.outputs for target in self.goal.targets]
        firsts = torch.tensor([0, *widths[:-1]]).cumsum(0)
        total = batch.x.new_zeros(())
        for member in self.members:
            outputs, doubts = member(batch)
            said = outputs[:, firsts]
            if (kinds == 0).any():
                losses = functional.smooth_l1_loss(said, truth, reduction="none", beta=bend)
                losses = losses + (doubts - (said.detach() - truth).abs()).square()
                total = total + (losses * known)[:, kinds == 0].sum()
            if (kinds == 2).any():
                losses = functional.binary_cross_entropy_with_logits(said, truth, reduction="none")
                total = total + (losses * known)[:, kinds == 2].sum()
            for at in (kinds > 2).nonzero()[:, 0].tolist():
                logits, rows = outputs.split(widths, 1)[at], known[:, at]
                total = total + functional.cross_entropy(
                    logits[rows], truth[rows, at].long(), reduction="sum"
                )
        return total / len(self.network), int(known.sum())

    def forecast(self, examples: Sequence[GraphExample]) -> list[Forecast]:
        """For each target, over all the examples' rows in order."""
        self.network.eval()

        def run(indexes: list[int]) -> list[Tensor]:
            some = [examples[index] for index in indexes]
            batch = self.batch(some)
            rows = torch.stack([torch.cat(member(batch), 1) for member in self.members], 1)
            return list(rows.cpu().split(list(map(self.rows_of, some))))

        batches = sorted_batches(list(map(self.cost, examples)), _BATCH_NODES)
        widths = [target.outputs for target in self.goal.targets]
        *outputs, doubts = torch.cat(infer(run, batches)).split([*widths, len(widths)], 2)
        forecasts = []
        for target, said, doubt in zip(self.goal.targets, outputs, doubts.unbind(2), strict=True):
            if target.classes:  # said: [rows, members, outputs]
                logits = functional.pad(said, (1, 0)) if target.outputs == 1 else said
                values, spreads = logits.double().softmax(-1).mean(1), doubt[:, 0] * 0
            else:
                own = doubt.square().mean(1) * math.pi / 2  # from a mean absolute error
                values = said[..., 0].mean(1)
                spreads = target.trust * (own + (said[..., 0].T - values).square().mean(0)).sqrt()
            forecasts.append(Forecast(values.double().numpy(), spreads.double().numpy()))
        return forecasts

    def calibrate(self, held_out: Sequence[GraphExample]) -> None:
        """Scale the uncertainties so that two thirds of these errors lie within them."""
        truth = np.concatenate([one.truth for one in held_out]).T
        for target, found, wanted in zip(
            self.goal.targets, self.forecast(held_out), truth, strict=True
        ):
            if not target.classes and (~np.isnan(wanted)).sum() >= 5:
                ratios = np.abs(found.values - wanted) / np.maximum(found.spreads, 1e-9)
                target.trust *= float(np.nanquantile(ratios, 0.683))

    def rows_of(self, example: GraphExample) -> int:
        if example.pairs is not None:
            return len(example.pairs)
        return example.nodes if self.goal.level == "node" else 1

    def cost(self, example: GraphExample) -> float:
        """In nodes of a message-passing layer."""
        return example.nodes * (1 + self.config.compares_all_pairs * example.nodes / _PAIRS_A_NODE)

    def _pairs(self, graph: Graph) -> np.ndarray | None:
        if self.goal.level != "link":
            return None
        if graph.pairs is None or not len(graph.pairs):
            return np.zeros((0, 3), np.int64)
        ends, links = graph.pairs[:, :2].astype(np.int64), adjacency(graph.edges, graph.nodes)
        shared = links[ends[:, 0]].multiply(links[ends[:, 1]]).sum(1)
        return np.column_stack([ends, shared.astype(np.int64)])
