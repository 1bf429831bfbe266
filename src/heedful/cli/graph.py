"""`heedful graph`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import click

import heedful
from heedful.cli import options
from heedful.cli.output import Destination, finish

_model = click.option("--model", metavar="M", required=True, help="From `heedful train graph`.")
_only = click.option(
    "--only", metavar="INDEX", type=int, multiple=True, help="This graph, from 0. May be repeated."
)
_shared = options.together(
    click.argument("data", metavar="DATA"),
    options.column,
    options.nodes,
    options.encoding,
    options.jobs,
    options.device,
    options.output(),
)


@click.group()
def graph() -> None:
    """Predict from graphs and molecules, and find their bottlenecks.

    DATA is a table of SMILES, a TU or OGB folder, JSON lines, an edge list, GraphML or GML.
    """


@graph.command()
@_model
@_shared
def predict(**settings: Any) -> None:
    """Give every row a prediction with its uncertainty, or an error.

    CSV keeps the input's columns, and adds ours.
    """
    _run(heedful.predict_graphs, "prediction", **settings)


@graph.command()
@click.option("--model", metavar="M", help="Also measure this model's sensitivity by distance.")
@click.option("--top", metavar="K", type=int, default=5, show_default=True, help="Edges a graph.")
@click.option(
    "--by",
    type=click.Choice(["score", "crossing", "resistance", "curvature"]),
    default="score",
    help="What ranks the edges.  [default: score, which is crossing times resistance]",
)
@_only
@_shared
def bottlenecks(**settings: Any) -> None:
    """List the edges and pairs that information has most trouble crossing."""
    _run(heedful.bottlenecks, "bottleneck", **settings)


@graph.command()
@_model
@click.option("--node", metavar="NODE", help="Whose attention, or prediction, to show.")
@_only
@_shared
def explain(**settings: Any) -> None:
    """Show what each prediction rests on. HTML draws attention and virtual edges on the graph."""
    _run(heedful.explain_graphs, "explanation", **settings)


def _run(job: Callable[..., Any], kind: str, data: str, to: Destination, **settings: Any) -> None:
    if kind != "prediction":
        settings["drawings"] = to.is_page
    finish(lambda: job(data, **settings), to, kind)
