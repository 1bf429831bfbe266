"""Executables in, overviews out. The decoder names only the functions that these point out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from heedful.binary.answers import NamedRoutine
from heedful.binary.formats.image import GO
from heedful.binary.namer import BinaryNamer
from heedful.binary.notebook import Notebook
from heedful.binary.overview.summary import Parts
from heedful.binary.program import Program
from heedful.binary.recognised import RecognisedProgram
from heedful.files.cache import ResultCache
from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input
from heedful.pipeline.programs import kept_work
from heedful.pipeline.reading import Options, reading
from heedful.records import Error, Overview


def overviews_of(
    inputs: Iterable[Input], namer: BinaryNamer, jobs: int | None
) -> Iterator[Overview | Error]:
    with reading(inputs, Options(context=False, warn=False), jobs) as files:
        for path, content in files:
            if isinstance(content, HeedfulError):
                yield Error(path=path, message=content.message)
            elif isinstance(content, list):
                yield Error(
                    path=path, message="is source code, and an overview is of an executable"
                )
            else:
                yield from (overview_of(path, one, namer) for one in content.slices)


def kept_overviews(item: Input, namer: BinaryNamer, cache: ResultCache) -> list[Overview | Error]:
    """Of one executable, whose analysis `name` and `search` then share."""
    with kept_work(item, namer, cache) as work:
        if isinstance(work, Error):
            return [work]
        slices = zip(work.program.slices, work.notebooks, strict=True)
        return [overview_of(item.path, one, namer, notebook) for one, notebook in slices]


def overview_of(
    path: str, program: Program, namer: BinaryNamer, notebook: Notebook | None = None
) -> Overview:
    routines = program.routines
    if program.written_in == GO:  # its table tells all that recognition could
        return Parts(program, [None] * len(routines)).overview(path, lambda _: {})
    known = RecognisedProgram.recalled(program, lambda: namer.recogniser, notebook or Notebook())

    def confident_names(addresses: set[int]) -> dict[int, str]:
        indexes = [n for n, routine in enumerate(routines) if routine.address in addresses]
        named = (
            NamedRoutine(path, program, routines[index], answer, namer.threshold).record(False)
            for index, answer in zip(indexes, namer.answers(known, indexes), strict=True)
        )
        return {one.address or 0: one.suggestions[0].name for one in named if one.confident}

    likenesses = list(map(known.likeness, range(len(routines))))
    return Parts(program, likenesses).overview(path, confident_names)
