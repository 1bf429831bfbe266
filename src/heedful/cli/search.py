"""`heedful search`."""

from __future__ import annotations

from typing import Any

import click

import heedful
from heedful.cli import options
from heedful.cli.output import finish


@click.command()
@click.argument("query")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@options.matches
@options.model("source-describer")
@options.stdin_filename
@options.encoding
@options.reading
@options.scheduler
@options.output()
def search(
    query: str,
    paths: tuple[str, ...],
    form: str | None,
    output: str | None,
    quiet: bool,
    **settings: Any,
) -> None:
    """Find the functions that some words describe.

    The first search of these paths indexes them. Later ones read only the files that changed.
    """
    finish(lambda: heedful.search(query, paths, **settings), form, output, quiet, "match")
