"""A task whose examples do not fit in memory, and are read a window at a time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from torch import Tensor

from heedful.training.task import Task, fingerprint_of

Example = TypeVar("Example")


class StreamedTask(Generic[Example]):
    """`read(epoch, window)` gives some examples, and `task_of` the ordinary task over them.

    An epoch's windows hold each of the `size` examples once.
    """

    def __init__(
        self,
        task_of: Callable[[list[Example]], Task],
        read: Callable[[int, int], list[Example]],
        *,
        size: int,
        windows: int,
        fingerprint: str,
    ) -> None:
        self._task_of, self._read, self.size, self.windows = task_of, read, size, windows
        self._task = task_of([])
        self.model = self._task.model
        self.fingerprint = fingerprint_of([fingerprint, windows, self._task.fingerprint])

    def turn_to(self, epoch: int, window: int) -> None:
        self._task = self._task_of([])  # so that two windows are never held at once
        self._task = self._task_of(self._read(epoch, window))

    @property
    def lengths(self) -> Sequence[float]:
        return self._task.lengths

    def loss(self, examples: Sequence[int]) -> tuple[Tensor, int]:
        return self._task.loss(examples)

    def validate(self) -> dict[str, float]:
        return self._task.validate()


def size_of(task: Task) -> int:
    """How many examples an epoch has."""
    return task.size if isinstance(task, StreamedTask) else len(task.lengths)
