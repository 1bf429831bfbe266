"""`heedful classify`."""

from __future__ import annotations

from typing import Any

import click

import heedful
from heedful.cli import options
from heedful.cli.output import Destination, finish


@click.command()
@click.argument("file", metavar="[FILE]", default="-")
@options.needed_model
@click.option("--top", metavar="K", type=int, default=1, show_default=True, help="Labels a text.")
@options.column
@options.encoding
@options.precision
@options.device
@options.output()
def classify(file: str, to: Destination, **settings: Any) -> None:
    """Label each line of a file or of standard input, or each row of CSV, TSV or JSON lines.

    A masked-word model, such as BERT, gives the word for each line's [MASK]. The HTML page shows
    the attention of every layer and head.
    """
    settings["attention"] = to.is_page
    finish(lambda: heedful.classify(options.File(file), **settings), to, "label")
