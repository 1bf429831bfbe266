"""The training loop. A task supplies a model, a loss and a validation; the loop does the rest."""

from __future__ import annotations

import logging
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import nn

from heedful.files.atomic import make_folder
from heedful.files.errors import HeedfulError
from heedful.nn.dropout import weaken_dropout
from heedful.runtime.batching import shuffled_batches
from heedful.runtime.folder import CHECKPOINT, CONFIG
from heedful.training.checkpoint import (
    FORMAT_VERSION,
    Kept,
    Progress,
    load_checkpoint,
    save_checkpoint,
)
from heedful.training.gradients import Gradients
from heedful.training.optimizer import make_optimizers
from heedful.training.process_group import ALONE, ProcessGroup
from heedful.training.streaming import StreamedTask, size_of
from heedful.training.task import Task

_log = logging.getLogger("heedful")

# Told the share of the run that is done, and the latest figures.
Watcher = Callable[[float, Mapping[str, float]], None]


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """The run ends with the first budget that is spent. The learning rate follows that one."""

    minutes: float | None = None
    steps: int | None = None
    epochs: float | None = None
    batch_tokens: int = 2048
    accumulate: int = 1  # batches to an update, over all processes
    bfloat16: bool = False  # for the products; weights and validation stay in float32
    learning_rate: float = 3e-3
    warm_up: float = 0.02  # share of the run; the rate then falls linearly to zero
    warm_up_steps: int | None = None  # instead: rise for so long, then fall as 1/√step
    dropout_ramp: float = 0.0  # epochs until dropout has its full rate; new data needs none
    weight_decay: float = 0.05
    clip: float = 1.0
    muon: bool = True
    adam_boost: float = 1.0  # on the rate of what Muon does not update, such as embeddings
    adam_epsilon: float = 1e-8
    validations: int = 8
    average: int = 0  # also try the mean of the weights at so many last validations
    must_improve: bool = True  # or else keeping the starting weights deserves no warning
    checkpoint_seconds: float = 60.0
    seed: int = 0

    def __post_init__(self) -> None:
        budgets = [b for b in (self.minutes, self.steps, self.epochs) if b is not None]
        if not budgets or not all(0 < budget < math.inf for budget in budgets):
            raise HeedfulError("training needs a positive number of minutes, steps or epochs")

    def rate(self, step: int, done: float) -> float:
        """The learning rate of an update, counted from 1."""
        if warm := self.warm_up_steps:
            return self.learning_rate * min(step / warm, math.sqrt(warm / step))
        warmed = min(1.0, 0.05 + done / self.warm_up) if self.warm_up else 1.0
        return self.learning_rate * warmed * (1 - done)


class Run:
    """Training of one task, with its checkpoint and log in `folder` if there is one."""

    def __init__(
        self,
        task: Task,
        schedule: Schedule,
        folder: Path | None,
        resume: bool = False,
        processes: ProcessGroup = ALONE,
    ) -> None:
        self.task, self.schedule, self.processes = task, schedule, processes
        self.folder = folder if processes.is_leader else None
        self.optimizers = make_optimizers(
            task.model,
            schedule.learning_rate,
            schedule.weight_decay,
            schedule.muon,
            schedule.adam_epsilon,
        )
        fingerprint = f"{task.fingerprint}/{schedule.seed}/{schedule.batch_tokens}"
        self.kept = Kept()
        self.progress = Progress(fingerprint, began_in=FORMAT_VERSION)
        torch.manual_seed(schedule.seed)
        if resume and folder and (path := folder / CHECKPOINT).exists():
            self.kept, self.progress = load_checkpoint(
                path, task.model, self.optimizers, fingerprint
            )
        if not processes.agrees_on(f"{fingerprint}/{schedule.accumulate}/{self.progress.step}"):
            raise HeedfulError(
                "the processes differ in their data, their flags or their checkpoint"
            )
        self.gradients = Gradients(task, processes, schedule.bfloat16)

    def train(self, watch: Watcher | None = None) -> Progress:
        """Spend the budget, and leave the best weights in the model.

        Ctrl-C ends the current update, saves a checkpoint, and only then raises.
        """
        progress, schedule = self.progress, self.schedule
        began, saved = time.monotonic() - progress.seconds, progress.seconds
        with _deferred_interrupt() as interrupted:
            if not self.kept.best:
                self._validate()  # so that training which only does harm is undone
            updates = self._updates()
            while (done := self._agreed_share(interrupted)) < 1:
                if done * schedule.validations >= progress.validations:
                    self._validate()
                figures = self._update(next(updates), done)
                progress.seconds = time.monotonic() - began
                if watch:
                    watch(self._share_done(), figures)
                if progress.seconds - saved >= schedule.checkpoint_seconds:
                    self._save()
                    saved = progress.seconds
            if not interrupted.is_set():
                self._validate()
                self._try_average()
            self._save()
        if self.folder and schedule.must_improve and not progress.best_step:
            _log.warning("warning: training never beat the starting weights, so those are kept")
        if self.processes.is_leader:
            self.task.model.load_state_dict(self.kept.best)
        self.processes.follow_leader(list(self.task.model.state_dict().values()))
        return progress

    def _agreed_share(self, interrupted: threading.Event) -> float:
        """By the leader's clock. If one process is interrupted, all are, and nothing is left."""
        done, stopping = self.processes.total(
            self._share_done() * self.processes.is_leader, interrupted.is_set()
        )
        if stopping:
            interrupted.set()
        return 1.0 if stopping else done

    def _share_done(self) -> float:
        progress, schedule = self.progress, self.schedule
        shares = [0.0]
        if schedule.minutes and progress.step:
            # The last validation has to fit in the budget too.
            shares.append((progress.seconds + progress.validation_seconds) / 60 / schedule.minutes)
        if schedule.steps:
            shares.append(progress.step / schedule.steps)
        if schedule.epochs:
            shares.append(progress.examples / size_of(self.task) / schedule.epochs)
        return max(shares)

    def _updates(self) -> Iterator[list[list[int]]]:
        progress, schedule, task = self.progress, self.schedule, self.task
        while True:
            if isinstance(task, StreamedTask):
                task.turn_to(progress.epoch, progress.window)
            windows = task.windows if isinstance(task, StreamedTask) else 1
            turn = progress.epoch * windows + progress.window
            batches = shuffled_batches(task.lengths, schedule.batch_tokens, schedule.seed, turn)
            while group := batches[progress.batch : progress.batch + schedule.accumulate]:
                progress.batch += len(group)
                yield group
            (progress.epoch, progress.window), progress.batch = divmod(turn + 1, windows), 0

    def _update(self, batches: list[list[int]], done: float) -> dict[str, float]:
        progress, schedule, model = self.progress, self.schedule, self.task.model
        model.train()
        if schedule.dropout_ramp:
            epochs = progress.examples / size_of(self.task)
            weaken_dropout(model, min(1.0, epochs / schedule.dropout_ramp))
        seed = f"{schedule.seed}/{progress.step}" if schedule.accumulate > 1 else None
        loss = self.gradients.accumulate(batches, seed)
        if not math.isfinite(loss):
            raise HeedfulError(f"the loss became {loss} at step {progress.step + 1}")
        nn.utils.clip_grad_norm_(model.parameters(), schedule.clip)
        rate = schedule.rate(progress.step + 1, done)
        for optimizer, boost in zip(self.optimizers, (schedule.adam_boost, 1.0), strict=False):
            for group in optimizer.param_groups:
                group["lr"] = rate * boost
            optimizer.step()
        progress.step += 1
        progress.examples += sum(map(len, batches))
        figures = {"step": progress.step, "loss": loss, "rate": rate}
        if progress.step <= 100 or progress.step % 20 == 0:
            progress.log.append(figures)
        return figures

    def _validate(self) -> None:
        if not self.processes.is_leader:
            return
        progress, schedule, began = self.progress, self.schedule, time.monotonic()
        self._keep_if_best()
        last = min(schedule.validations, schedule.steps or schedule.validations)
        if progress.step and progress.validations > last - schedule.average:
            self._add_to_average()
        progress.validations += 1
        progress.validation_seconds = time.monotonic() - began

    def _add_to_average(self) -> None:
        self.progress.averaged += 1
        mean = self.kept.mean
        for name, value in self.task.model.state_dict().items():
            if name in mean and value.is_floating_point():
                mean[name] = mean[name].to(value).lerp(value, 1 / self.progress.averaged)
            else:
                mean[name] = value.clone()

    def _try_average(self) -> None:
        if self.progress.averaged > 1 and self.processes.is_leader:
            self.task.model.load_state_dict(self.kept.mean)
            self._keep_if_best(averaged=self.progress.averaged)

    def _keep_if_best(self, **notes: float) -> None:
        progress, model = self.progress, self.task.model
        model.eval()
        with torch.no_grad():
            figures = self.task.validate()
        if progress.best_score is None or figures["score"] >= progress.best_score:
            progress.best_score, progress.best_step = figures["score"], progress.step
            self.kept.best = {name: value.clone() for name, value in model.state_dict().items()}
        progress.log.append({"step": progress.step, **notes, **figures})

    def _save(self) -> None:
        if self.folder is None:
            return
        make_folder(self.folder)
        if not (self.folder / CONFIG).exists():  # an older model keeps its log until it is replaced
            self.progress.write_log(self.folder)
        path = self.folder / CHECKPOINT
        save_checkpoint(path, self.task.model, self.optimizers, self.kept, self.progress)


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Turns the first Ctrl-C into an event, and raises it afterwards. A second acts at once."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return

    def note(number: int, _: object) -> None:
        interrupted.set()
        # A job scheduler sends SIGTERM to every process, and torchrun then passes on its own.
        if number == signal.SIGINT:
            signal.signal(number, signal.default_int_handler)

    is_alike = signal.getsignal(signal.SIGTERM) is signal.default_int_handler  # as in the command
    previous = {n: signal.signal(n, note) for n in (signal.SIGINT, signal.SIGTERM)[: 1 + is_alike]}
    try:
        yield interrupted
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    if interrupted.is_set():
        raise KeyboardInterrupt
