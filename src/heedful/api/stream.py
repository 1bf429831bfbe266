"""Source files in, predictions out: workers parse while this process runs the model."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from heedful.files.errors import HeedfulError
from heedful.files.pool import available_cores
from heedful.report.records import Error
from heedful.source.reader import Reading, SourceFunction

if TYPE_CHECKING:
    from heedful.naming.namer import Namer, Prediction

Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

# Enough functions to sort into batches of like length, and few enough that results flow.
_CHUNK = 768


class Named(NamedTuple):
    path: str
    function: SourceFunction
    prediction: Prediction


def as_paths(paths: Paths) -> list[str]:
    return [os.fspath(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def predictions(
    files: Iterable[Reading],
    namer: Namer,
    *,
    top: int = 1,
    attention: bool = False,
    misfit: bool = False,
) -> Iterator[Named | Error]:
    for chunk in _chunks(files):
        functions = [entry for _, entry in chunk if isinstance(entry, SourceFunction)]
        names = [function.example.name for function in functions] if misfit else None
        with _half_the_cores():
            clues = [function.clues for function in functions]
            found = iter(namer.predict(clues, names, top=top, attention=attention))
        for path, entry in chunk:
            if isinstance(entry, HeedfulError):
                yield Error(path=path, message=entry.message)
            else:
                yield Named(path, entry, next(found))


def _chunks(files: Iterable[Reading]) -> Iterator[list[tuple[str, SourceFunction | HeedfulError]]]:
    chunk: list[tuple[str, SourceFunction | HeedfulError]] = []
    for path, result in files:
        entries: list[SourceFunction | HeedfulError] = (
            [result] if isinstance(result, HeedfulError) else [*result]
        )
        for entry in entries:
            chunk.append((path, entry))
            if len(chunk) == _CHUNK:
                yield chunk
                chunk = []
    yield chunk


@contextmanager
def _half_the_cores() -> Iterator[None]:
    """The workers need the other half, and torch's threads spin when they wait for a core."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(max(1, min(before, available_cores() // 2)))
    try:
        yield
    finally:
        torch.set_num_threads(before)
