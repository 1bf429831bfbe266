"""`heedful prepare`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import click

import heedful
from heedful.cli import options
from heedful.cli.output import counted, finish, inform
from heedful.cli.progress import counter


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--out", metavar="DIR", required=True, help="The folder of shards to write.")
@click.option(
    "--model-type",
    type=click.Choice(["namer", "code2vec", "code2seq", "diffuser"]),
    default="namer",
    show_default=True,
    help="Which model will learn from it.",
)
@options.context
@options.exclude
@options.encoding
@options.jobs
@options.scheduler
@options.output()
def prepare(
    paths: tuple[str, ...], form: str | None, output: str | None, quiet: bool, **settings: Any
) -> None:
    """Read a large source corpus once, for `heedful train name DIR` to stream.

    If it is interrupted, the same command goes on from its last shard.
    """

    def records() -> Iterator[heedful.Metrics | heedful.Error]:
        try:
            with counter(quiet) as show:

                def watch(files: int, functions: int) -> None:
                    show(f"{counted(files, 'file')}, {counted(functions, 'function')}")

                found = heedful.prepare(paths, watch=watch, **settings)
        except KeyboardInterrupt:
            inform("interrupted: the same command goes on from the last shard", quiet)
            raise
        yield from found

    finish(records, form, output, quiet, "metrics")
