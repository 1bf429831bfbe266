"""Files in, predictions out, in order: workers read while this process runs the models."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from heedful.api.models import Models
from heedful.api.reading import Found, Reading
from heedful.binary.program import Program, Routine
from heedful.binary.verdicts import Verdict
from heedful.files.errors import HeedfulError
from heedful.report.records import Error
from heedful.source.reader import SourceFunction

if TYPE_CHECKING:
    from heedful.naming.model import Prediction

# Enough functions to sort into batches of like length, and few enough that results flow.
_CHUNK = 768


class NamedFunction(NamedTuple):
    path: str
    function: SourceFunction
    prediction: Prediction
    threshold: float | None


class NamedRoutine(NamedTuple):
    path: str
    program: Program
    routine: Routine
    verdict: Verdict
    threshold: float | None


def chunks_of(items: Iterable[Found], size: int) -> Iterator[list[Found]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, size)), [])


def in_chunks(files: Iterable[tuple[str, Found]]) -> Iterator[list[tuple[str, Found]]]:
    """Whole files, in order, with enough functions for some batches."""
    chunk, size = [], 0
    for path, found in files:
        chunk.append((path, found))
        if (size := size + 1 + (len(found) if isinstance(found, list) else 0)) >= _CHUNK:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def predictions(
    files: Iterable[Reading],
    models: Models,
    *,
    top: int = 1,
    evidence: bool = False,
    misfit: bool = False,
) -> Iterator[NamedFunction | NamedRoutine | Error]:
    waiting: list[tuple[str, SourceFunction]] = []

    def name_waiting() -> Iterator[NamedFunction]:
        if waiting:
            clues = [function.contexts or function.clues for _, function in waiting]
            names = [function.example.name for _, function in waiting] if misfit else None
            found = models.source.predict(clues, names, top=top, attention=evidence)
            for (path, function), prediction in zip(waiting, found, strict=True):
                yield NamedFunction(path, function, prediction, models.source.threshold)
            waiting.clear()

    models.warm_up()
    for path, content in files:
        if isinstance(content := models.accepted(content), list):
            for function in content:
                waiting.append((path, function))
                if len(waiting) == _CHUNK:
                    yield from name_waiting()
            continue
        yield from name_waiting()
        if isinstance(content, HeedfulError):
            yield Error(path=path, message=content.message)
        elif misfit:
            yield Error(path=path, message="only the names in source code can be checked")
        else:
            verdicts = models.binary.name(content, top, evidence)
            for routine, verdict in zip(content.routines, verdicts, strict=True):
                yield NamedRoutine(path, content, routine, verdict, models.binary.threshold)
    yield from name_waiting()
