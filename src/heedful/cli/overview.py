"""`heedful overview`."""

from __future__ import annotations

from typing import Any

import click

import heedful
from heedful.cli import options
from heedful.cli.output import Destination, finish


@click.command()
@click.argument("paths", metavar="PROGRAM...", nargs=-1, required=True)
@options.model("binary-namer")
@click.option(
    "--cache/--no-cache", default=True, help="Keep the analysis, for `name` and `search`."
)
@options.reading
@options.output()
def overview(paths: tuple[str, ...], to: Destination, **settings: Any) -> None:
    """Show what an executable is made of.

    Its compiler and ways in, its libraries, the author's own code, and which of that deals with the
    network, cryptography, files, processes and the registry.
    """
    finish(lambda: heedful.overview(paths, **settings), to, "overview")
