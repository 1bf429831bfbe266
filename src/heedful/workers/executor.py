"""Where work is done: on this machine, or on a cluster. The results are the same, and in order."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import ClassVar, Protocol

from heedful.files.errors import HeedfulError, import_extra
from heedful.workers.pool import Item, Result, in_pool


class Executor(Protocol):
    is_remote: ClassVar[bool]  # if so, its workers cannot open our files

    def read(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        seconds: Callable[[Item], float],
    ) -> AbstractContextManager[Iterable[tuple[Item, Result | HeedfulError]]]:
        """For parsers, which run in sandboxes. See `in_pool`."""

    def run(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """For models. `function` may keep one between calls, and what it raises is raised here."""


class Local:
    is_remote: ClassVar[bool] = False

    def __init__(self, jobs: int | None = None) -> None:
        self.read = partial(in_pool, jobs=jobs)

    def run(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        return map(function, items)


def executor_for(jobs: int | None, scheduler: str | None) -> AbstractContextManager[Executor]:
    if scheduler is None:
        return nullcontext(Local(jobs))
    import_extra("distributed", "cluster", "--scheduler")
    from heedful.workers.cluster import connect

    return connect(scheduler)
