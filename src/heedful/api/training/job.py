"""What every kind of training shares: the request, the split, and the run itself."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import torch

from heedful.api.evaluation import Case
from heedful.api.models import Model
from heedful.files.atomic import make_folder
from heedful.files.errors import HeedfulError
from heedful.naming.fitting import schedule_for, within_budget
from heedful.report.records import Error
from heedful.training.loop import Run, Watcher
from heedful.training.task import Task

Item = TypeVar("Item")

MIN_FUNCTIONS = 10
HELD_OUT_SHARE, MOST_HELD_OUT = 0.1, 3000
_SAMPLE = 100


class Trained(NamedTuple):
    model: Model
    functions: int
    held_out: list[Case]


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
    base: Model | None
    errors: list[Error] = field(default_factory=list)

    def split(self, files: Sequence[list[Item]]) -> tuple[list[list[Item]], list[Item]]:
        """Hold back whole files if possible, since a function's clues tell of its neighbours."""
        if (count := sum(map(len, files))) < MIN_FUNCTIONS:
            causes = "".join(f"; {error.path}: {error.message}" for error in self.errors[:3])
            raise HeedfulError(
                f"training needs {MIN_FUNCTIONS} functions, but found {count}{causes}"
            )
        wanted = min(MOST_HELD_OUT, max(1, round(HELD_OUT_SHARE * count)))
        training: list[list[Item]] = []
        held_out: list[Item] = []
        for file in random.Random(self.seed).sample(files, len(files)):
            if len(held_out) < wanted and len(held_out) + len(file) <= 2 * wanted:
                held_out += file
            else:
                training.append(file)
        if 2 * len(held_out) < wanted:  # the files are too large to spare one
            training.sort(key=len)
            training[-1], held_out = training[-1][:-wanted], held_out + training[-1][-wanted:]
        return training, held_out

    def run(
        self,
        task: Task,
        predict: Callable[[Sequence[Item]], object],
        held_out: Sequence[Item],
        **changes: Any,
    ) -> None:
        """Train, leaving time to `predict` the held-out items for calibration afterwards.

        `changes` replace fields of the usual schedule.
        """

        def name_sample() -> float:
            predict(held_out[:_SAMPLE])
            return min(1.0, _SAMPLE / len(held_out))

        task.model.to(self.device)
        schedule = schedule_for(
            len(task.lengths), self.base is not None, self.minutes, self.steps, self.seed
        )
        schedule = replace(schedule, **changes)
        make_folder(self.out)
        Run(task, within_budget(schedule, self.began, name_sample), self.out, self.resume).train(
            self.watch
        )
