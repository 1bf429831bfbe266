"""Apply a reader to many inputs, in sandboxes on this machine's cores."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from queue import LifoQueue
from typing import Generic, Self, TypeVar

from heedful.files.errors import HeedfulError
from heedful.workers.sandbox import Sandbox

Item = TypeVar("Item")
Result = TypeVar("Result")

# Enough work in hand to keep the workers busy while the caller loads a model or runs a batch.
_LOOKAHEAD = 96


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def chunks_of(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, size)), [])


def read_ahead(items: Iterable[Item], count: Callable[[], int]) -> Iterator[Item]:
    """The same items. From this call on, `count()` of them are taken before they are asked for."""
    rest = iter(items)
    ahead = deque(islice(rest, count()))

    def drain() -> Iterator[Item]:
        while ahead:
            ahead.extend(islice(rest, max(0, count() + 1 - len(ahead))))
            yield ahead.popleft()

    return drain()


class Pool(Generic[Item, Result]):
    """Applies `function` to `items`, starting at once. Iterating gives the results in order.

    An item whose call raises, crashes or outlasts `seconds(item)` gets an error for a result.
    """

    def __init__(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        *,
        seconds: Callable[[Item], float],
        jobs: int | None = None,
    ) -> None:
        self._function, self._items, self._seconds = function, items, seconds
        self._sandboxes = [Sandbox() for _ in range(jobs or available_cores())]
        self._idle: LifoQueue[Sandbox] = LifoQueue()
        for sandbox in self._sandboxes:
            self._idle.put(sandbox)
        self._threads = ThreadPoolExecutor(len(self._sandboxes))

    def __enter__(self) -> Self:
        submitted = ((item, self._threads.submit(self._run, item)) for item in self._items)
        try:
            self._ahead = read_ahead(submitted, lambda: max(_LOOKAHEAD, 4 * len(self._sandboxes)))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __iter__(self) -> Iterator[tuple[Item, Result | HeedfulError]]:
        return ((item, future.result()) for item, future in self._ahead)

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for sandbox in self._sandboxes:
            sandbox.close()
        self._threads.shutdown()

    def _run(self, item: Item) -> Result | HeedfulError:
        sandbox = self._idle.get()
        try:
            return sandbox.call(self._function, item, self._seconds(item))
        finally:
            self._idle.put(sandbox)
