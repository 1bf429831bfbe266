"""`heedful prepare`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import click

import heedful
from heedful.api.registry import types_reading
from heedful.cli import options
from heedful.cli.output import Destination, counted, finish, inform
from heedful.cli.progress import counter
from heedful.runtime.choices import Reads


@click.command()
@options.paths
@click.option("--out", metavar="DIR", required=True, help="The folder of shards to write.")
@click.option(
    "--model-type",
    type=click.Choice(types_reading(Reads.FUNCTIONS)),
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
def prepare(paths: tuple[str, ...], to: Destination, **settings: Any) -> None:
    """Read a large source corpus once, for `heedful train name DIR` to stream.

    If it is interrupted, the same command goes on from its last shard.
    """

    def records() -> Iterator[heedful.Metrics | heedful.Error]:
        try:
            with counter(to.quiet) as show:

                def watch(files: int, functions: int) -> None:
                    show(f"{counted(files, 'file')}, {counted(functions, 'function')}")

                found = heedful.prepare(paths, watch=watch, **settings)
        except KeyboardInterrupt:
            inform("interrupted: the same command goes on from the last shard", to.quiet)
            raise
        yield from found

    finish(records, to, "metrics")
