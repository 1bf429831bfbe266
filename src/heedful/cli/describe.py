"""`heedful describe`."""

from __future__ import annotations

from typing import Any

import click

import heedful
from heedful.cli import options
from heedful.cli.output import finish, format_for


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--comments", is_flag=True, help="Print each sentence as a doc comment.")
@options.model("source-describer")
@options.stdin_filename
@options.encoding
@options.reading
@options.output()
def describe(
    paths: tuple[str, ...],
    comments: bool,
    form: str | None,
    output: str | None,
    quiet: bool,
    **settings: Any,
) -> None:
    """Write a one-sentence summary of each function.

    The model reads the function's name and code, and never its doc comment.
    """
    settings["excerpts"] = format_for(form, output) == "html"
    finish(
        lambda: heedful.describe(paths, **settings), form, output, quiet, "description", comments
    )
