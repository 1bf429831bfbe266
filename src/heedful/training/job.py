"""What every kind of training shares: the request, its errors, and the run itself."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import torch

from heedful.files.atomic import claimed, make_folder
from heedful.files.errors import HeedfulError, first_causes
from heedful.records import Error, Metrics
from heedful.runtime.folder import CHECKPOINT
from heedful.training import splits
from heedful.training.checkpoint import Progress, progress_in
from heedful.training.loop import Run, Schedule, Watcher
from heedful.training.process_group import ALONE, ProcessGroup
from heedful.training.schedules import schedule_for, settings_for_code, within_budget
from heedful.training.streaming import size_of
from heedful.training.task import Task

Item = TypeVar("Item")


class Closing(NamedTuple):
    """What follows training: passes over the held-out items, timed on a sample of them."""

    sample: int = 100
    passes: int = 3  # two to calibrate, and one to score
    most: float = 1.0  # share of the minutes; an untrained model can be far slower to search


class Trained(NamedTuple):
    model: Any
    learned: str  # from what, such as "120 functions"
    scores: Iterable[Metrics | Error]  # on the held-out functions


@dataclass
class Job:
    out: Path
    minutes: float | None
    steps: int | None
    seed: int
    resume: bool
    device: torch.device
    began: float
    watch: Watcher | None
    base: Any  # the model to start from, if any
    processes: ProcessGroup = ALONE
    accumulate: int | None = None
    bfloat16: bool = False
    errors: list[Error] = field(default_factory=list)
    progress: Progress = field(default_factory=lambda: Progress(""))

    @property
    def resumes_format_1(self) -> bool:
        """Such a run must go on reading and splitting its data as it did then."""
        begun = progress_in(self.out / CHECKPOINT) if self.resume else None
        return begun is not None and begun.began_in == 1

    @property
    def resumed_fingerprint(self) -> str:
        """That of the task with which the run began."""
        begun = progress_in(self.out / CHECKPOINT)
        return begun.fingerprint.partition("/")[0] if begun else ""

    def readable(self, files: Iterable[tuple[str, Item | HeedfulError]]) -> list[tuple[str, Item]]:
        """The others are noted as errors."""
        found: list[tuple[str, Item]] = []
        for path, content in files:
            if isinstance(content, HeedfulError):
                self.errors.append(Error(path=path, message=content.message))
            else:
                found.append((path, content))
        return found

    def too_little(self, needed: str, found: int) -> HeedfulError:
        return HeedfulError(
            f"training needs {needed}, but found {found}{first_causes(self.errors)}"
        )

    def split(
        self, files: Sequence[list[Item]], what: str = "functions"
    ) -> tuple[list[list[Item]], list[Item]]:
        """The files to train on, and the items held back."""
        if (count := sum(map(len, files))) < splits.LEAST:
            raise self.too_little(f"{splits.LEAST} {what}", count)
        return splits.whole_files(files, self.seed)

    def schedule(self, size: float, settings: Mapping[str, Any], **asked: Any) -> Schedule:
        budget = {"minutes": self.minutes, "steps": self.steps}
        return schedule_for(size, settings, seed=self.seed, **budget, **asked)

    def run(
        self,
        task: Task,
        predict: Callable[[Sequence[Item]], object],
        held_out: Sequence[Item],
        closing: Closing = Closing(),  # noqa: B008 (immutable)
        **changes: Any,
    ) -> None:
        """Follow the usual schedule of a model of code, with some `changes`."""
        settings = settings_for_code(size_of(task), adapting=self.base is not None) | changes
        self.follow(self.schedule(size_of(task), settings), task, predict, held_out, closing)

    def follow(
        self,
        schedule: Schedule,
        task: Task,
        predict: Callable[[Sequence[Item]], object],
        held_out: Sequence[Item],
        closing: Closing,
    ) -> None:
        """Train, leaving time to `predict` the held-out items afterwards."""

        def time_sample() -> float:
            predict(held_out[: closing.sample])
            return closing.sample / max(closing.sample, len(held_out)) / closing.passes

        if self.errors:  # now, while the run can still be stopped and the data mended
            message = "warning: training goes on without %d of the inputs, such as %a"
            logging.getLogger("heedful").warning(message, len(self.errors), str(self.errors[0]))
        task.model.to(self.device)
        make_folder(self.out)
        schedule = within_budget(schedule, self.began, time_sample, closing.most)
        # Unless told, the batches of an update are rounded up to give every process as many.
        each = math.ceil(schedule.accumulate / self.processes.size)
        accumulate = self.accumulate or each * self.processes.size
        schedule = replace(schedule, accumulate=accumulate, bfloat16=self.bfloat16)
        with claimed(self.out) if self.processes.is_leader else nullcontext():
            run = Run(task, schedule, self.out, self.resume, self.processes)
            self.progress = run.train(self.watch)

    def while_time_lasts(self, items: Iterable[Item], least: int) -> Iterator[Item]:
        deadline = self.began + 60 * (self.minutes or math.inf)
        for count, item in enumerate(items):
            if count >= least and time.monotonic() > deadline:
                return
            yield item
