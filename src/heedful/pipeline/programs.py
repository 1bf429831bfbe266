"""Name one executable, and keep the work, so that a run with a few more names is quick."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec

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


class _Work(NamedTuple):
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
    for item in inputs:
        place, work = cache and place_of(item, cache), None
        with suppress(msgspec.DecodeError):
            work = msgspec.json.decode(cache.read(place), type=_Work) if cache and place else None
        if isinstance(found := work or _analysed(item, models), Error):
            yield found
            continue
        model, slices = models.binary, with_known(found.program, known).slices
        named = [
            routine
            for one, notebook in zip(slices, found.notebooks, strict=True)
            for routine in named_routines(
                item.path, one, model.name(one, request.top, True, notebook), model.threshold
            )
        ]
        if (
            cache and place and (work or place == place_of(item, cache))
        ):  # unchanged while it was read
            with suppress(UnicodeError):
                cache.write(place, msgspec.json.encode(found))
        yield FileRecords([], records_of(named, request))


def _analysed(item: Input, models: Namers) -> _Work | Error:
    with reading([item], Options(), 1) as files:
        _ = models.binary.recogniser  # loading is slow, so do it while the worker reads
        ((_, content),) = files
    if isinstance(content, Program):
        return _Work(content, [Notebook() for _ in content.slices])
    cause = content.message if isinstance(content, HeedfulError) else "it changed as it was read"
    return Error(path=item.path, message=cause)
