"""`heedful describe`."""

from __future__ import annotations

from typing import Any

import click

import heedful
from heedful.cli import options
from heedful.cli.output import Destination, finish


@click.command()
@options.paths
@click.option("--comments", is_flag=True, help="Print each sentence as a doc comment.")
@options.model("source-describer")
@options.source
@options.reading
@options.output()
def describe(paths: tuple[str, ...], comments: bool, to: Destination, **settings: Any) -> None:
    """Write a one-sentence summary of each function.

    The model reads the function's name and code, and never its doc comment.
    """
    settings["excerpts"] = to.is_page
    finish(lambda: heedful.describe(paths, **settings), to, "description", comments)
