"""Run native parsers in worker processes, where a hang or a crash costs one input."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from queue import LifoQueue
from types import ModuleType, TracebackType
from typing import Any, Generic, Self, TypeVar

from heedful.files.errors import HeedfulError, cause_of

Item = TypeVar("Item")
Result = TypeVar("Result")

WORKER_MEMORY = 4 << 30
# Parsers make many small tuples and few cycles, so garbage is collected only after this many.
YOUNG_OBJECTS = 100_000
# Enough work in hand to keep the workers busy while the caller loads a model or runs a batch.
_LOOKAHEAD = 96
_starting = threading.Lock()


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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
        self._workers = [_Worker(function) for _ in range(jobs or available_cores())]
        self._idle: LifoQueue[_Worker] = LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._seconds = seconds
        self._threads = ThreadPoolExecutor(len(self._workers))
        self._submitted = ((item, self._threads.submit(self._run, item)) for item in items)
        self._ahead: deque[tuple[Item, Future[Result | HeedfulError]]] = deque()

    def __enter__(self) -> Self:
        self._ahead.extend(islice(self._submitted, _LOOKAHEAD))
        return self

    def __iter__(self) -> Iterator[tuple[Item, Result | HeedfulError]]:
        while self._ahead:
            self._ahead.extend(islice(self._submitted, 1))
            item, result = self._ahead.popleft()
            yield item, result.result()

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.retire()
        self._threads.shutdown()

    def _run(self, item: Item) -> Result | HeedfulError:
        worker = self._idle.get()
        try:
            return worker.call(item, self._seconds(item))
        finally:
            self._idle.put(worker)


class _Worker:
    """A process that starts when first needed, and again after it was lost."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = function
        self._process: BaseProcess | None = None
        self._retired = False

    def call(self, item: object, seconds: float) -> Any:
        try:
            if self._process is None:
                self._start()
            self._pipe.send((item, seconds))
            if self._pipe.poll(seconds):
                return self._pipe.recv()
            failure = f"reading took more than {seconds:.0f} seconds, so it was stopped"
        except (EOFError, OSError):
            failure = "the parser crashed or ran out of memory"
        self._stop()
        return HeedfulError(failure)

    def retire(self) -> None:
        self._retired = True
        self._stop()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        with _starting:
            if self._retired:
                raise EOFError
            self._pipe, far_end = context.Pipe()
            process = context.Process(target=_serve, args=(self._function, far_end), daemon=True)
            # Hidden, the caller's script is not run again in the child, and so needs no guard.
            main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
            try:
                process.start()
            finally:
                sys.modules["__main__"] = main
            self._process = process
        far_end.close()
        self._pipe.recv()  # start-up does not count against the first deadline

    def _stop(self) -> None:
        with _starting:
            process, self._process = self._process, None
        if process is not None:
            process.kill()
            process.join()


def _serve(function: Callable[[Any], Any], pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    with suppress(ImportError, ValueError):  # not every system has, or lets us set, these limits
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (WORKER_MEMORY, WORKER_MEMORY))
    gc.set_threshold(YOUNG_OBJECTS)
    alarm = getattr(signal, "alarm", int)
    with suppress(EOFError, OSError):
        pipe.send(None)
        while True:
            item, seconds = pipe.recv()
            alarm(int(seconds) + 5)  # ends a hung worker even if the parent was killed
            try:
                result = function(item)
            except Exception as error:
                result = HeedfulError(cause_of(error))
            alarm(0)
            pipe.send(result)
