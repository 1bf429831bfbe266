import os
import pickle
import random
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from heedful import HeedfulError
from heedful.runtime.batching import shuffled_batches
from heedful.runtime.folder import CHECKPOINT, LOG
from heedful.training import checkpoint, loop
from heedful.training.gradients import Gradients
from heedful.training.loop import Run, Schedule
from heedful.training.optimizer import Muon
from tests.training import toy


def test_resuming_after_ctrl_c_in_a_new_process_is_exact(tmp_path):
    toy.train(tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        toy.train(tmp_path / "cut", interrupt_at=10)
    stopped = Run(toy.Toy(), toy.SCHEDULE, tmp_path / "cut", resume=True).progress
    assert (stopped.step, stopped.epoch) == (10, 1) and stopped.batch > 0
    subprocess.run([sys.executable, toy.__file__, tmp_path / "cut"], check=True)
    for file in ("weights", LOG):
        assert (tmp_path / "cut" / file).read_bytes() == (tmp_path / "whole" / file).read_bytes()


def test_accumulation_equals_one_large_batch():
    task = toy.Toy(dropout=0.0)
    by_length = sorted(range(40), key=task.lengths.__getitem__)
    mean = Gradients(task).accumulate([by_length[:3], by_length[3:39], by_length[39:]])
    accumulated = [parameter.grad.clone() for parameter in task.model.parameters()]
    task.model.zero_grad()
    loss, count = task.loss(by_length)
    (loss / count).backward()
    assert mean == pytest.approx(loss.item() / count)
    torch.testing.assert_close(accumulated, [p.grad for p in task.model.parameters()])


def test_an_epoch_uses_each_example_once_with_a_short_last_group(tmp_path):
    task, seen = toy.Toy(), []
    loss = task.loss
    task.loss = lambda batch: (seen.extend(batch if task.model.training else []), loss(batch))[1]
    count = len(shuffled_batches(task.lengths, 40, 0, 0))
    Run(task, Schedule(epochs=1, batch_tokens=40, accumulate=count - 1), tmp_path).train()
    assert sorted(seen) == list(range(40))


@pytest.mark.parametrize("seed", range(5))
def test_batches_keep_to_the_token_budget(seed):
    lengths = random.Random(seed).choices(range(1, 120), k=300)
    batches = shuffled_batches(lengths, 100, seed, 0)
    assert sorted(index for batch in batches for index in batch) == list(range(300))
    assert all(len(b) == 1 or len(b) * max(lengths[i] for i in b) <= 100 for b in batches)
    assert batches != shuffled_batches(lengths, 100, seed, 1)


def test_the_best_weights_are_kept_not_the_last(tmp_path):
    task, scores, weights = toy.Toy(), iter([0, 1, 5, 2, 3]), []

    def validate():
        weights.append(task.model[2].weight.detach().clone())
        return {"score": next(scores)}

    task.validate = validate
    Run(task, toy.SCHEDULE, tmp_path).train()
    assert torch.equal(task.model[2].weight, weights[2])
    assert not torch.equal(weights[2], weights[4])


def test_the_whole_schedule_fits_the_time_budget(tmp_path, monkeypatch):
    now, rates = [0.0], []

    def tick(done, figures):
        now[0] += 1
        rates.append(figures["rate"])

    monkeypatch.setattr(loop.time, "monotonic", lambda: now[0])
    Run(toy.Toy(), Schedule(minutes=1, batch_tokens=40, warm_up=0.1), tmp_path).train(tick)
    assert now[0] == pytest.approx(60, abs=1)
    assert rates[0] < 0.1 * max(rates) > rates[-1]


@pytest.mark.parametrize("failing", ["fsync", "replace"])
@pytest.mark.parametrize("call", range(3))
def test_a_failed_save_leaves_a_whole_checkpoint(tmp_path, monkeypatch, failing, call):
    Run(toy.Toy(), replace(toy.SCHEDULE, steps=2), tmp_path).train()
    real, calls = getattr(os, failing), iter(range(99))

    def fail_once(*arguments):
        if next(calls) == call:
            raise OSError(28, "No space left on device")
        return real(*arguments)

    monkeypatch.setattr(os, failing, fail_once)
    with pytest.raises(HeedfulError, match="no space left"):
        Run(toy.Toy(), replace(toy.SCHEDULE, checkpoint_seconds=0), tmp_path, resume=True).train()
    assert Run(toy.Toy(), toy.SCHEDULE, tmp_path, resume=True).progress.step >= 2
    assert {file.name for file in tmp_path.iterdir()} == {CHECKPOINT, LOG}


def test_a_foreign_or_newer_checkpoint_is_refused(tmp_path, monkeypatch):
    Run(toy.Toy(), replace(toy.SCHEDULE, steps=1), tmp_path).train()
    with pytest.raises(HeedfulError, match="other data, seed or model"):
        Run(toy.Toy(), replace(toy.SCHEDULE, seed=5), tmp_path, resume=True)
    monkeypatch.setattr(checkpoint, "FORMAT_VERSION", 0)
    with pytest.raises(HeedfulError, match="version 2 is newer"):
        Run(toy.Toy(), toy.SCHEDULE, tmp_path, resume=True)


class Trap:
    def __init__(self, marker):
        self.marker = marker

    def __reduce__(self):
        return Path.touch, (self.marker,)


def test_a_pickled_checkpoint_is_refused_unopened(tmp_path):
    (tmp_path / CHECKPOINT).write_bytes(pickle.dumps(Trap(tmp_path / "marker")))
    with pytest.raises(HeedfulError, match="not a readable checkpoint"):
        Run(toy.Toy(), toy.SCHEDULE, tmp_path, resume=True)
    assert not (tmp_path / "marker").exists()


@pytest.mark.parametrize("shape", [(8, 20), (20, 8)])
def test_muon_steps_as_torchs_does(shape):
    torch.manual_seed(0)
    ours, theirs = (torch.zeros(shape, requires_grad=True) for _ in range(2))
    oracle = torch.optim.Muon([theirs], lr=0.1, weight_decay=0.1, adjust_lr_fn="match_rms_adamw")
    muon = Muon([ours], lr=0.1, weight_decay=0.1)
    for _ in range(3):
        ours.grad = torch.randn(shape)
        theirs.grad = ours.grad.clone()
        muon.step()
        oracle.step()
    assert (ours - theirs).norm() < 0.05 * theirs.norm()  # theirs is in bfloat16


@pytest.mark.parametrize(
    ("first", "second", "is_saved"),
    [("SIGTERM", "SIGTERM", True), ("SIGINT", "SIGTERM", True), ("SIGINT", "SIGINT", False)],
)
def test_only_a_second_ctrl_c_gives_up_the_checkpoint(tmp_path, first, second, is_saved):
    def watch(done, figures):
        for name in (first, second):
            signal.raise_signal(signal.Signals[name])

    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)  # as in the command
    try:
        with pytest.raises(KeyboardInterrupt):
            Run(toy.Toy(), toy.SCHEDULE, tmp_path).train(watch)
    finally:
        signal.signal(signal.SIGTERM, usual)
    assert (tmp_path / "checkpoint.safetensors").exists() == is_saved
