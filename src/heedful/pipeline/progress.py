"""How far a run is within a file that takes long, such as a bundle."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TypeAlias, TypeVar

from heedful.files.decoding import MEGABYTE
from heedful.files.inputs import Input
from heedful.workers.progress import listening

Item = TypeVar("Item")
Result = TypeVar("Result")
# Told a file's path, what is being done to it, and the share that is done: at last, 1.
Watch: TypeAlias = Callable[[str, str, float], None]

# More functions than a chunk of ordinary files has, so that those still share their batches.
SLICE = 1024

_watch: ContextVar[Watch] = ContextVar("watch", default=lambda *_: None)


@contextmanager
def watching(watch: Watch) -> Iterator[None]:
    earlier = _watch.set(watch)
    try:
        yield
    finally:
        _watch.reset(earlier)


def awaited(inputs: Iterable[Input], results: Iterator[Result]) -> Iterator[Result]:
    """Each input's result. The wait for that of a large file is told."""
    for item in inputs:
        if item.size <= MEGABYTE:
            yield next(results)
            continue
        tell = partial(_watch.get(), item.path, "reading")
        tell(0)
        with listening(tell):
            result = next(results)
        tell(1)
        yield result


def in_slices(
    run: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item], path: str
) -> list[Result]:
    """What `run(items)` gives. If they are many, most are those of the file `path`."""
    results: list[Result] = []
    for start in range(0, len(items), SLICE):
        if len(items) > SLICE:
            _watch.get()(path, "naming", start / len(items))
        results += run(items[start : start + SLICE])
    if len(items) > SLICE:
        _watch.get()(path, "naming", 1)
    return results
