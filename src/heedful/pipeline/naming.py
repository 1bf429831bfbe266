"""Files in, records out, in order: workers read while this process runs the models."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from heedful.binary.advice import advised
from heedful.binary.answers import NamedRoutine
from heedful.binary.known.listings import NameList
from heedful.binary.known.placing import with_known
from heedful.binary.overview.summary import named_routines
from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input
from heedful.pipeline.namers import Namers
from heedful.pipeline.progress import in_slices
from heedful.pipeline.reading import Options, Reading, reading
from heedful.records import Error, Function, Unparsed
from heedful.source.answers import NamedFunction
from heedful.source.placeholders.rounds import named_in_rounds
from heedful.source.reading.inputs import unparsed_in
from heedful.workers.executor import executor_for
from heedful.workers.reading import in_chunks

if TYPE_CHECKING:
    from heedful.naming.model import NamePrediction


class FileRecords(NamedTuple):
    unparsed: list[Unparsed]
    functions: list[Function]
    # From `check`: for each function that was judged, its name's line, its first and its last.
    judged: Sequence[tuple[int, int, int]] = ()


Named: TypeAlias = FileRecords | Error


class Request(NamedTuple):
    """With the model, all that a file's records depend on."""

    top: int
    context: bool
    threshold: float | None
    excerpts: bool
    device: str
    advise: int | None = None
    own: bool = False  # advise only on the author's code


def name_files(
    inputs: Iterable[Input],
    models: Namers,
    request: Request,
    jobs: int | None,
    scheduler: str | None,
    known: Sequence[NameList] = (),
) -> Generator[Named, None, None]:
    options = Options(
        request.context, request.excerpts, evidence=True, warn=False, groups=models.groups
    )
    with (
        executor_for(jobs, scheduler) as executor,
        reading(inputs, options.for_type(models.kind), executor) as files,
    ):
        if not executor.is_remote:  # loading is slow, so do it while the workers read
            _ = models.asked_for() or models.source
        chunks = in_chunks(_informed(files, known) if known or request.advise else files)
        for chunk in executor.run(partial(_name_chunk, models, request), chunks):
            yield from chunk


def _informed(files: Iterable[Reading], known: Sequence[NameList]) -> Iterator[Reading]:
    for path, content in files:
        if isinstance(content, list):
            raise HeedfulError("known names and advice are for executables, not source code", path)
        yield path, content if isinstance(content, HeedfulError) else with_known(content, known)


def predictions(
    files: Sequence[Reading],
    models: Namers,
    *,
    top: int = 1,
    evidence: bool = False,
) -> Iterator[list[NamedFunction] | list[NamedRoutine] | Error]:
    """For each file of a chunk. Their source functions share batches."""
    files = [(path, models.accepted(content)) for path, content in files]
    sources = [(path, content) for path, content in files if isinstance(content, list)]

    def predict(inputs: list[Any], kind: str) -> list[NamePrediction]:
        from heedful.naming.model import BEAMS  # a run from the cache needs no model

        wanted = top + (top > BEAMS)  # a spare, should one be a keyword
        ask = partial(models.source.predict, top=wanted, attention=evidence, kind=kind)
        return in_slices(ask, inputs, files[-1][0])

    found = iter(named_in_rounds(sources, models.source, predict) if sources else ())
    for path, content in files:
        if isinstance(content, list):
            yield next(found)
        elif isinstance(content, HeedfulError):
            yield Error(path=path, message=content.message)
        else:
            yield [
                routine
                for one in content.slices
                for routine in named_routines(
                    path, one, models.binary.name(one, top, evidence), models.binary.threshold
                )
            ]


def _name_chunk(models: Namers, request: Request, files: list[Reading]) -> list[Named]:
    named = predictions(files, models, top=request.top, evidence=True)
    return [
        file
        if isinstance(file, Error)
        else FileRecords(unparsed_in(*read), records_of(file, request))
        for read, file in zip(files, named, strict=True)
    ]


def records_of(named: Sequence[NamedFunction | NamedRoutine], request: Request) -> list[Function]:
    if request.advise is None:
        return [_record(one, request) for one in named]
    routines = (one for one in named if isinstance(one, NamedRoutine))
    slices = (list(own) for _, own in groupby(routines, lambda one: one.program.language))
    return [
        record
        for own in slices
        for record in advised(
            own[0].program, [_record(r, request) for r in own], request.advise, request.own
        )
    ]


def _record(found: NamedFunction | NamedRoutine, request: Request) -> Function:
    if request.threshold is not None:
        found = found._replace(threshold=request.threshold)
    if isinstance(found, NamedFunction):
        return found.record(request.top)
    return found.record(request.excerpts)
