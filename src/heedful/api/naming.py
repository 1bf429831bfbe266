"""`name` and `check`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial
from typing import Unpack

from heedful.api.limits import check_top
from heedful.api.models import ModelLike, digest_of_model, namers_for, portable
from heedful.files.cache import ResultCache
from heedful.files.errors import HeedfulError
from heedful.files.inputs import Paths
from heedful.files.release import release_digest
from heedful.pipeline.baseline import Baseline
from heedful.pipeline.cache import remembered
from heedful.pipeline.naming import Request, name_files
from heedful.pipeline.sources import SourceOptions, Sources
from heedful.records import Error, Function


def name(
    paths: Paths,
    *,
    model: ModelLike | None = None,
    top: int = 3,
    context: bool = True,
    threshold: float | None = None,
    excerpts: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    device: str = "auto",
    cache: bool = True,
    **source_options: Unpack[SourceOptions],
) -> Iterator[Function | Error]:
    """Suggest names for every function of the source files and executables under `paths`.

    Without `context`, only a source function's signature and body are read. `threshold` replaces
    the confidence from which the model calls a suggestion `confident`. With `excerpts`, each record
    carries its code or call sites, and the attention on them. A file that cannot be read gives an
    `Error` record, and lines that cannot be parsed an `Unparsed` one. With `cache`, unchanged files
    are not named again, unless `model` is an object.
    """
    request = Request(top, context, threshold, excerpts, device, only_misleading=False)
    sources = Sources(paths, **source_options)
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
    jobs: int | None = None,
    scheduler: str | None = None,
    device: str = "auto",
    cache: bool = True,
    **source_options: Unpack[SourceOptions],
) -> Iterator[Function | Error]:
    """Like `name`, but only the source functions whose names mislead, with up to four suggestions.

    Those with a `heedful: ignore` comment, and those in `baseline`, are left out.
    """
    request = Request(top, context, threshold, excerpts, device, only_misleading=True)
    sources = Sources(paths, **source_options)
    for record in _records(sources, request, model, jobs, scheduler, cache):
        if isinstance(record, Error) or baseline is None or record not in baseline:
            yield record


def _records(
    sources: Sources,
    request: Request,
    model: ModelLike | None,
    jobs: int | None,
    scheduler: str | None,
    cache: bool,
) -> Iterator[Function | Error]:
    check_top(request.top)
    if request.threshold is not None and not 0 <= request.threshold <= 1:
        raise HeedfulError(f"the threshold is from 0 to 1, not {request.threshold}")
    models = namers_for(portable(model) if scheduler else model, request.device)
    inputs = sources.inputs(programs=True)
    run = partial(name_files, models=models, request=request, jobs=jobs, scheduler=scheduler)
    if cache and (model is None or isinstance(model, str | os.PathLike)):
        settings = [release_digest(), model and digest_of_model(model), request, sources.encoding]
        named = remembered(inputs, run, ResultCache("names", settings))
    else:
        named = run(inputs)
    for file in named:
        yield from [file] if isinstance(file, Error) else file
