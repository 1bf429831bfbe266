"""Progress on standard error: live on a terminal, and elsewhere a line now and then."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from heedful.cli.output import inform

_SECONDS_A_LINE = 30


@contextmanager
def counter(quiet: bool) -> Iterator[Callable[[str], None]]:
    """For work of unknown size."""
    from rich.console import Console

    console, last = Console(stderr=True), time.monotonic()
    if console.is_terminal and not quiet:
        with console.status("reading") as status:
            yield status.update
        return

    def show(text: str) -> None:
        nonlocal last
        if time.monotonic() - last > _SECONDS_A_LINE:
            last = time.monotonic()
            inform(text, quiet)

    yield show


@contextmanager
def progress_bar(quiet: bool) -> Iterator[Callable[[float, Mapping[str, float]], None]]:
    """A bar on a terminal; elsewhere, a line for each tenth of the run."""
    from rich.console import Console
    from rich.progress import Progress

    console, tenths = Console(stderr=True), 0
    with Progress(console=console, transient=True, disable=quiet or not console.is_terminal) as bar:
        line = bar.add_task("reading", total=None)

        def watch(done: float, figures: Mapping[str, float]) -> None:
            nonlocal tenths
            status = f"step {figures['step']:,}, loss {figures['loss']:.2f}"
            bar.update(line, total=1, completed=done, description=status)
            if not console.is_terminal and int(10 * done) > tenths:
                tenths = int(10 * done)
                inform(f"{min(done, 1):4.0%}  {status}", quiet)

        yield watch
