"""Keep the work on one executable, so that the next question about it is quick."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from heedful.binary.answers import Answer
from heedful.binary.known.listings import NameList
from heedful.binary.known.placing import with_known
from heedful.binary.notebook import Notebook
from heedful.binary.overview.summary import named_routines
from heedful.binary.program import Program
from heedful.files.cache import ResultCache
from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input
from heedful.pipeline.cache import place_of
from heedful.pipeline.namers import Namers
from heedful.pipeline.naming import FileRecords, Named, Request, records_of
from heedful.pipeline.reading import Options, reading
from heedful.pipeline.survey import PROGRAM, kind_of
from heedful.records import Error

if TYPE_CHECKING:
    from heedful.binary.namer import BinaryNamer

_USUAL_TOP = 3  # fewer cost no less, so all such runs share their notes


class Work(NamedTuple):
    program: Program  # without the user's names
    notebooks: list[Notebook]  # for each slice


def is_one_program(paths: Sequence[str]) -> bool:
    return len(paths) == 1 and paths[0] != "-" and kind_of(paths[0], is_thorough=True) == PROGRAM


def name_programs(
    inputs: Iterable[Input],
    models: Namers,
    request: Request,
    known: Sequence[NameList],
    cache: ResultCache | None,
) -> Generator[Named, None, None]:
    """What `name_files` gives, for executables and a `BinaryNamer` on this machine."""
    model, top = models.binary, max(request.top, _USUAL_TOP)
    for item in inputs:
        with kept_work(item, model, cache) as work:
            if isinstance(work, Error):
                yield work
                continue
            named = []
            slices = with_known(work.program, known).slices
            for one, notebook in zip(slices, work.notebooks, strict=True):
                answers = (
                    Answer(guesses[: request.top], evidence)
                    for guesses, evidence in model.name(one, top, True, notebook)
                )
                named += named_routines(item.path, one, answers, model.threshold)
        yield FileRecords([], records_of(named, request))


@contextmanager
def kept_work(item: Input, model: BinaryNamer, cache: ResultCache | None) -> Iterator[Work | Error]:
    """From the cache, or else analysed. What the block adds to its notebooks is kept too."""
    place, kept = cache and place_of(item, cache), None
    with suppress(msgspec.DecodeError):
        kept = msgspec.json.decode(cache.read(place), type=Work) if cache and place else None
    yield (work := kept or _analysed(item, model))
    # A file that changed as it was read has another place by now.
    if cache and place and isinstance(work, Work) and (kept or place == place_of(item, cache)):
        with suppress(UnicodeError):
            cache.write(place, msgspec.json.encode(work))


def _analysed(item: Input, model: BinaryNamer) -> Work | Error:
    with reading([item], Options(), 1) as files:
        _ = model.recogniser  # loading is slow, so do it while the worker reads
        ((_, content),) = files
    if isinstance(content, Program):
        return Work(content, [Notebook() for _ in content.slices])
    cause = content.message if isinstance(content, HeedfulError) else "it changed as it was read"
    return Error(path=item.path, message=cause)
