"""Training rates beside torch_geometric's: `python -m benchmarks.graph_speed TABLE`.

Each pipeline collates batches of the same graphs with the same features, and updates with AdamW.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from dataclasses import replace

import torch
import torch_geometric.nn as pyg
from torch import Tensor, nn
from torch_geometric.data import Batch, Data

from benchmarks.clock import compare
from heedful.cli.tuning import tune_process
from heedful.graph.features import Schema
from heedful.graph.fitting import RECIPES, WALK_STEPS
from heedful.graph.graphs import GraphOptions
from heedful.graph.model import GraphModel
from heedful.graph.readers import read_dataset
from heedful.graph.targets import find_targets, learn_goal
from heedful.nn.graph_stack import GraphConfig
from heedful.training.optimizer import make_optimizers

_BATCH, _BATCHES = 64, 10


class Peer(nn.Module):
    def __init__(self, config: GraphConfig, schema: Schema) -> None:
        super().__init__()
        width, self.attends = config.width, bool(config.heads)

        def layer() -> nn.Module:
            network = nn.Sequential(
                *(nn.Linear(width, width), nn.BatchNorm1d(width), nn.ReLU()),
                *(nn.Linear(width, width), nn.BatchNorm1d(width)),
            )
            if not self.attends:
                return pyg.GINConv(network)
            return pyg.GPSConv(
                width, pyg.GINEConv(network, edge_dim=schema.edge_width), config.heads
            )

        self.embed = nn.Linear(schema.node_width, width)
        self.layers = nn.ModuleList(layer() for _ in range(config.layers))
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(config.layers))
        self.head = nn.Sequential(nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, 1))

    def forward(self, batch: Batch) -> Tensor:
        x = self.embed(batch.x)
        for layer, norm in zip(self.layers, self.norms, strict=True):
            if self.attends:
                x = layer(x, batch.edge_index, batch.batch, edge_attr=batch.edge_attr)
            else:
                x = norm(x + layer(x, batch.edge_index).relu())
        return (self.head(pyg.global_add_pool(x, batch.batch)) - batch.y).abs().sum()


def epoch_of(network: nn.Module, loss: Callable[[list], Tensor], items: list) -> Callable[[], None]:
    (optimizer,) = make_optimizers(network, 1e-4, 0.0, muon=False)

    def run() -> None:
        for start in range(0, len(items), _BATCH):
            network.zero_grad()
            loss(items[start : start + _BATCH]).backward()
            optimizer.step()

    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    graphs = read_dataset(parser.parse_args().table, GraphOptions()).graphs[: _BATCH * _BATCHES]
    tune_process()
    goal = learn_goal(*find_targets(graphs, ()), graphs, graphs, None)
    schema = Schema.learn(graphs, (), WALK_STEPS, fingerprints=False)
    for names in (["gin"], ["gps", "diffuser"]):
        models = [GraphModel(replace(RECIPES[n].network, dropout=0.0), schema, goal) for n in names]
        examples = models[0].examples(graphs, list(map(goal.truth, graphs)))
        data = [
            Data(
                one.x,
                torch.stack([one.edges.sources, one.edges.targets]),
                one.edges.features,
                one.truth,
            )
            for one in (models[0].batch([example]) for example in examples)
        ]
        peer = Peer(models[0].config, schema)
        runs = {
            f"torch_geometric's {names[0]}": epoch_of(
                peer, lambda some, peer=peer: peer(Batch.from_data_list(some)), data
            )
        }
        for name, model in zip(names, models, strict=True):
            runs[name] = epoch_of(
                model.network, lambda some, own=model: own.loss(some, 0)[0], examples
            )
        compare(len(graphs), "Graphs", runs)


if __name__ == "__main__":
    main()
