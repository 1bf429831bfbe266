"""`heedful similar`."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable
from typing import Any

import click
from click.core import ParameterSource

import heedful
from heedful.cli import options
from heedful.cli.output import (
    BAD_INPUT,
    FINDINGS,
    Destination,
    Totals,
    counted,
    emit,
    finish,
    inform,
    paths_besides,
)

_PLACE = re.compile(r"(.+?):([0-9]{1,9})(:[0-9]+)?:?", re.DOTALL)
_ADDRESS = re.compile(r"(.+):(0[xX]|sub_|FUN_)?([0-9a-fA-F]{1,16})", re.DOTALL)
_FOR_COPIES = ("check", "baseline", "update_baseline", "threshold", "min_lines")


@click.command()
@options.paths
@click.option("--top", metavar="K", type=int, help="How many.  [default: all groups; 10 functions]")
@click.option("--check", is_flag=True, help="Exit 1 if there are copies.")
@click.option("--baseline", metavar="FILE", help="Leave out the copies that FILE accepts.")
@click.option("--update-baseline", is_flag=True, help="Write today's copies to --baseline.")
@click.option(
    "--threshold",
    metavar="P",
    default=0.8,
    show_default=True,
    help="The least score of a copy, from 0.7 to 1.",
)
@click.option("--min-lines", metavar="N", default=1, help="Leave out shorter functions.")
@options.model("source-describer")
@options.source
@options.reading
@options.scheduler
@options.output("sarif")
def similar(paths: tuple[str, ...], top: int | None, to: Destination, **settings: Any) -> None:
    """List the groups of copied functions, renamed or lightly edited, largest first.

    With FILE:LINE before the paths, find the functions that do the same as that one, even under
    other names. With PROGRAM:ADDRESS, in hexadecimal, find that function in other executables.
    """
    place = _place(paths[0])
    if not place and len(paths) == 2 and any(map(_is_in_a_program, paths)):
        raise click.UsageError(
            "for an executable, give PROGRAM:ADDRESS first, in hexadecimal as `heedful name` lists "
            "it, and then the paths to look in"
        )
    if not place or os.path.exists(paths[0]):  # noqa: PTH110 (Path.exists may raise)
        _copies(paths, top, to, **settings)
        return
    context = click.get_current_context()
    if not (paths := paths[1:]):
        raise click.UsageError("after FILE:LINE, give the paths to look in")
    for name in _FOR_COPIES:
        del settings[name]
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            raise click.UsageError(f"--{name.replace('_', '-')} does not go with FILE:LINE")
    context.params["paths"] = paths  # from which the outputs tell whether anything was read
    settings |= {} if top is None else {"top": top}
    finish(lambda: heedful.similar(*place, paths, **settings), to, "match")


def _place(argument: str) -> tuple[str, int] | None:
    """A file, and a line or an address in it."""
    from heedful.pipeline.pairing import is_executable

    if (place := _ADDRESS.fullmatch(argument)) and (place[2] or is_executable(place[1])):
        return place[1], int(place[3], 16)
    return (place[1], int(place[2])) if (place := _PLACE.fullmatch(argument)) else None


def _is_in_a_program(argument: str) -> bool:
    """Whether it is an executable, or something after one and a colon."""
    from heedful.pipeline.pairing import is_executable

    return is_executable(argument) or is_executable(re.sub(r"(?<=..):.*", "", argument))


def _copies(
    paths: tuple[str, ...],
    top: int | None,
    to: Destination,
    check: bool,
    baseline: str | None,
    update_baseline: bool,
    **settings: Any,
) -> None:
    if update_baseline:
        if not baseline or click.get_current_context().params["output"]:
            raise click.UsageError(
                "--update-baseline needs --baseline FILE, and writes no --output"
            )
        _update_baseline(baseline, paths, settings, to.quiet)
        return

    def job() -> Iterable[heedful.Duplicate | heedful.Error]:
        accepted = heedful.Baseline(baseline) if baseline else None
        return heedful.duplicates(
            paths, top=top, baseline=accepted, excerpts=to.is_page, **settings
        )

    totals = emit(job, to, "duplicate")
    groups = counted(totals.results, "new group" if baseline else "group")
    inform(f"{groups} of copies", to.quiet or totals.is_cut_short)
    sys.exit(BAD_INPUT if totals.errors else FINDINGS if check and totals.results else 0)


def _update_baseline(
    file: str, paths: tuple[str, ...], settings: dict[str, Any], quiet: bool
) -> None:
    from heedful.pipeline.outputs import check_output

    check_output(file, paths_besides("baseline"))
    records = (totals := Totals()).count(lambda: heedful.duplicates(paths, **settings))
    groups = [record for record in records if isinstance(record, heedful.Duplicate)]
    if totals.errors or not totals.has_read():
        cause = "it would lose those files' copies" if totals.errors else "nothing was read"
        raise heedful.HeedfulError(f"not updated, because {cause}", file)
    heedful.Baseline.write_copies(file, groups, paths)
    inform(f"{file}: accepted {counted(len(groups), 'group')} of copies", quiet)
