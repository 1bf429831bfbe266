"""`heedful audit`."""

from __future__ import annotations

from typing import Any

import click

import heedful
from heedful.cli import options
from heedful.cli.output import Destination, finish


@click.command()
@click.argument("file", metavar="[FILE]", default="-")
@click.option(
    "--model", metavar="M", required=True, help="A folder, a bundled model or a Hugging Face id."
)
@click.option(
    "--space",
    type=click.Choice(["keys", "normed", "raw"]),
    default="keys",
    help="Where the hull is taken: of each head's keys; or, as in the paper, before the key "
    "projection, after the norm or before it.  [default: keys]",
)
@click.option("--at", metavar="N", help="A function's line or 0x address, or a graph's index.")
@click.option(
    "--max-tokens", metavar="N", type=int, default=128, show_default=True, help="Of text."
)
@options.source
@options.device
@options.output()
def audit(file: str, to: Destination, **settings: Any) -> None:
    """Find which tokens each head cannot rank first, and the most attention that it can give each.

    FILE is text, source code, an executable or graphs, as the model needs.
    """
    finish(lambda: heedful.audit(options.File(file), **settings), to, "head")
