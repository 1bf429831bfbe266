"""Source files, read in the workers."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from heedful.files.decoding import read_bytes, read_start
from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input, is_machine_code
from heedful.records import Unparsed
from heedful.report.safe import printable
from heedful.source.reading.containers import START_BYTES, UNKNOWN_ENDING, is_source, size_limit
from heedful.source.reading.reader import Parsed
from heedful.workers.reading import Found, Workers, in_workers

_NOT_SOURCE = "is an executable, and this needs source code"

_log = logging.getLogger("heedful")


@contextmanager
def reading_with(
    read: Callable[[Input], Found], inputs: Iterable[Input], workers: Workers = None
) -> Iterator[Iterator[tuple[str, Found | HeedfulError]]]:
    with in_workers(read, inputs, workers, source_of) as files:
        yield map(warned, files)


def source_of(item: Input) -> bytes:
    path, content = item.path, item.content
    if isinstance(content, HeedfulError):
        raise content
    start = read_start(path, START_BYTES) if content is None else content
    if not is_source(path, start):
        raise HeedfulError(_NOT_SOURCE if is_machine_code(start) else UNKNOWN_ENDING)
    return read_bytes(path, size_limit(path)) if content is None else content


def unparsed_in(path: str, found: object) -> list[Unparsed]:
    regions = found.unparsed if isinstance(found, Parsed) else ()
    return [Unparsed(path=path, line=first, end_line=last) for first, last in regions]


def warned(file: tuple[str, Found]) -> tuple[str, Found]:
    for region in unparsed_in(*file):
        _log.warning("warning: %s", printable(str(region)))
    return file
