"""Apply a reader to many inputs, in sandboxes on this machine's cores."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from queue import LifoQueue, SimpleQueue
from typing import TypeVar

from heedful.files.errors import HeedfulError
from heedful.workers import progress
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


@contextmanager
def in_pool(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    seconds: Callable[[Item], float],
    jobs: int | None = None,
) -> Iterator[Iterator[tuple[Item, Result | HeedfulError]]]:
    """Applies `function` to `items`, starting at once, and gives the results in order.

    An item whose call raises, crashes or outlasts `seconds(item)` gets an error for a result.
    """
    sandboxes = [Sandbox() for _ in range(jobs or available_cores())]
    idle: LifoQueue[Sandbox] = LifoQueue()
    for sandbox in sandboxes:
        idle.put(sandbox)

    def run(item: Item, reports: SimpleQueue[float | None]) -> Result | HeedfulError:
        sandbox = idle.get()
        try:
            with progress.listening(reports.put):
                return sandbox.call(function, item, seconds(item))
        finally:
            idle.put(sandbox)

    def submit(item: Item) -> Callable[[], Result | HeedfulError]:
        """Gives a way to wait for the result, which passes on how far the work is."""
        reports: SimpleQueue[float | None] = SimpleQueue()
        future = threads.submit(run, item, reports)
        future.add_done_callback(lambda _: reports.put(None))

        def result() -> Result | HeedfulError:
            while (done := reports.get()) is not None:
                progress.report(done)
            return future.result()

        return result

    with ThreadPoolExecutor(len(sandboxes)) as threads:
        try:
            submitted = ((item, submit(item)) for item in items)
            ahead = read_ahead(submitted, lambda: max(_LOOKAHEAD, 4 * len(sandboxes)))
            yield ((item, result()) for item, result in ahead)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            for sandbox in sandboxes:
                sandbox.close()
