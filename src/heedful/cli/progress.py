"""Progress on standard error: live on a terminal, and elsewhere a line now and then."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import PurePath

import click

from heedful.cli.output import inform
from heedful.report.safe import printable

_SECONDS_A_LINE, _BAR_WIDTH = 30, 30
_STATUS_WIDTH = 46  # a line that wraps cannot be erased
_ERASE = "\x1b[K"  # to the end of the line


@contextmanager
def counter(quiet: bool, seconds: float = _SECONDS_A_LINE) -> Iterator[Callable[[str], None]]:
    """Off a terminal, it shows a text only `seconds` after the last."""
    is_live, last = not quiet and _is_terminal(), time.monotonic()

    def show(text: str) -> None:
        nonlocal last
        if is_live:
            click.echo(f"\r{text}{_ERASE}", err=True, nl=False)
        elif time.monotonic() - last >= seconds:
            last = time.monotonic()
            inform(text, quiet)

    try:
        yield show
    finally:
        if is_live:
            show("")


@contextmanager
def progress_bar(quiet: bool) -> Iterator[Callable[[float, Mapping[str, float]], None]]:
    """A bar on a terminal; elsewhere, a line for each tenth of the run."""
    tenths = 0
    with counter(quiet, seconds=0) as show:

        def watch(done: float, figures: Mapping[str, float]) -> None:
            nonlocal tenths
            status = f"{min(done, 1):4.0%}  step {figures['step']:,}, loss {figures['loss']:.2f}"
            if _is_terminal():
                show(f"{_bar(done)} {status}")
            elif int(10 * done) > tenths:
                tenths = int(10 * done)
                show(status)

        yield watch


@contextmanager
def file_progress(quiet: bool) -> Iterator[None]:
    """A bar for each file that takes long. It is gone before the file's results are printed."""
    from heedful.pipeline.progress import watching

    with counter(quiet) as show:

        def watch(path: str, doing: str, done: float) -> None:
            status = f"{done:4.0%}  {doing} {printable(PurePath(path).name)}"
            if _is_terminal():
                show(f"{_bar(done)} {status[:_STATUS_WIDTH]}" if done < 1 else "")
            elif 0 < done < 1:
                show(status)

        with watching(watch):
            yield


def _bar(done: float) -> str:
    return f"[{'#' * int(_BAR_WIDTH * min(done, 1)):{_BAR_WIDTH}}]"


def _is_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()
