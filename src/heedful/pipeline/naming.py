"""Files in, predictions out, in order: workers read while this process runs the models."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from heedful.binary.answers import Answer
from heedful.binary.program import Program, Routine
from heedful.files.errors import HeedfulError
from heedful.pipeline.namers import Namers
from heedful.pipeline.reading import Reading
from heedful.records import Error
from heedful.source.reading.reader import SourceFunction

if TYPE_CHECKING:
    from heedful.naming.model import NamePrediction


class NamedFunction(NamedTuple):
    path: str
    function: SourceFunction
    prediction: NamePrediction
    threshold: float | None


class NamedRoutine(NamedTuple):
    path: str
    program: Program
    routine: Routine
    answer: Answer
    threshold: float | None


def predictions(
    files: Sequence[Reading],
    models: Namers,
    *,
    top: int = 1,
    evidence: bool = False,
    misfit: bool = False,
) -> Iterator[list[NamedFunction] | list[NamedRoutine] | Error]:
    """For each file of a chunk. Their source functions share batches."""
    files = [(path, models.accepted(content)) for path, content in files]
    functions = [f for _, content in files if isinstance(content, list) for f in content]
    features = [function.contexts or function.features for function in functions]
    names = [function.example.name for function in functions] if misfit else None
    found = iter(
        models.source.predict(features, names, top=top, attention=evidence) if features else ()
    )
    for path, content in files:
        if isinstance(content, list):
            yield [NamedFunction(path, f, next(found), models.source.threshold) for f in content]
        elif isinstance(content, HeedfulError):
            yield Error(path=path, message=content.message)
        elif misfit:
            yield Error(path=path, message="only the names in source code can be checked")
        else:
            answers = zip(content.routines, models.binary.name(content, top, evidence), strict=True)
            yield [NamedRoutine(path, content, *both, models.binary.threshold) for both in answers]
