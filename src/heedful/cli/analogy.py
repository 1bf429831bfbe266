"""`heedful analogy`."""

from __future__ import annotations

from typing import Any

import click

import heedful
from heedful.cli import options
from heedful.cli.output import Destination, finish


@click.command()
@click.argument("expression", metavar="EXPRESSION", nargs=-1, required=True)
@options.matches
@options.model("source-describer")
@options.output()
def analogy(expression: tuple[str, ...], to: Destination, **settings: Any) -> None:
    """Find the names nearest to a name, a sum or an analogy.

    For example: "parse", "open + file" or "get_x - get + set". A code2vec model works too,
    and a text model gives the nearest words in its embedding.
    """
    text = " ".join(expression)
    finish(lambda: heedful.analogy(text, **settings), to, "match")
