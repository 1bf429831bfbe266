"""Scoring namers, on source files, executables and extracted paths alike."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain

from heedful.binary.answers import is_scored, true_words
from heedful.binary.program import LANGUAGE
from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input
from heedful.naming.metrics import Outcome
from heedful.naming.scoring import Case, score
from heedful.pipeline.namers import Namers
from heedful.pipeline.naming import NamedFunction, NamedRoutine, predictions
from heedful.pipeline.reading import Options, reading
from heedful.records import Error, Metrics
from heedful.runtime.choices import Choices
from heedful.source.reading.languages import dialect_of
from heedful.workers.reading import in_chunks


def evaluate_namers(
    models: Namers, inputs: Iterable[Input], choices: Choices
) -> Iterator[Metrics | Error]:
    inputs = list(inputs)
    extracted = [item for item in inputs if item.content is None and dialect_of(item.path)]
    options = Options(choices.context, labelled=True).for_type(models.kind)
    with reading((i for i in inputs if i not in extracted), options, choices.jobs) as files:
        models.asked_for()  # loading is slow, so do it while the workers read
        named = (file for chunk in in_chunks(files) for file in predictions(chunk, models))
        found = (one for file in named for one in ([file] if isinstance(file, Error) else file))
        others = (_extracted_cases(item.path, models) for item in extracted)
        yield from score(chain(_cases(found), *others))


def _extracted_cases(path: str, models: Namers) -> Iterator[Case | Error]:
    try:
        if (dialect := dialect_of(path)) != models.dialect:
            raise HeedfulError(f"this needs a --model that was trained on {dialect} files")
        yield from models.asked_for().cases_in(path)
    except HeedfulError as error:
        yield Error(path=path, message=error.message)


def _cases(stream: Iterable[NamedFunction | NamedRoutine | Error]) -> Iterator[Case | Error]:
    for found in stream:
        if isinstance(found, Error):
            yield found
        elif isinstance(found, NamedFunction):
            _, function, prediction, threshold = found
            outcome = prediction.outcome(function.example.name)
            yield Case(function.language, outcome, threshold, function.is_accessor)
        elif is_scored(found.program, found.routine):
            best, labels = found.answer.guesses[0], found.program.labels[found.routine.address]
            outcome = Outcome(best.words, true_words(labels, best.words), best.confidence)
            yield Case(LANGUAGE, outcome, found.threshold)
