"""From paths to the builds whose functions are paired, read in worker processes."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from itertools import chain
from typing import TYPE_CHECKING

from heedful.files.decoding import read_bytes, read_start
from heedful.files.errors import HeedfulError
from heedful.files.inputs import MAX_PROGRAM_BYTES, Input, is_machine_code
from heedful.pipeline.sources import Sources
from heedful.records import Error, Function, FunctionPair, Match, Suggestion
from heedful.source.reading.containers import START_BYTES
from heedful.workers.reading import in_workers

if TYPE_CHECKING:
    from heedful.binary.pairing.builds import Build


def builds_in(
    inputs: Iterable[Input], jobs: int | None
) -> Generator[tuple[str, list[Build]] | Error, None, None]:
    """For each file, a build for each processor that it has code for."""
    with in_workers(_read, inputs, jobs, _content_of) as files:
        for path, found in files:
            if isinstance(found, HeedfulError):
                yield Error(path=path, message=found.message)
            else:
                yield path, found


def diff_files(old: str, new: str, jobs: int | None) -> list[FunctionPair]:
    from heedful.binary.pairing.changes import pairs_of

    if old == new == "-":
        raise HeedfulError("standard input can be read only once")
    inputs = [next(Sources(one).inputs()) if one == "-" else Input(one) for one in (old, new)]
    for path in old, new:
        if path != "-" and not is_executable(path):  # say why before the other's long analysis
            _readable(*builds_in([Input(path)], 1))
    olds, news = map(_readable, list(builds_in(inputs, jobs)))
    alike = [(one, other) for other in news for one in olds if _processor(one) == _processor(other)]
    couples = alike or [(olds[0], other) for other in news]
    return [pair for one, other in couples for pair in pairs_of(old, one, new, other)]


def similar_in(
    file: str, address: int, sources: Sources, top: int, jobs: int | None
) -> list[Match | Error]:
    """The function at `address` of `file`, in each other program of `sources`."""
    from heedful.binary.pairing.finding import holder_of, matches_in
    from heedful.binary.pairing.traits import traits_of

    others = (item for real, item in sources.programs() if real != os.path.realpath(file))
    errors: list[Error] = []
    found: list[tuple[float, Match]] = []
    with closing(builds_in(chain([Input(file)], others), jobs)) as files:
        for build in _readable(next(files)):
            if (number := holder_of(build, address)) is not None:
                break
        else:
            raise HeedfulError(f"no function is at {address:#x}; `heedful name` lists them", file)
        home = traits_of(build)
        for other in files:
            if isinstance(other, Error):
                errors.append(other)
            else:
                for build in other[1]:
                    found += matches_in(other[0], build, home, number, top)
    return [*errors, *(match for _, match in sorted(found, key=lambda one: -one[0])[:top])]


def is_executable(file: str | os.PathLike[str]) -> bool:
    with suppress(OSError, ValueError, HeedfulError):  # its reader will report that
        return is_machine_code(read_start(os.fspath(file), START_BYTES))
    return False


def _readable(file: tuple[str, list[Build]] | Error) -> list[Build]:
    if isinstance(file, Error):
        raise HeedfulError(file.message, file.path)
    return file[1]


def as_functions(records: Iterable[Function | FunctionPair | Error]) -> Iterator[Function | Error]:
    """A pair becomes the new build's function, with the old one's name as its suggestion."""
    for record in records:
        if not isinstance(record, FunctionPair):
            yield record
        elif record.new_address is not None and record.name:
            yield _as_function(record, record.name)


def _as_function(pair: FunctionPair, name: str) -> Function:
    return Function(
        path=pair.new_path,
        language=pair.new_language,
        name=pair.new_name,
        address=pair.new_address,
        size=pair.new_size,
        suggestions=(Suggestion(name=name, words=(), confidence=pair.confidence),),
        confident=pair.confident,
        evidence=(),
    )


def _processor(build: Build) -> str:
    return build.language.partition("-")[2]


def _content_of(item: Input) -> bytes:
    if isinstance(item.content, HeedfulError):
        raise item.content
    return read_bytes(item.path, MAX_PROGRAM_BYTES) if item.content is None else item.content


def _read(item: Input) -> list[Build]:
    from heedful.binary.formats.loading import load
    from heedful.binary.pairing.builds import build_of

    return [build_of(image) for image in load(_content_of(item), item.path)]
