"""`heedful vectors`."""

from __future__ import annotations

import sys
from typing import Any

import click

import heedful
from heedful.cli import options
from heedful.cli.output import BAD_INPUT, complain, counted, inform, refuse_overwriting


@click.command()
@click.argument("paths", metavar="[PATH...]", nargs=-1)
@click.option("--names", is_flag=True, help="The vectors of the model's names, not of functions.")
@options.model("source-describer")
@options.stdin_filename
@options.encoding
@options.reading
@options.scheduler
@click.option(
    "--output",
    metavar="FILE",
    required=True,
    help="FILE.npy, with FILE.labels.txt beside it; any other ending gives word2vec text.",
)
@options.quiet
def vectors(paths: tuple[str, ...], names: bool, output: str, quiet: bool, **settings: Any) -> None:
    """Export a vector for each function under PATH, or for each name that the model knows."""
    if names == bool(paths):
        raise click.UsageError("give either PATH or --names")
    refuse_overwriting(output, paths)
    if names:
        found = heedful.name_vectors(model=settings["model"])
    else:
        found = heedful.code_vectors(paths, **settings)
    for error in found.errors:
        complain(str(error))
    found.save("/dev/stdout" if output == "-" else output)
    inform(f"{output}: {counted(len(found.labels), 'vector')}", quiet)
    sys.exit(BAD_INPUT if found.errors else 0)
