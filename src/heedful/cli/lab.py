"""`heedful lab`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

import heedful
from heedful.cli import options
from heedful.cli.output import Destination, finish, paths_besides
from heedful.probe.lab import EXPERIMENTS


@click.command()
@click.argument("experiment", metavar="EXPERIMENT", type=click.Choice(list(EXPERIMENTS)))
@click.option("--full", is_flag=True, help="Up to 20 minutes, and not two.")
@click.option("--seeds", metavar="N", type=int, help="How many.  [default: by the experiment]")
@options.seed
@click.option("--plot", metavar="FILE", help="Also draw the curves, as .png, .svg or .pdf.")
@options.output()
def lab(plot: str | None, to: Destination, **settings: Any) -> None:
    """Run a published experiment again. The HTML page has its tables and its plots.

    \b
    bottleneck    over-squashing on trees, and its cures
    grid          counting along rows and columns, with Graph Diffuser
    majority      whether LayerNorm's projection helps to attend uniformly
    unselectable  keys that no query can rank first, with and without scaling
    depth         Add & Norm ablated, from 2 to 48 layers
    counting      which networks learn to count
    """
    from heedful.pipeline.outputs import writing
    from heedful.report import plots

    if (ending := Path(plot or ".png").name.rpartition(".")[2].lower()) not in plots.FORMATS:
        raise click.UsageError(
            f"--plot takes a file that ends in one of: {', '.join(plots.FORMATS)}"
        )

    def is_picture(old: Path) -> bool:
        return old.resolve().suffix.lower() == f".{ending}"

    def records() -> Iterator[heedful.Metrics | heedful.Curve]:
        with ExitStack() as stack:  # a missing extra or a bad path is found before the run
            if plot or to.is_page:
                plots.matplotlib()
            file, curves = None, []
            if plot:
                file = stack.enter_context(writing(plot, paths_besides("plot"), is_picture))
            for record in heedful.lab(**settings):
                curves += [record] if isinstance(record, heedful.Curve) else []
                yield record
            if file:
                file.write(plots.draw(curves, ending))

    finish(records, to, "metrics")
