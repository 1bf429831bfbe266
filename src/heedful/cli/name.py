"""`heedful name`."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from typing import Any

import click

import heedful
from heedful.cli import options
from heedful.cli.output import (
    BAD_INPUT,
    FINDINGS,
    SCRIPTS,
    Destination,
    Totals,
    counted,
    emit,
    inform,
    paths_besides,
)
from heedful.cli.progress import file_progress


@click.command()
@options.paths
@click.option(
    "--top", metavar="K", type=int, default=3, show_default=True, help="Suggestions a function."
)
@click.option(
    "--check", is_flag=True, help="Report names that the code contradicts; exit 1 if any."
)
@click.option("--since", metavar="GIT_REF", help="With --check: only the functions that changed.")
@click.option("--baseline", metavar="FILE", help="With --check: leave out the findings in FILE.")
@click.option("--update-baseline", is_flag=True, help="Write today's findings to --baseline.")
@click.option(
    "--threshold",
    metavar="P",
    type=float,
    help="The confidence that counts as confident  [default: the model's]; or with --check, the "
    "least score to report  [default: 0.5].",
)
@click.option("--own", is_flag=True, help="Leave out an executable's library code.")
@click.option(
    "--known",
    metavar="FILE",
    multiple=True,
    help="Names that you know in an executable: nm's output, a linker map, or a list of functions "
    "from Ghidra, IDA, radare2 or heedful. The others are named from them.",
)
@click.option(
    "--advise",
    metavar="N",
    type=int,
    help="List only the N functions of an executable that would teach the most if you named them.",
)
@click.option(
    "--write-symbols",
    metavar="OUT",
    help="Copy an executable, a minified script or decompiled C to OUT, with the confident names. "
    "For obfuscated Java, a file or a folder, OUT is a ProGuard mapping.",
)
@options.model()
@options.source
@options.context
@options.reading
@options.scheduler
@click.option(
    "--cache/--no-cache", default=True, help="Keep results, and name only the files that changed."
)
@options.output("sarif", *SCRIPTS)
def name(
    paths: tuple[str, ...],
    check: bool,
    since: str | None,
    baseline: str | None,
    update_baseline: bool,
    known: tuple[str, ...],
    advise: int | None,
    own: bool,
    write_symbols: str | None,
    to: Destination,
    **settings: Any,
) -> None:
    """Suggest names for the functions of source code and of stripped executables.

    Reads Java, C#, Python, JavaScript, TypeScript, Go, Rust, C and C++, and ELF, PE and Mach-O
    files for x86-64, x86 and AArch64. The model never sees a function's own name.
    """
    if update_baseline and (click.get_current_context().params["output"] or not baseline):
        raise click.UsageError("--update-baseline needs --baseline FILE, and writes no --output")
    if (baseline or since is not None) and not check:
        raise click.UsageError(f"--{'baseline' if baseline else 'since'} goes with --check")
    if update_baseline and since is not None:
        raise click.UsageError("--update-baseline judges every function, so it takes no --since")
    if write_symbols and (check or len(paths) > 1 or paths[0] == "-"):
        raise click.UsageError(
            "--write-symbols takes one file or one folder of Java, and no --check"
        )
    if check and (known or own or advise is not None):
        raise click.UsageError("--known, --own and --advise are for executables, not for --check")
    if write_symbols and advise is not None:
        raise click.UsageError("--write-symbols needs every function, so it takes no --advise")
    if baseline and update_baseline:
        _update_baseline(baseline, paths, settings, to.quiet)
        return

    settings["excerpts"] = to.is_page
    settings |= {} if check else {"known": known, "own": own, "advise": advise}

    def job() -> Iterable[heedful.Function | heedful.Error]:
        if check:
            accepted = heedful.Baseline(baseline) if baseline else None
            return heedful.check(paths, baseline=accepted, since=since, **settings)
        if write_symbols:
            return _with_symbols(paths[0], write_symbols, settings, to.quiet)
        return heedful.name(paths, **settings)

    with file_progress(to.quiet):
        totals = emit(job, to, findings=check)
    summary = counted(totals.results, "misleading name" if check else "function")
    summary += f", {totals.confident:,} confident" * (not check)
    summary += f"; {counted(totals.unparsed, 'region')} not parsed" * bool(totals.unparsed)
    inform(summary, to.quiet or totals.is_cut_short)
    sys.exit(BAD_INPUT if totals.errors else FINDINGS if check and totals.results else 0)


def _with_symbols(
    path: str, out: str, settings: dict[str, Any], quiet: bool
) -> list[heedful.Function | heedful.Error]:
    from heedful.pipeline.symbols import check_symbols

    reading = {key: settings[key] for key in ("exclude", "encoding")}
    check_symbols(path, out, paths_besides("write_symbols"), **reading)
    records = list(heedful.name(path, **settings))
    if any(type(record) is heedful.Error for record in records):  # `Unparsed` only warns
        inform(f"{out}: not written", quiet)
    else:
        added = heedful.write_symbols(path, records, out, **reading)
        inform(f"{out}: added {counted(added, 'name')}", quiet)
    return records


def _update_baseline(
    file: str, paths: tuple[str, ...], settings: dict[str, Any], quiet: bool
) -> None:
    from heedful.pipeline.outputs import check_output

    def findings() -> Iterator[heedful.Function]:
        records = (totals := Totals()).count(lambda: heedful.check(paths, **settings))
        yield from (record for record in records if isinstance(record, heedful.Function))
        if totals.errors or not totals.has_read():
            cause = "it would lose those files' findings" if totals.errors else "nothing was read"
            raise heedful.HeedfulError(f"not updated, because {cause}", file)

    check_output(file, paths_besides("baseline"))
    written = heedful.Baseline.write(file, findings(), paths)
    inform(f"{file}: accepted {counted(len(written), 'finding')}", quiet)
