"""`heedful translate`."""

from __future__ import annotations

from typing import Any

import click

import heedful
from heedful.cli import options
from heedful.cli.output import Destination, finish


@click.command()
@click.argument("file", metavar="[FILE]", default="-")
@options.needed_model
@options.decoding(beams=5)
@options.encoding
@options.output()
def translate(file: str, to: Destination, **settings: Any) -> None:
    """Translate a file, or standard input: a line in, a line out.

    The HTML page shows the attention of every layer and head.
    """
    settings["attention"] = to.is_page
    finish(lambda: heedful.translate(options.File(file), **settings), to, "text")
