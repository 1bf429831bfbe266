"""The executor for a Dask cluster. Dask runs a lost worker's tasks again; each is read once."""

from __future__ import annotations

import asyncio
import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from copy import copy
from functools import partial
from typing import Any, ClassVar

import dask.config
from distributed import Client, KilledWorker

from heedful.files.errors import HeedfulError
from heedful.files.release import release_digest
from heedful.workers.pool import Item, Result, chunks_of, read_ahead
from heedful.workers.sandbox import Sandbox

CONNECT_SECONDS = 15
_FILES_A_TASK = 8  # a task costs the scheduler about as much as a file costs a parser
_TASKS_A_THREAD, _LEAST_TASKS = 2, 4  # in flight

_log = logging.getLogger("heedful")
_on_worker = threading.local()


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    # A model is sent once, as a task, so that the scheduler can replace a lost copy.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "2GB"}):
        try:
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise HeedfulError(f"no Dask scheduler answers here ({error})", address) from error
        try:
            yield Cluster(client, address)
        finally:
            _close(client)


def _close(client: Client) -> None:
    """One that has lost its scheduler is reconnecting, and logs a traceback when that is ended."""

    def is_news(record: logging.LogRecord) -> bool:
        return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))

    (logger := logging.getLogger("distributed.client")).addFilter(is_news)
    try:
        client.close()
    finally:
        logger.removeFilter(is_news)


class Cluster:
    is_remote: ClassVar[bool] = True

    def __init__(self, client: Client, address: str) -> None:
        self._client, self._address = client, address
        self._release = release_digest()
        with self._blamed():
            self._threads = self._count_threads()
        if not self._threads:
            _log.warning("warning: %a has no workers yet; waiting for one", address)

    @contextmanager
    def read(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        seconds: Callable[[Item], float],
    ) -> Iterator[Iterator[tuple[Item, Result | HeedfulError]]]:
        timed = chunks_of(((item, seconds(item)) for item in items), _FILES_A_TASK)
        yield (
            (item, result)
            for some, results in self._map(partial(_in_sandbox, function), timed)
            for (item, _), result in zip(some, results, strict=True)
        )

    def run(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        return (result for _, result in self._map(function, items))

    def _map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        submit = partial(self._client.submit, pure=False)
        with self._blamed():
            shared = submit(copy, _Parcel(function))
            submitted = (
                (item, submit(_apply, shared, _Parcel(item), self._release)) for item in items
            )
            for count, (item, future) in enumerate(read_ahead(submitted, self._in_flight)):
                if count % 16 == 0:  # workers come and go
                    self._threads = self._count_threads()
                yield item, future.result().content

    def _in_flight(self) -> int:
        return max(_LEAST_TASKS, _TASKS_A_THREAD * self._threads)

    def _count_threads(self) -> int:
        return sum(self._client.nthreads().values())

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker as error:
            raise HeedfulError("one task has ended several workers", self._address) from error
        except ImportError as error:
            raise HeedfulError(f"a worker lacks a package ({error})", self._address) from error
        except Exception as error:
            if isinstance(error, CancelledError | OSError) or self._client.status != "running":
                raise HeedfulError("lost the connection to the scheduler", self._address) from error
            raise


class _Parcel:
    """Dask would search lists and tuples for tasks, and rebuild them."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _apply(function: _Parcel, item: _Parcel, release: str) -> _Parcel:
    if release != release_digest():
        raise HeedfulError("a worker has another version of heedful; install the same on all")
    return _Parcel(function.content(item.content))


def _in_sandbox(function: Callable[[Any], Any], timed: list[tuple[Any, float]]) -> list[Any]:
    if not hasattr(_on_worker, "sandbox"):
        _on_worker.sandbox = Sandbox()
    return [_on_worker.sandbox.call(function, item, seconds) for item, seconds in timed]
