"""From paths to source functions and programs, read in worker processes."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeVar

from heedful.binary.formats.headers import ELF_MAGIC, other_format
from heedful.binary.program import Program
from heedful.files.decoding import MEGABYTE, read_bytes, read_start
from heedful.files.errors import HeedfulError, cause_of
from heedful.records import Unparsed
from heedful.report.safe import printable
from heedful.source.reading.containers import START_BYTES, UNKNOWN_ENDING, is_source, size_limit
from heedful.source.reading.languages import DIALECTS, dialect_of, plain_name
from heedful.source.reading.reader import Parsed, SourceFunction, read_source
from heedful.workers.executor import Executor, Local

if TYPE_CHECKING:
    from heedful.source.describing.reader import Subject

Found = TypeVar("Found")
Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Workers: TypeAlias = Executor | int | None  # a number is that of local processes
Content: TypeAlias = list[SourceFunction] | Program
Reading: TypeAlias = tuple[str, Content | HeedfulError]

PATH_MODELS = (*DIALECTS.values(), "diffuser")
MAX_PROGRAM_BYTES = 512 * MEGABYTE
SECONDS_A_FILE, SECONDS_A_MEGABYTE = 15, 20

_log = logging.getLogger("heedful")


class Input(NamedTuple):
    path: str
    content: bytes | HeedfulError | None = None  # None: read it from the path
    encoding: str | None = None


class Options(NamedTuple):
    context: bool = True
    excerpts: bool = False
    labelled: bool = False  # a program's symbols are its true names
    model_type: str | None = None  # Nero, code2vec and code2seq each read paths of their own
    evidence: bool = False
    warn: bool = True  # of the regions that could not be parsed


def arguments_of(paths: Paths) -> list[str]:
    return [os.fspath(one) for one in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


@contextmanager
def reading_with(
    read: Callable[[Input], Found],
    inputs: Iterable[Input],
    workers: Workers = None,
    warn: bool = True,
) -> Iterator[Iterator[tuple[str, Found | HeedfulError]]]:
    """Start the workers. Gives each input's path, in order, with its content or its error."""
    executor = Local(workers) if workers is None or isinstance(workers, int) else workers
    if executor.is_remote:
        inputs = map(with_content, inputs)
    with executor.read(read, inputs, _deadline) as results:
        yield (
            _warned(item.path, result) if warn else (item.path, result) for item, result in results
        )


def reading(
    inputs: Iterable[Input], options: Options, workers: Workers = None
) -> AbstractContextManager[Iterator[Reading]]:
    return reading_with(partial(read_input, options=options), inputs, workers, options.warn)


def reading_subjects(
    inputs: Iterable[Input], workers: Workers = None, **options: bool
) -> AbstractContextManager[Iterator[tuple[str, list[Subject] | HeedfulError]]]:
    """For the describer. The options are those of `read_subjects`."""
    return reading_with(partial(_read_subjects, options=options), inputs, workers)


def source_of(item: Input) -> bytes:
    path, content, _ = item
    if isinstance(content, HeedfulError):
        raise content
    if not is_source(path, read_start(path, START_BYTES) if content is None else content):
        raise HeedfulError(UNKNOWN_ENDING)
    return read_bytes(path, size_limit(path)) if content is None else content


def unparsed_in(path: str, found: object) -> list[Unparsed]:
    regions = found.unparsed if isinstance(found, Parsed) else ()
    return [Unparsed(path=path, line=first, end_line=last) for first, last in regions]


def _warned(path: str, found: Found) -> tuple[str, Found]:
    for region in unparsed_in(path, found):
        _log.warning("warning: %s", printable(str(region)))
    return path, found


def _read_subjects(item: Input, options: dict[str, bool]) -> list[Subject]:
    from heedful.source.describing.reader import read_subjects

    return read_subjects(item.path, source_of(item), encoding=item.encoding, **options)


def with_content(item: Input) -> Input:
    """With all that a reader would take from the disk, or with the reason why it could not."""
    try:
        return item._replace(content=_content_of(item))
    except (OSError, ValueError, HeedfulError) as error:
        return item._replace(content=HeedfulError(cause_of(error)))


def _content_of(item: Input) -> bytes:
    path, content, _ = item
    if isinstance(content, HeedfulError):
        raise content
    if is_source(path):
        return source_of(item)
    if dialect_of(path):
        raise HeedfulError("holds extracted paths, which only `train` and `evaluate` read")
    if content is None:
        if is_source(path, content := read_start(path, START_BYTES)):
            return source_of(item)
        if content.startswith(ELF_MAGIC) or plain_name(path).name != Path(path).name:
            content = read_bytes(path, MAX_PROGRAM_BYTES)
    return content


def read_input(item: Input, options: Options) -> Content:
    path, content = item.path, _content_of(item)
    if is_source(path, content):
        scheme = options.model_type if options.model_type in PATH_MODELS else None
        return read_source(
            path,
            content,
            options.context,
            options.excerpts,
            scheme,
            options.evidence,
            item.encoding,
        )
    if not content.startswith(ELF_MAGIC):
        what = other_format(content)
        raise HeedfulError(
            f"not supported: {what}" if what else f"not an ELF file, and {UNKNOWN_ENDING}"
        )

    from heedful.binary.reader import read_program

    is_for_nero = (options.model_type or "").startswith("nero")
    return read_program(content, labelled=options.labelled, paths=is_for_nero)


def _deadline(item: Input) -> float:
    size = len(item.content) if isinstance(item.content, bytes) else 0
    if item.content is None:
        with suppress(OSError, ValueError):
            size = Path(item.path).stat().st_size * (8 if item.path.endswith(".gz") else 1)
    return SECONDS_A_FILE + SECONDS_A_MEGABYTE * min(size, MAX_PROGRAM_BYTES) / MEGABYTE
