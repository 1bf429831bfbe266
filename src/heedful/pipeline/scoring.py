"""Scoring namers, on source files, executables and extracted paths alike."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain

from heedful.binary.answers import NamedRoutine
from heedful.files.errors import HeedfulError
from heedful.naming.scoring import Case, score
from heedful.pipeline.namers import Namers
from heedful.pipeline.naming import predictions
from heedful.pipeline.reading import Options, reading
from heedful.pipeline.sources import Sources
from heedful.records import Error, Metrics
from heedful.runtime.choices import Choices
from heedful.source.answers import NamedFunction
from heedful.source.reading.languages import dialect_of
from heedful.workers.reading import in_chunks


def evaluate_namers(
    models: Namers, sources: Sources, choices: Choices
) -> Iterator[Metrics | Error]:
    inputs = list(
        sources.in_projects(models.groups, choices.context, programs=True, jobs=choices.jobs)
    )
    extracted = [item for item in inputs if item.content is None and dialect_of(item.path)]
    options = Options(choices.context, labelled=True, groups=models.groups).for_type(models.kind)
    with reading((i for i in inputs if i not in extracted), options, choices.jobs) as files:
        models.asked_for()  # loading is slow, so do it while the workers read
        named = (file for chunk in in_chunks(files) for file in predictions(chunk, models))
        others = (_extracted_cases(item.path, models) for item in extracted)
        yield from score(chain(_cases(named), *others))


def _cases(
    files: Iterable[list[NamedFunction] | list[NamedRoutine] | Error],
) -> Iterator[Case | Error]:
    for file in files:
        yield from [file] if isinstance(file, Error) else filter(None, (f.case() for f in file))


def _extracted_cases(path: str, models: Namers) -> Iterator[Case | Error]:
    try:
        if (dialect := dialect_of(path)) != models.dialect:
            raise HeedfulError(f"this needs a --model that was trained on {dialect} files")
        yield from models.asked_for().cases_in(path)
    except HeedfulError as error:
        yield Error(path=path, message=error.message)
