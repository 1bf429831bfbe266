"""`heedful learn`."""

from __future__ import annotations

from typing import Any

import click

import heedful
from heedful.cli import options
from heedful.cli.output import Destination, finish


@click.command()
@options.paths
@click.option("--out", metavar="DIR", required=True, help="The model folder to write.")
@click.option("--library", metavar="NAME", help="What they are part of.  [default: by file name]")
@click.option(
    "--from", "start_from", metavar="M", help="The model to add to.  [default: binary-namer]"
)
@click.option("--overwrite", is_flag=True, help="Replace the model in DIR.")
@options.exclude
@options.jobs
@options.output()
def learn(paths: tuple[str, ...], to: Destination, **settings: Any) -> None:
    """Remember the functions of unstripped executables, to recognise them in others.

    It takes seconds, and trains nothing. Use the result with `heedful name --model DIR`.
    """
    finish(lambda: heedful.learn(paths, **settings), to, "metrics")
