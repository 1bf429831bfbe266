"""`heedful similar`."""

from __future__ import annotations

import re
from typing import Any

import click

import heedful
from heedful.cli import options
from heedful.cli.output import finish


@click.command()
@click.argument("place", metavar="FILE:LINE")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@options.matches
@options.model("source-describer")
@options.stdin_filename
@options.encoding
@options.reading
@options.scheduler
@options.output()
def similar(
    place: str,
    paths: tuple[str, ...],
    form: str | None,
    output: str | None,
    quiet: bool,
    **settings: Any,
) -> None:
    """Find the functions that do the same as the one at FILE:LINE, even under other names."""
    if not (found := re.fullmatch(r"(.+?):([0-9]{1,9})(:[0-9]+)?:?", place, re.DOTALL)):
        raise click.UsageError(f"give a file and a line, such as app.py:12, not {place!r}")
    file, line = found[1], int(found[2])
    finish(lambda: heedful.similar(file, line, paths, **settings), form, output, quiet, "match")
