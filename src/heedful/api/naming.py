"""`name` and `check`."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from heedful.api.baseline import Baseline
from heedful.api.limits import check_top
from heedful.api.models import ModelLike, digest_of_model, namers_for, portable
from heedful.files.cache import ResultCache
from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input, Paths
from heedful.files.release import release_digest
from heedful.pipeline.cache import Named, remembered
from heedful.pipeline.namers import Namers
from heedful.pipeline.naming import NamedFunction, NamedRoutine, predictions
from heedful.pipeline.presenting import binary_record, source_record
from heedful.pipeline.reading import Options, Reading, reading
from heedful.pipeline.sources import Sources
from heedful.records import Error, Function
from heedful.source.reading.inputs import unparsed_in
from heedful.workers.executor import executor_for
from heedful.workers.reading import in_chunks


class _Request(NamedTuple):
    """With the model, all that a file's records depend on."""

    top: int
    context: bool
    threshold: float | None
    excerpts: bool
    device: str
    only_misleading: bool


def name(
    paths: Paths,
    *,
    model: ModelLike | None = None,
    top: int = 3,
    context: bool = True,
    threshold: float | None = None,
    excerpts: bool = False,
    exclude: Iterable[str] = (),
    stdin_filename: str | None = None,
    encoding: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    device: str = "auto",
    cache: bool = True,
) -> Iterator[Function | Error]:
    """Suggest names for every function of the source files and executables under `paths`.

    Without `context`, only a source function's signature and body are read. `threshold` replaces
    the confidence from which the model calls a suggestion `confident`. With `excerpts`, each record
    carries its code or call sites, and the attention on them. A file that cannot be read gives an
    `Error` record, and lines that cannot be parsed an `Unparsed` one. With `cache`, unchanged files
    are not named again, unless `model` is an object.
    """
    request = _Request(top, context, threshold, excerpts, device, only_misleading=False)
    sources = Sources(paths, exclude, stdin_filename, encoding)
    yield from _records(sources, request, model, jobs, scheduler, cache)


def check(
    paths: Paths,
    *,
    baseline: Baseline | None = None,
    model: ModelLike | None = None,
    top: int = 3,
    context: bool = True,
    threshold: float | None = None,
    excerpts: bool = False,
    exclude: Iterable[str] = (),
    stdin_filename: str | None = None,
    encoding: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    device: str = "auto",
    cache: bool = True,
) -> Iterator[Function | Error]:
    """Like `name`, but only the source functions whose names mislead, with up to four suggestions.

    Those with a `heedful: ignore` comment, and those in `baseline`, are left out.
    """
    request = _Request(top, context, threshold, excerpts, device, only_misleading=True)
    sources = Sources(paths, exclude, stdin_filename, encoding)
    for record in _records(sources, request, model, jobs, scheduler, cache):
        if isinstance(record, Error) or baseline is None or record not in baseline:
            yield record


def _records(
    sources: Sources,
    request: _Request,
    model: ModelLike | None,
    jobs: int | None,
    scheduler: str | None,
    cache: bool,
) -> Iterator[Function | Error]:
    check_top(request.top)
    if request.threshold is not None and not 0 <= request.threshold <= 1:
        raise HeedfulError(f"the threshold is from 0 to 1, not {request.threshold}")
    models, inputs = namers_for(model, request.device), sources.inputs(programs=True)
    options = Options(request.context, request.excerpts, evidence=True, warn=False).for_type(
        models.kind
    )

    def name_files(items: Iterable[Input]) -> Generator[Named, None, None]:
        with executor_for(jobs, scheduler) as executor, reading(items, options, executor) as files:
            used = namers_for(portable(model), request.device) if executor.is_remote else models
            if not executor.is_remote:
                models.asked_for()  # loading is slow, so do it while the workers read
            for chunk in executor.run(partial(_name_chunk, used, request), in_chunks(files)):
                yield from chunk

    if cache and (model is None or isinstance(model, str | os.PathLike)):
        settings = [release_digest(), model and digest_of_model(model), request, sources.encoding]
        named = remembered(inputs, name_files, ResultCache("names", settings))
    else:
        named = name_files(inputs)
    for file in named:
        yield from [file] if isinstance(file, Error) else file


def _name_chunk(models: Namers, request: _Request, files: list[Reading]) -> list[Named]:
    # To check, the beam keeps its usual width, so that `top` cannot change what is found.
    is_check, top = request.only_misleading, 1 if request.only_misleading else request.top
    named = predictions(files, models, top=top, evidence=True, misfit=is_check)
    return [
        file
        if isinstance(file, Error)
        else [
            *unparsed_in(*read),
            *(_record(one, request) for one in file if not is_check or _misleads(one, models)),
        ]
        for read, file in zip(files, named, strict=True)
    ]


def _misleads(found: NamedFunction | NamedRoutine, models: Namers) -> bool:
    if (limit := models.source.calibration.misleading_from) is None:
        raise HeedfulError("this model was trained on too few functions to judge names")
    assert isinstance(found, NamedFunction)
    return found.prediction.misfit >= limit and not found.function.is_ignored


def _record(found: NamedFunction | NamedRoutine, request: _Request) -> Function:
    if request.threshold is not None:
        found = found._replace(threshold=request.threshold)
    if isinstance(found, NamedFunction):
        return source_record(found, request.top)
    return binary_record(found, request.excerpts)
