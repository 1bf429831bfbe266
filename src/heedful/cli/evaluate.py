"""`heedful evaluate`."""

from __future__ import annotations

from typing import Any

import click

import heedful
from heedful.cli import options
from heedful.cli.output import Destination, finish


@click.command()
@options.paths
@options.model()
@options.source
@options.context
@options.column
@options.target
@options.split
@options.nodes
@options.precision
@options.reading
@options.output()
def evaluate(paths: tuple[str, ...], to: Destination, **settings: Any) -> None:
    """Score a model on data that has the answers.

    For names: word precision, recall, F1 and exact match in percent, by language, with accessors
    apart. Executables must have their symbols: each is scored as if stripped. With
    --model source-describer, its sentences are scored against the doc comments; with
    --model source-completer, up to 500 expressions a language are hidden and asked for.

    A model of text or of graphs takes the files that `train` would.
    """
    finish(lambda: heedful.evaluate(paths, **settings), to, "metrics")
