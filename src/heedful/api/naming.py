"""`name` and `check`."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Unpack

from heedful.api.limits import check_top
from heedful.api.models import (
    BINARY_NAMER,
    ModelLike,
    groups_of,
    namers_for,
    portable,
    versions_of,
)
from heedful.binary.known.listings import NameList, listing_of, read_listing
from heedful.files.cache import ResultCache
from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input, Paths, arguments_of
from heedful.pipeline.baseline import Baseline
from heedful.pipeline.cache import remembered
from heedful.pipeline.naming import Named, Request, name_files
from heedful.pipeline.programs import is_one_program, name_programs
from heedful.pipeline.sources import SourceOptions, Sources
from heedful.records import Error, Function


def name(
    paths: Paths,
    *,
    known: Paths | Mapping[int, str] = (),
    advise: int | None = None,
    own: bool = False,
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

    `known` gives names to the functions of one executable, from which the others are named better:
    files that list them, as nm, a linker or a disassembler does, or the names by address. With
    `advise`, only so many functions are given: those whose names would teach the most, best first.
    With `own`, the functions that have a `library` are left out.
    """
    request = Request(top, context, threshold, excerpts, device, advise, own and advise is not None)
    sources = Sources(paths, **source_options)
    listings = _listings(known, sources)
    run = _runner(name_files, request, model, sources, jobs, scheduler, cache, listings)
    inputs = sources.in_projects(groups_of(model), context, programs=True, jobs=jobs, cache=cache)
    for file in run(inputs):
        if isinstance(file, Error):
            yield file
        else:
            yield from file.unparsed
            yield from (one for one in file.functions if not (own and one.library))


def check(
    paths: Paths,
    *,
    baseline: Baseline | None = None,
    since: str | None = None,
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
    """Like `name`, but only the source functions whose code contradicts their names, worst first.

    Each has its `word`, what fits `instead`, and a `score` of at least `threshold`. Those with a
    `heedful: ignore` comment, and those in `baseline`, are left out. With `since`, a git ref, only
    the functions that have changed are judged.
    """
    from heedful.pipeline.checking import changed_since, check_files, worst_first

    request = Request(top, context, threshold, excerpts, device)
    sources = Sources(paths, **source_options)
    run = _runner(check_files, request, model, sources, jobs, scheduler, cache)
    # Each file alone, so that a hook, which is given a few, finds what a run on all of them does.
    inputs = sources.inputs(programs=True)
    yield from worst_first(run, inputs, changed_since(since, sources.paths), baseline)


def _listings(known: Paths | Mapping[int, str], sources: Sources) -> list[NameList]:
    if not known:
        return []
    if len(sources.paths) != 1 or Path(sources.paths[0]).is_dir():
        raise HeedfulError("known names go with one executable, not with several or with a folder")
    if isinstance(known, Mapping):
        return [listing_of(known)]
    if [*sources.paths, *(files := arguments_of(known))].count("-") > 1:
        raise HeedfulError("standard input can be read only once")
    return [read_listing(file, sources.paths[0]) for file in files]


def _runner(
    job: Callable[..., Generator[Named, None, None]],
    request: Request,
    model: ModelLike | None,
    sources: Sources,
    jobs: int | None,
    scheduler: str | None,
    cache: bool,
    known: Sequence[NameList] = (),
) -> Callable[[Iterable[Input]], Iterator[Named]]:
    check_top(request.top)
    if request.advise is not None and request.advise < 1:
        raise HeedfulError(f"advice is for 1 function or more, not {request.advise}")
    if request.threshold is not None and not 0 <= request.threshold <= 1:
        raise HeedfulError(f"the threshold is from 0 to 1, not {request.threshold}")
    models = namers_for(portable(model) if scheduler else model, request.device)
    run = partial(job, models=models, request=request, jobs=jobs, scheduler=scheduler)
    versions = versions_of(model, request.device) if cache else []
    is_usual = models.kind is None or models.kind.name == BINARY_NAMER
    if job is name_files and is_usual and not scheduler and is_one_program(sources.paths):
        work = ResultCache("programs", versions) if versions else None
        run = partial(name_programs, models=models, request=request, known=known, cache=work)
    elif known:
        run = partial(run, known=known)
    if known or not versions:
        return run
    settings = [job.__name__, *versions, request, sources.encoding]
    return partial(remembered, name=run, cache=ResultCache("names", settings))
