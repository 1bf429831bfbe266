"""`heedful diff`."""

from __future__ import annotations

from collections import Counter

import click

import heedful
from heedful.cli import options
from heedful.cli.output import Destination, counted, emit, inform, paths_besides


@click.command()
@click.argument("old", metavar="OLD")
@click.argument("new", metavar="NEW")
@click.option(
    "--write-symbols", metavar="OUT", help="Copy NEW to OUT, with OLD's names on the sure pairs."
)
@options.jobs
@options.output()
def diff(old: str, new: str, write_symbols: str | None, jobs: int | None, to: Destination) -> None:
    """Pair the functions of two builds of an executable, and show what changed.

    Neither needs symbols, and they may come from different compilers or processors. Text leaves out
    the functions that are the same.
    """
    statuses = Counter[str]()

    def job() -> list[heedful.FunctionPair]:
        from heedful.pipeline.symbols import check_symbols

        if write_symbols:
            check_symbols(new, write_symbols, paths_besides("write_symbols"))
        pairs = heedful.diff(old, new, jobs=jobs)
        statuses.update(pair.status for pair in pairs)
        if write_symbols:
            added = heedful.write_symbols(new, pairs, write_symbols)
            inform(f"{write_symbols}: added {counted(added, 'name')}", to.quiet)
        return pairs

    totals = emit(job, to, "pair")
    counts = (f"{statuses[one]:,} {one}" for one in ("same", "changed", "added", "removed"))
    inform(", ".join(counts), to.quiet or totals.is_cut_short)
