"""`heedful search`."""

from __future__ import annotations

from typing import Any

import click

import heedful
from heedful.cli import options
from heedful.cli.output import Destination, finish


@click.command()
@click.argument("query")
@options.paths
@options.matches
@click.option("--closest", is_flag=True, help="Show the nearest even if nothing fits.")
@options.model("source-describer or binary-namer")
@options.source
@options.reading
@options.scheduler
@options.output()
def search(query: str, paths: tuple[str, ...], to: Destination, **settings: Any) -> None:
    """Find the functions and constants that some words describe.

    The first search of these paths indexes them. Later ones read only the files that changed.
    An executable is named first, and its functions are found by their strings, calls and names.
    """
    finish(lambda: heedful.search(query, paths, **settings), to, "match")
