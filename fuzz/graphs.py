"""What the graph targets share."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

from heedful.files.errors import HeedfulError
from heedful.graph import splits
from heedful.graph.features import Schema
from heedful.graph.graphs import Graph, GraphOptions
from heedful.graph.readers import chemistry, read_dataset
from heedful.graph.targets import find_targets, learn_goal

_MOST_NODES = 2000  # a few digits can ask for millions, which are slow to encode


def read_for_training(path: Path, nodes: Path | None = None) -> list[Graph]:
    """Read a data set, and go on as `train` does until it needs torch."""
    with patch.object(chemistry, "_is_ordinary", lambda _: True):  # a worker is slow to start
        dataset = read_dataset(path, GraphOptions(nodes=nodes and str(nodes), jobs=1))
    graphs = [one for one in dataset.graphs if isinstance(one, Graph) and one.nodes <= _MOST_NODES]
    if graphs:
        schema = Schema.learn(graphs, (), walk_steps=0, fingerprints=False)
        schema.encode([graph for graph in graphs if schema.misfit(graph) is None])
        with suppress(HeedfulError):
            splits.assign(graphs, None)
            goal = learn_goal(*find_targets(graphs, ()), graphs, graphs, None)
            for graph in graphs:
                goal.truth(graph)
    return graphs
