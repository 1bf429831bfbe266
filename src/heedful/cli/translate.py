"""`heedful translate`."""

from __future__ import annotations

from typing import Any

import click

import heedful
from heedful.cli import options
from heedful.cli.output import finish, format_for


@click.command()
@click.argument("file", metavar="[FILE]", default="-")
@options.needed_model
@options.decoding(beams=5)
@options.encoding
@options.output()
def translate(
    file: str, form: str | None, output: str | None, quiet: bool, **settings: Any
) -> None:
    """Translate a file, or standard input: a line in, a line out.

    The HTML page shows the attention of every layer and head.
    """
    settings["attention"] = format_for(form, output) == "html"
    finish(lambda: heedful.translate(options.File(file), **settings), form, output, quiet, "text")
