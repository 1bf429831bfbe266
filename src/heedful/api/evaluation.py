"""`evaluate`: how well what a model says matches what the authors wrote."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from heedful.api.models import (
    COMPLETER_TYPES,
    TEXT_TYPES,
    ModelLike,
    Models,
    load_completer,
    load_model,
    located,
    type_of,
)
from heedful.binary.answers import is_scored, true_words
from heedful.binary.program import LANGUAGE
from heedful.files.errors import HeedfulError
from heedful.files.inputs import Paths, arguments_of
from heedful.naming.metrics import Outcome
from heedful.naming.scoring import Case, score
from heedful.pipeline.naming import NamedFunction, NamedRoutine, predictions
from heedful.pipeline.reading import Options, reading
from heedful.pipeline.sources import Sources
from heedful.records import Error, Metrics
from heedful.source.reading.languages import dialect_of
from heedful.workers.reading import in_chunks

_EXTRACTED_CHUNK = 1000


def evaluate(
    paths: Paths | Any,
    *,
    model: ModelLike | None = None,
    context: bool = True,
    column: str | None = None,
    target: str | None = None,
    split: str | None = None,
    nodes: str | None = None,
    precision: str = "float32",
    exclude: Iterable[str] = (),
    stdin_filename: str | None = None,
    encoding: str | None = None,
    jobs: int | None = None,
    device: str = "auto",
) -> Iterator[Metrics | Error]:
    """An `Error` for each unreadable file, then `Metrics` for each language and last for "all".

    Executables must have their symbols. Each is stripped in memory, and its exports are not scored.
    A describer is scored against the first sentences of doc comments, and a completer on a sample
    of the expressions. A text model takes the files that `train` would, and gives one `Metrics`;
    a graph model gives one for each part of a split.
    """
    if model is not None and type_of(model := located(model)) == "graph":
        from heedful.graph.scoring import evaluate_graphs

        if target or precision != "float32":
            raise HeedfulError("--target and --precision do not apply to a model of graphs")
        yield from evaluate_graphs(paths, model, split, column, nodes, encoding, jobs, device)
        return
    if split or nodes:
        raise HeedfulError("--split and --nodes apply only to a model of graphs")
    if model is not None and type_of(model) in TEXT_TYPES:
        from heedful.text.corpus import TextOptions
        from heedful.text.scoring import evaluate_text

        loaded = load_model(model, device=device, precision=precision)
        yield from evaluate_text(loaded, arguments_of(paths), TextOptions(column, target, encoding))
        return
    if column or target or precision != "float32":
        raise HeedfulError("--column, --target and --precision do not apply to a model of code")
    sources = Sources(paths, exclude, stdin_filename, encoding)
    if model is not None and type_of(model) == "describer":
        from heedful.api.describing import described, score_sentences

        yield from score_sentences(
            described(sources.inputs(), model, jobs, device, for_scoring=True)
        )
        return
    if model is not None and type_of(model) in COMPLETER_TYPES:
        from heedful.source.completing.scoring import evaluate_completer

        yield from evaluate_completer(load_completer(model, device), sources.inputs(), jobs)
        return
    models, arguments = Models(model, device), sources.paths
    extracted = [argument for argument in arguments if dialect_of(argument)]
    inputs = sources.only(a for a in arguments if not dialect_of(a)).inputs(programs=True)
    with reading(inputs, Options(context, labelled=True, model_type=models.type), jobs) as files:
        others = (_extracted_cases(path, models) for path in extracted)
        models.warm_up()
        named = (file for chunk in in_chunks(files) for file in predictions(chunk, models))
        found = (one for file in named for one in ([file] if isinstance(file, Error) else file))
        yield from score(chain(_cases(found), *others))


def _extracted_cases(path: str, models: Models) -> Iterator[Case | Error]:
    from heedful.papers.paths.extracted import open_extracted

    try:
        if (dialect := dialect_of(path)) != models.dialect or dialect is None:
            raise HeedfulError(f"this needs a --model that was trained on {dialect} files")
        with open_extracted(path) as file:
            if complaint := file.complaint():
                yield Error(path=path, message=complaint)
            for start in range(0, len(file), _EXTRACTED_CHUNK):
                chunk = [file[index] for index in range(len(file))[start:][:_EXTRACTED_CHUNK]]
                found = models.source.predict([example.contexts for example in chunk])
                for (_, name), prediction in zip(chunk, found, strict=True):
                    yield Case(dialect[1:], prediction.outcome(name), models.source.threshold)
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
