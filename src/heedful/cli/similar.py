"""`heedful similar`."""

from __future__ import annotations

import re
from typing import Any

import click

import heedful
from heedful.cli import options
from heedful.cli.output import Destination, finish


@click.command()
@click.argument("place", metavar="FILE:LINE")
@options.paths
@options.matches
@options.model("source-describer")
@options.source
@options.reading
@options.scheduler
@options.output()
def similar(place: str, paths: tuple[str, ...], to: Destination, **settings: Any) -> None:
    """Find the functions that do the same as the one at FILE:LINE, even under other names."""
    if not (found := re.fullmatch(r"(.+?):([0-9]{1,9})(:[0-9]+)?:?", place, re.DOTALL)):
        raise click.UsageError(f"give a file and a line, such as app.py:12, not {place!r}")
    file, line = found[1], int(found[2])
    finish(lambda: heedful.similar(file, line, paths, **settings), to, "match")
