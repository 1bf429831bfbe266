"""Options that several commands share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

import click

from heedful.cli.output import Destination

Command = Callable[..., Any]


@dataclass(frozen=True)
class File:
    """For functions that take a string as text. A `Path` would not keep the `./` that was typed."""

    typed: str

    def __fspath__(self) -> str:
        return self.typed


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def model(default: str = "source-namer or binary-namer") -> Callable[[Command], Command]:
    text = f"A model folder, or a bundled model's name.  [default: {default}]"
    return click.option("--model", metavar="M", help=text)


paths = click.argument("paths", metavar="PATH...", nargs=-1, required=True)
matches = click.option(
    "--top", metavar="K", type=int, default=10, show_default=True, help="How many to show."
)
quiet = click.option(
    "--quiet",
    is_flag=True,
    callback=lambda context, _, quiet: context.meta.setdefault("quiet", quiet),
    help="No progress or summary; errors still show.",
)
stdin_filename = click.option(
    "--stdin-filename",
    metavar="NAME",
    help="The file that '-' stands for, which sets the language.",
)
encoding = click.option(
    "--encoding", metavar="NAME", help="Of the input, such as cp1251.  [default: detected]"
)
source = together(stdin_filename, encoding)
context = click.option(
    "--context/--no-context",
    default=True,
    help="Also read the doc comment, enclosing type, file name, callers, siblings and project.",
)
exclude = click.option(
    "--exclude",
    metavar="PATTERN",
    multiple=True,
    help="Leave out what matches, in .gitignore syntax. May be repeated.",
)
jobs = click.option(
    "--jobs",
    metavar="N",
    type=click.IntRange(1, 256),
    help="Parser processes.  [default: one a core]",
)
device = click.option(
    "--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto", show_default=True
)
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Work on this Dask cluster, on a trusted network."
)
reading = together(exclude, jobs, device)
needed_model = click.option(
    "--model", metavar="M", required=True, help="A model folder, or a Hugging Face id."
)
seed = click.option(
    "--seed", metavar="S", type=click.IntRange(0, 2**63 - 1), default=0, show_default=True
)
precision = click.option(
    "--precision",
    type=click.Choice(["float32", "int8"]),
    default="float32",
    show_default=True,
    help="For text models on a CPU: int8 rounds the large layers, which is faster.",
)
column = click.option(
    "--column", metavar="NAME", help="A table's column of inputs.  [default: found by its name]"
)
target = click.option(
    "--target", metavar="NAME", help="For text: the column of labels.  [default: found by its name]"
)
split = click.option(
    "--split",
    metavar="HOW",
    help="For graphs: random, scaffold, given, or a JSON file of row numbers (FILE:K for a fold).",
)
nodes = click.option("--nodes", metavar="FILE", help="A table of an edge list's nodes.")


def decoding(beams: int) -> Callable[[Command], Command]:
    return together(
        click.option("--beams", metavar="N", type=int, help=f"1 is greedy.  [default: {beams}]"),
        click.option(
            "--length-penalty",
            metavar="A",
            default=1.0,
            show_default=True,
            help="Beams are ranked by log probability / length ** A.",
        ),
        click.option("--temperature", metavar="T", type=float, help="Sample; 0 is greedy."),
        click.option("--top-k", metavar="K", type=int, help="Sample from the K likeliest tokens."),
        click.option(
            "--top-p", metavar="P", type=float, help="Sample from the likeliest P of all."
        ),
        seed,
        precision,
        device,
    )


def output(*more_formats: str) -> Callable[[Command], Command]:
    """The command gets these three as one argument, `to`."""
    return together(
        click.option(
            "--format",
            "form",
            type=click.Choice(["text", "json", "jsonl", "csv", "tsv", "html", *more_formats]),
            help="[default: by the ending of --output, or else text]",
        ),
        click.option("--output", metavar="FILE", help="Write here, not to standard output."),
        quiet,
        _as_destination,
    )


def _as_destination(command: Command) -> Command:
    @wraps(command)
    def run(form: str | None, output: str | None, quiet: bool, **others: Any) -> Any:
        return command(to=Destination.of(form, output, quiet), **others)

    return run
