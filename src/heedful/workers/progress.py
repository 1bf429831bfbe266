"""How much of its input a reader has done, from its sandbox to whoever waits for the result."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Report(NamedTuple):
    """What a sandbox may send before its result."""

    done: float


_listener: ContextVar[Callable[[float], object]] = ContextVar("listener", default=lambda _: None)


def report(done: float) -> None:
    _listener.get()(done)


@contextmanager
def listening(listener: Callable[[float], object]) -> Iterator[None]:
    earlier = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(earlier)
