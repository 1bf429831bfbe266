"""The sizes and schedules that train a graph model without configuration."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from heedful.graph.model import GraphModel
from heedful.graph.network import GraphExample
from heedful.nn.graph_stack import GraphConfig
from heedful.nn.messages import LAYERS

WALK_STEPS, WALKED_UP_TO = 12, 500  # nodes
_BATCH_COST = 6000
_ATTENDING = GraphConfig(width=64, layers=4, heads=4)


class GraphRecipe(NamedTuple):
    network: GraphConfig
    walks: bool = False
    fingerprints: bool = False
    members: int = 1
    bend: float = 0.0  # of the loss on numbers


RECIPES = {
    **{name: GraphRecipe(GraphConfig(messages=name, dropout=0.1)) for name in LAYERS},
    "transformer": GraphRecipe(replace(_ATTENDING, messages=None), walks=True),
    "gps": GraphRecipe(_ATTENDING, walks=True),
    "diffuser": GraphRecipe(replace(_ATTENDING, hops=16), walks=True),
}


def default_recipe(level: str, graphs: int) -> GraphRecipe:
    """Few graphs leave time for several networks, whose mean is better and whose spread tells."""
    network = GraphConfig(width=64, layers=3, dropout=0.1)
    members = 4 if graphs < 2500 else 2 if graphs < 8000 else 1
    return GraphRecipe(
        network, level == "graph", level == "graph", members if level == "graph" else 1, 1.0
    )


def settings_for(
    model: GraphModel, training: Sequence[GraphExample], is_timed: bool, adapting: bool
) -> dict[str, Any]:
    """Of the schedule. A batch's size is in graphs."""
    cost = sum(map(model.cost, training)) / len(training)
    return {
        # Fingerprints learn their training set by heart in few epochs.
        "epochs": 60 if model.schema.fingerprint_width else 1000 if is_timed else 100,
        "least_steps": 200,
        "batch_tokens": round(max(1, min(64, len(training) / 16, _BATCH_COST / cost))),
        "learning_rate": 1.5e-3 if adapting else 3e-3,
        "validations": 12,
    }
