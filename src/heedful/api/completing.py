"""`complete` and `surprises`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Unpack

from heedful.api.limits import check_top
from heedful.api.models import ModelLike, load_completer
from heedful.files.inputs import Paths
from heedful.pipeline.sources import SourceOptions, Sources
from heedful.records import Completion, Error
from heedful.source.completing.completions import completions
from heedful.source.completing.surprises import surprises_in


def complete(
    paths: Paths,
    *,
    at: tuple[int, int] | None = None,
    top: int = 5,
    model: ModelLike | None = None,
    excerpts: bool = False,
    device: str = "auto",
    **source_options: Unpack[SourceOptions],
) -> Iterator[Completion | Error]:
    """Ranked expressions for each `__HOLE__`, or for the one `at` a line and column of one file.

    Each hole is filled alone, and every candidate parses in its place. With `excerpts`, a record
    has the code around the hole, and each candidate has its nodes.
    """
    check_top(top)
    sources = Sources(paths, **source_options)
    load, typed = partial(load_completer, model, device), (*sources.paths, sources.stdin_filename)
    yield from completions(load, list(sources.inputs()), typed, at, top, excerpts)


def surprises(
    paths: Paths,
    *,
    top: int = 5,
    model: ModelLike | None = None,
    excerpts: bool = False,
    device: str = "auto",
    **source_options: Unpack[SourceOptions],
) -> Iterator[Completion | Error]:
    """Each file's `top` least likely expressions, least first, with what the model expected."""
    check_top(top)
    inputs = Sources(paths, **source_options).inputs()
    yield from surprises_in(partial(load_completer, model, device), inputs, top, excerpts)
