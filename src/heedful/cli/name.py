"""`heedful name`."""

from __future__ import annotations

import sys
from typing import Any

import click

import heedful
from heedful.cli import options
from heedful.cli.output import BAD_INPUT, FINDINGS, complain, counted, emit, format_for, inform


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--top", metavar="K", type=int, default=3, show_default=True, help="Suggestions a function."
)
@click.option("--check", is_flag=True, help="Report only names that mislead, and exit 1 if any do.")
@click.option("--baseline", metavar="FILE", help="With --check: leave out the findings in FILE.")
@click.option("--update-baseline", is_flag=True, help="Write today's findings to --baseline.")
@click.option(
    "--threshold",
    metavar="P",
    type=click.FloatRange(0, 1),
    help="The confidence that counts as confident.  [default: the model's]",
)
@options.model
@options.stdin_filename
@options.reading
@options.output("text", "jsonl", "csv", "html", "sarif")
def name(
    paths: tuple[str, ...],
    check: bool,
    baseline: str | None,
    update_baseline: bool,
    form: str | None,
    output: str | None,
    quiet: bool,
    **settings: Any,
) -> None:
    """Suggest names for the functions of source files and folders.

    Reads Java, C#, Python, JavaScript, TypeScript, Go, Rust, C and C++. The model never sees a
    function's own name.
    """
    if update_baseline and not baseline:
        raise click.UsageError("--update-baseline needs --baseline FILE")
    if baseline and not check:
        raise click.UsageError("--baseline goes with --check")
    if baseline and update_baseline:
        sys.exit(_update_baseline(baseline, paths, settings, quiet))

    settings["excerpts"] = format_for(form, output) == "html"
    if check:
        accepted = heedful.Baseline(baseline) if baseline else None
        totals = emit(heedful.check(paths, baseline=accepted, **settings), form, output, True)
        inform(counted(totals.functions, "misleading name"), quiet)
    else:
        totals = emit(heedful.name(paths, **settings), form, output)
        inform(f"{counted(totals.functions, 'function')}, {totals.confident:,} confident", quiet)
    sys.exit(BAD_INPUT if totals.errors else FINDINGS if check and totals.functions else 0)


def _update_baseline(
    file: str, paths: tuple[str, ...], settings: dict[str, Any], quiet: bool
) -> int:
    records = list(heedful.check(paths, **settings))
    if errors := [record for record in records if isinstance(record, heedful.Error)]:
        for error in errors:
            complain(f"{error.path}: {error.message}")
        complain(f"{file}: not updated, because it would lose those files' findings")
        return BAD_INPUT
    written = heedful.Baseline.write(file, (r for r in records if isinstance(r, heedful.Function)))
    inform(f"{file}: accepted {counted(len(written), 'finding')}", quiet)
    return 0
