"""From paths to source functions and programs, read in worker processes."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeVar

from heedful.binary.headers import ELF_MAGIC, is_program, other_format
from heedful.binary.program import Program
from heedful.files.decoding import MEGABYTE, read_bytes, read_start, read_stream
from heedful.files.discovery import RealPaths, discover
from heedful.files.errors import HeedfulError, cause_of
from heedful.files.executor import Executor, Local
from heedful.source.languages import DIALECTS, dialect_of, language_of, plain_name
from heedful.source.reader import (
    MAX_SOURCE_BYTES,
    NOT_SOURCE,
    UNKNOWN_ENDING,
    SourceFunction,
    read_source,
)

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


class Options(NamedTuple):
    context: bool = True
    excerpts: bool = False
    labelled: bool = False  # a program's symbols are its true names
    model_type: str | None = None  # Nero, code2vec and code2seq each read paths of their own
    evidence: bool = False


def arguments_of(paths: Paths) -> list[str]:
    return [os.fspath(one) for one in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def find_inputs(
    paths: Paths,
    exclude: Iterable[str] = (),
    stdin_filename: str | None = None,
    programs: bool = True,
) -> Iterator[Input]:
    """Each file once. A folder gives its source files or, if it has none, its ELF `programs`."""
    return (item for _, item in by_real_path(paths, exclude, stdin_filename, programs))


def by_real_path(
    paths: Paths, exclude: Iterable[str], stdin_filename: str | None, programs: bool
) -> Iterator[tuple[str, Input]]:
    seen: set[str] = set()
    real_path, exclude = RealPaths(), tuple(exclude)
    for argument in arguments_of(paths):
        for item in _inputs_of(argument, exclude, stdin_filename, programs):
            if (real := real_path(item.path)) not in seen:
                seen.add(real)
                yield real, item


@contextmanager
def reading_with(
    read: Callable[[Input], Found], inputs: Iterable[Input], workers: Workers = None
) -> Iterator[Iterator[tuple[str, Found | HeedfulError]]]:
    """Start the workers. Gives each input's path, in order, with its content or its error."""
    executor = Local(workers) if workers is None or isinstance(workers, int) else workers
    if executor.is_remote:
        inputs = map(with_content, inputs)
    with executor.read(read, inputs, _deadline) as results:
        yield ((item.path, result) for item, result in results)


def reading(
    inputs: Iterable[Input], options: Options, workers: Workers = None
) -> AbstractContextManager[Iterator[Reading]]:
    return reading_with(partial(read_input, options=options), inputs, workers)


def reading_subjects(
    inputs: Iterable[Input], workers: Workers = None, **options: bool
) -> AbstractContextManager[Iterator[tuple[str, list[Subject] | HeedfulError]]]:
    """For the describer. The options are those of `read_subjects`."""
    return reading_with(partial(_read_subjects, options=options), inputs, workers)


def source_of(item: Input) -> bytes:
    path, content = item
    if isinstance(content, HeedfulError):
        raise content
    if not language_of(path):
        if content is None:
            read_start(path, 0)  # a missing file should say that it is
        raise HeedfulError(UNKNOWN_ENDING)
    return read_bytes(path, MAX_SOURCE_BYTES) if content is None else content


def _read_subjects(item: Input, options: dict[str, bool]) -> list[Subject]:
    from heedful.source.describing.reader import read_subjects

    return read_subjects(item.path, source_of(item), **options)


def with_content(item: Input) -> Input:
    """With all that a reader would take from the disk, or with the reason why it could not."""
    try:
        return item._replace(content=_content_of(item))
    except (OSError, ValueError, HeedfulError) as error:
        return item._replace(content=HeedfulError(cause_of(error)))


def _content_of(item: Input) -> bytes:
    path, content = item
    if isinstance(content, HeedfulError):
        raise content
    if language_of(path):
        return source_of(item)
    if dialect_of(path):
        raise HeedfulError("holds extracted paths, which only `train` and `evaluate` read")
    if content is None:
        content = read_start(path, 64)
        if content.startswith(ELF_MAGIC) or plain_name(path).name != Path(path).name:
            content = read_bytes(path, MAX_PROGRAM_BYTES)
    return content


def read_input(item: Input, options: Options) -> Content:
    path, content = item.path, _content_of(item)
    if language_of(path):
        scheme = options.model_type if options.model_type in PATH_MODELS else None
        return read_source(
            path, content, options.context, options.excerpts, scheme, options.evidence
        )
    if not content.startswith(ELF_MAGIC):
        what = other_format(content)
        raise HeedfulError(f"not supported: {what}" if what else NOT_SOURCE)

    from heedful.binary.reader import read_program

    is_for_nero = (options.model_type or "").startswith("nero")
    return read_program(content, labelled=options.labelled, paths=is_for_nero)


def _inputs_of(
    argument: str, exclude: tuple[str, ...], stdin_filename: str | None, programs: bool
) -> Iterator[Input]:
    if argument == "-":
        yield _standard_input(stdin_filename)
    elif not os.path.isdir(argument):  # noqa: PTH112 (Path("") would be a folder)
        yield Input(argument)
    else:
        for wanted in (language_of, _is_program) if programs else (language_of,):
            count = 0
            for found in discover(argument, wanted, exclude):
                is_file = isinstance(found, str)
                count += is_file
                yield Input(found) if isinstance(found, str) else Input(found.path or "", found)
            if count:
                return
        _log.warning("warning: no source files%s in %a", " or programs" * programs, argument)


def _is_program(path: str) -> bool:
    with suppress(OSError, HeedfulError):
        return is_program(read_start(path, 64))
    return False


def _standard_input(filename: str | None) -> Input:
    try:
        limit = MAX_SOURCE_BYTES if language_of(filename or "") else MAX_PROGRAM_BYTES
        content = read_stream(sys.stdin.buffer, limit)
        if filename is None and not content.startswith(ELF_MAGIC):
            raise HeedfulError("give --stdin-filename, to tell the language")
    except HeedfulError as error:
        return Input(filename or "-", error)
    return Input(filename or "-", content)


def _deadline(item: Input) -> float:
    size = len(item.content) if isinstance(item.content, bytes) else 0
    if item.content is None:
        with suppress(OSError, ValueError):
            size = Path(item.path).stat().st_size * (8 if item.path.endswith(".gz") else 1)
    return SECONDS_A_FILE + SECONDS_A_MEGABYTE * min(size, MAX_PROGRAM_BYTES) / MEGABYTE
