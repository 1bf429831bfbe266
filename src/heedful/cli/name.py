"""`heedful name`."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

import heedful
from heedful.cli import options
from heedful.cli.output import (
    BAD_INPUT,
    FINDINGS,
    complain,
    counted,
    emit,
    format_for,
    inform,
    refuse_overwriting,
)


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
    type=float,
    help="The confidence that counts as confident.  [default: the model's]",
)
@click.option(
    "--write-symbols",
    metavar="OUT",
    help="Copy the executable to OUT, with the confident names as symbols.",
)
@options.model()
@options.stdin_filename
@options.encoding
@options.context
@options.reading
@options.scheduler
@click.option(
    "--cache/--no-cache", default=True, help="Keep results, and name only the files that changed."
)
@options.output("text", "jsonl", "csv", "html", "sarif")
def name(
    paths: tuple[str, ...],
    check: bool,
    baseline: str | None,
    update_baseline: bool,
    write_symbols: str | None,
    form: str | None,
    output: str | None,
    quiet: bool,
    **settings: Any,
) -> None:
    """Suggest names for the functions of source code and of stripped executables.

    Reads Java, C#, Python, JavaScript, TypeScript, Go, Rust, C and C++, and x86-64 ELF files. The
    model never sees a function's own name.
    """
    if update_baseline and (output or not baseline):
        raise click.UsageError("--update-baseline needs --baseline FILE, and writes no --output")
    if baseline and not check:
        raise click.UsageError("--baseline goes with --check")
    if write_symbols and (check or len(paths) > 1 or paths[0] == "-" or Path(paths[0]).is_dir()):
        raise click.UsageError("--write-symbols takes one executable, and no --check")
    if write_symbols and output and Path(write_symbols).resolve() == Path(output).resolve():
        raise click.UsageError("--write-symbols and --output need different files")
    if baseline and update_baseline:
        sys.exit(_update_baseline(baseline, paths, settings, quiet))
    refuse_overwriting(output, paths)
    refuse_overwriting(write_symbols, paths)

    settings["excerpts"] = format_for(form, output) == "html"
    records: Iterable[heedful.Function | heedful.Error]
    if check:
        accepted = heedful.Baseline(baseline) if baseline else None
        records = heedful.check(paths, baseline=accepted, **settings)
    else:
        records = heedful.name(paths, **settings)
    if write_symbols:
        records = list(records)
        if not any(isinstance(record, heedful.Error) for record in records):
            added = heedful.write_symbols(paths[0], records, write_symbols)
            inform(f"{write_symbols}: added {counted(added, 'name')}", quiet)
    totals = emit(records, form, output, findings=check)
    summary = counted(totals.results, "misleading name" if check else "function")
    inform(
        summary + f", {totals.confident:,} confident" * (not check), quiet or totals.is_cut_short
    )
    sys.exit(BAD_INPUT if totals.errors else FINDINGS if check and totals.results else 0)


def _update_baseline(
    file: str, paths: tuple[str, ...], settings: dict[str, Any], quiet: bool
) -> int:
    records = list(heedful.check(paths, **settings))
    if errors := [record for record in records if isinstance(record, heedful.Error)]:
        for error in errors:
            complain(str(error))
        complain(f"{file}: not updated, because it would lose those files' findings")
        return BAD_INPUT
    written = heedful.Baseline.write(
        file, (r for r in records if isinstance(r, heedful.Function)), paths
    )
    inform(f"{file}: accepted {counted(len(written), 'finding')}", quiet)
    return 0
