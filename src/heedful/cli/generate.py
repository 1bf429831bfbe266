"""`heedful generate`."""

from __future__ import annotations

import sys
from typing import Any

import click

import heedful
from heedful.cli import options
from heedful.cli.output import Destination, finish, print_pieces
from heedful.report.safe import printable


@click.command()
@click.argument("prompt")
@options.needed_model
@click.option("--max-tokens", metavar="N", type=int, default=50, show_default=True)
@click.option("--raw", is_flag=True, help="Do not put PROMPT in a chat model's template.")
@options.decoding(beams=1)
@options.encoding
@options.output()
def generate(prompt: str, encoding: str | None, to: Destination, **settings: Any) -> None:
    """Continue PROMPT, or standard input if it is '-'. A chat model answers it.

    Greedy unless told otherwise. The HTML page shows the attention of every layer and head.
    """
    from heedful.files.datasets import read_data

    prompt = read_data("-", encoding) if prompt == "-" else prompt
    if to.form == "text" and to.file is None and sys.stdout.isatty():
        heedful.generate(prompt, on_text=_show, **settings)
        _show("\n")
        return
    settings["attention"] = to.is_page
    finish(lambda: [heedful.generate(prompt, **settings)], to, "text")


def _show(piece: str) -> None:
    print_pieces([printable(piece, keep="\n\t")])
