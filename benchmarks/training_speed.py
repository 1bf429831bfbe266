"""What share of the processor training a namer uses: `python -m benchmarks.training_speed PATH...`.

Useful operations are those of the model's products, forward and backward, when each function is
run alone. Padding, the optimiser and all other work take time and count for nothing. It runs on one
thread, on a thread for each core, and under `torchrun` on a process for each. A large product is
timed between the updates, so that both meet the same machine if its speed drifts.
"""

from __future__ import annotations

import random
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from statistics import median
from time import perf_counter as now

import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.projects import print_row
from heedful.cli.tuning import tune_process
from heedful.naming.features import Example
from heedful.naming.fitting import BASE, BASE_ACCUMULATE, SMALL, new_namer
from heedful.naming.task import NamingTask
from heedful.nn.attention import recorded_attention
from heedful.nn.config import TransformerConfig
from heedful.pipeline.reading import Options, reading
from heedful.pipeline.sources import Sources
from heedful.training.loop import Run
from heedful.training.process_group import ProcessGroup, join
from heedful.training.schedules import schedule_for, settings_for_code

FILES, BATCHES, WARM_UP, MATRIX, BATCHES_A_PRODUCT = 1000, 120, 3, 2048, 6


def multiply_rate() -> float:
    """Of a large float32 product, in operations a second."""
    square = torch.randn(MATRIX, MATRIX)
    began = now()
    square @ square
    return 2 * MATRIX**3 / (now() - began)


def useful_operations(task: NamingTask, examples: Sequence[int]) -> float:
    """A function's, as the mean of a sample."""
    sample = random.Random(0).sample(examples, min(len(examples), 300))
    # The counter misses the fused kernel, so attention is written out.
    with FlopCounterMode(display=False) as counter, recorded_attention():
        for index in sample:
            task.loss([index])[0].backward()
    return counter.get_total_flops() / len(sample)


def training_rates(
    files: list[list[Example]], shape: TransformerConfig, accumulate: int, processes: ProcessGroup
) -> tuple[float, float, float, float]:
    """In the loop that `train` runs, this process's functions and useful operations a second.

    Then the median and the best rate of multiplying.
    """
    accumulate += -accumulate % processes.size
    namer, examples = new_namer(files, 0, shape), [one for file in files for one in file]
    task, seen, times = NamingTask(namer.network, namer.vocabulary, examples, examples[:1]), [], []
    loss = task.loss
    task.loss = lambda batch: seen.extend(batch * (len(times) >= WARM_UP)) or loss(batch)
    schedule = schedule_for(
        1_000_000,
        settings_for_code(1_000_000, adapting=False),
        steps=WARM_UP + BATCHES // accumulate,
    )
    run = Run(task, replace(schedule, accumulate=accumulate), None, processes=processes)
    products, paused = [], 0.0

    def after_update(*_: object) -> None:
        nonlocal paused
        times.append((began := now()) - paused)
        if len(times) * accumulate % BATCHES_A_PRODUCT < accumulate:
            products.append(multiply_rate())
            processes.total(0)  # the processes go on together
            paused += now() - began

    run.train(after_update)
    task.loss, rate = loss, len(seen) / (times[-1] - times[WARM_UP - 1])
    return rate, rate * useful_operations(task, seen), median(products), max(products)


def main(paths: list[str]) -> None:
    tune_process()
    inputs = list(Sources(paths).inputs())
    with reading(random.Random(0).sample(inputs, min(len(inputs), FILES)), Options()) as read:
        files = [[f.example for f in found] for _, found in read if isinstance(found, list)]
    processes, cores = join(torch.device("cpu")), torch.get_num_threads()
    if processes.size == 1:
        titles = "Processes", "Threads", "Functions a second", "Useful GFLOPS"
        print_row("Model", *titles, "Multiplying", "Percent", "At its best", "Percent")
    models = {"base, as bundled": (BASE, BASE_ACCUMULATE), "small": (SMALL, 1)}
    for threads in sorted({1, cores}):
        torch.set_num_threads(threads)
        for title, (shape, accumulate) in models.items():
            functions, useful, *peaks = processes.total(
                *training_rates(files, shape, accumulate, processes)
            )
            if processes.is_leader:
                shares = [figure for peak in peaks for figure in (peak / 1e9, 100 * useful / peak)]
                print_row(title, processes.size, threads, round(functions), useful / 1e9, *shares)
    if processes.size == 1 and cores > 1:
        torchrun = ["-m", "torch.distributed.run", f"--nproc-per-node={cores}"]
        subprocess.run([sys.executable, *torchrun, "-m", __spec__.name, *paths], check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
