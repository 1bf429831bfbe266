"""Parse files in the workers, each within a deadline, and gather the results for a model."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeAlias, TypeVar

from heedful.files.decoding import MEGABYTE
from heedful.files.errors import HeedfulError, cause_of
from heedful.files.inputs import MAX_PROGRAM_BYTES, Input
from heedful.workers.executor import Executor, Local

Found = TypeVar("Found")
Workers: TypeAlias = Executor | int | None  # a number is that of local processes

SECONDS_A_FILE, SECONDS_A_MEGABYTE = 15, 20
# Enough functions to sort into batches of like length, and few enough that results flow.
_CHUNK = 768


@contextmanager
def in_workers(
    read: Callable[[Input], Found],
    inputs: Iterable[Input],
    workers: Workers,
    content_of: Callable[[Input], bytes],
) -> Iterator[Iterator[tuple[str, Found | HeedfulError]]]:
    """Start the workers. Gives each input's path, in order, with what was read or the error."""
    executor = Local(workers) if workers is None or isinstance(workers, int) else workers
    if executor.is_remote:
        inputs = (with_content(item, content_of) for item in inputs)
    with executor.read(read, inputs, deadline_for) as results:
        yield ((item.path, result) for item, result in results)


def with_content(item: Input, content_of: Callable[[Input], bytes]) -> Input:
    """With all that a reader would take from the disk, or with the reason why it could not."""
    try:
        return item._replace(content=content_of(item))
    except (OSError, ValueError, HeedfulError) as error:
        return item._replace(content=HeedfulError(cause_of(error)))


def in_chunks(files: Iterable[tuple[str, Found]]) -> Iterator[list[tuple[str, Found]]]:
    """Whole files, in order, with enough functions for some batches. A program has enough."""
    chunk, size = [], 0
    for path, found in files:
        chunk.append((path, found))
        is_program = not isinstance(found, list | HeedfulError)
        size += 1 + (len(found) if isinstance(found, list) else _CHUNK * is_program)
        if size >= _CHUNK:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def deadline_for(item: Input) -> float:
    return SECONDS_A_FILE + SECONDS_A_MEGABYTE * min(item.size, MAX_PROGRAM_BYTES) / MEGABYTE
