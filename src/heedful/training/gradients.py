"""The gradient of one update, over all its batches and processes."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from contextlib import nullcontext

import torch
from torch import Tensor, nn

from heedful.training.process_group import ALONE, ProcessGroup, unshared
from heedful.training.task import Task


class Gradients:
    def __init__(self, task: Task, processes: ProcessGroup = ALONE, bfloat16: bool = False) -> None:
        self._model, self._processes = task.model, processes
        self._loss = processes.parallel(_Loss(task, bfloat16))

    def accumulate(self, batches: Sequence[Sequence[int]], seed: str | None = None) -> float:
        """Leave the gradient of the mean loss over all the batches' targets; return that loss.

        With a `seed`, a batch's dropout does not depend on which process takes it.
        """
        processes = self._processes
        self._model.zero_grad()
        mine = range(processes.rank, len(batches), processes.size)
        total, targets = 0.0, 0
        for number in mine:
            if seed is not None:
                torch.manual_seed(zlib.crc32(f"{seed}/{number}".encode()))
            with nullcontext() if number == mine[-1] else unshared(self._loss):
                loss, count = self._loss(batches[number])
                loss.backward()
            total, targets = total + loss.item(), targets + count
        if not mine:  # an epoch's last update may be short, but DDP waits for every process
            (0 * self._loss(batches[0])[0]).backward()

        # One division for the whole update: a mean of means would favour the small batches.
        total, all_targets = processes.total(total, targets)
        divisor = max(all_targets, 1) / processes.size  # DDP left the processes' mean
        for parameter in self._model.parameters():
            if parameter.grad is not None:
                parameter.grad /= divisor
        return total / max(all_targets, 1)


class _Loss(nn.Module):
    """DDP needs all that a task does with its model to be one `forward`."""

    def __init__(self, task: Task, bfloat16: bool) -> None:
        super().__init__()
        self.task, self.model, self.is_mixed = task, task.model, bfloat16
        self.device_type = next(task.model.parameters()).device.type

    def forward(self, batch: Sequence[int]) -> tuple[Tensor, int]:
        with torch.autocast(self.device_type, torch.bfloat16) if self.is_mixed else nullcontext():
            return self.task.loss(batch)
