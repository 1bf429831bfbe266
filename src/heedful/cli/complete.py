"""`heedful complete`."""

from __future__ import annotations

import re
from typing import Any

import click

import heedful
from heedful.cli import options
from heedful.cli.output import Destination, finish


@click.command()
@click.argument("paths", metavar="FILE...", nargs=-1, required=True)
@click.option("--at", metavar="LINE:COLUMN", help="Fill this place, or replace what stands there.")
@click.option("--surprises", is_flag=True, help="List the least likely expressions instead.")
@click.option(
    "--top", metavar="K", type=int, default=5, show_default=True, help="Candidates, or surprises."
)
@options.model("source-completer")
@options.source
@options.exclude
@options.device
@options.output()
def complete(
    paths: tuple[str, ...], at: str | None, surprises: bool, to: Destination, **settings: Any
) -> None:
    """Fill each expression that is written as __HOLE__.

    The model reads the code on both sides, and every candidate parses in its place.
    """
    if at is not None:
        if surprises:
            raise click.UsageError("--surprises reads the whole file, so it takes no --at")
        if not (found := re.fullmatch("([0-9]{1,9}):([0-9]{1,9})", at)):
            raise click.UsageError(f"--at takes a line and a column, such as 12:8, not {at!r}")
        settings["at"] = int(found[1]), int(found[2])
    settings["excerpts"] = to.is_page
    job = heedful.surprises if surprises else heedful.complete
    finish(lambda: job(paths, **settings), to, "completion")
