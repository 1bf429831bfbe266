"""`heedful vectors`."""

from __future__ import annotations

import sys
from typing import Any

import click

import heedful
from heedful.cli import options
from heedful.cli.output import BAD_INPUT, complain, counted, inform, paths_besides


@click.command()
@click.argument("paths", metavar="[PATH...]", nargs=-1)
@click.option("--names", is_flag=True, help="The vectors of the model's names, not of functions.")
@options.model("source-describer")
@options.source
@options.reading
@options.scheduler
@click.option(
    "--output",
    metavar="FILE",
    required=True,
    help="FILE.npy, with FILE.labels.txt beside it; or word2vec text, as in FILE.txt.",
)
@options.quiet
def vectors(paths: tuple[str, ...], names: bool, output: str, quiet: bool, **settings: Any) -> None:
    """Export a vector for each function under PATH, or for each name that the model knows."""
    from heedful.pipeline.vectors import export

    if names == bool(paths):
        raise click.UsageError("give either PATH or --names")

    def make() -> heedful.Vectors:
        if names:
            return heedful.name_vectors(model=settings["model"])
        return heedful.code_vectors(paths, **settings)

    found = export(make, "/dev/stdout" if output == "-" else output, paths_besides("output"))
    for error in found.errors:
        complain(str(error))
    inform(f"{output}: {counted(len(found.labels), 'vector')}", quiet)
    sys.exit(BAD_INPUT if found.errors else 0)
