"""What share of the processor training a namer uses: `python -m benchmarks.training_speed PATH...`.

Useful operations are those of the model's products, forward and backward, when each function is
run alone. Padding, the optimiser and all other work take time and count for nothing.
"""

from __future__ import annotations

import random
import sys
import time
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.projects import print_row
from heedful.api.reading import Options, find_inputs, reading
from heedful.cli.tuning import tune_process
from heedful.naming.clues import Example
from heedful.naming.fitting import BASE, BASE_ACCUMULATE, SMALL, new_namer, schedule_for
from heedful.naming.task import NamingTask
from heedful.nn.attention import recorded_attention
from heedful.nn.config import TransformerConfig
from heedful.training.loop import Run

FILES, BATCHES, WARM_UP, MATRIX = 1000, 120, 3, 2048


def now() -> float:
    """On one thread, CPU time, which other work disturbs less."""
    return time.process_time() if torch.get_num_threads() == 1 else time.perf_counter()


def multiply_rate() -> float:
    """The best of five large float32 products, in operations a second."""
    square, seconds = torch.randn(MATRIX, MATRIX), []
    for _ in range(5):
        began = now()
        square @ square
        seconds.append(now() - began)
    return 2 * MATRIX**3 / min(seconds)


def useful_operations(task: NamingTask, examples: Sequence[int]) -> float:
    """A function's, as the mean of a sample."""
    sample = random.Random(0).sample(examples, min(len(examples), 300))
    # The counter misses the fused kernel, so attention is written out.
    with FlopCounterMode(display=False) as counter, recorded_attention():
        for index in sample:
            task.loss([index])[0].backward()
    return counter.get_total_flops() / len(sample)


def training_rates(
    files: list[list[Example]], shape: TransformerConfig, accumulate: int
) -> tuple[float, float]:
    """Functions and useful operations a second, in the loop that `train` runs."""
    namer, examples = new_namer(files, 0, shape), [one for file in files for one in file]
    task, seen, times = NamingTask(namer.network, namer.vocabulary, examples, examples[:1]), [], []
    loss = task.loss
    task.loss = lambda batch: seen.extend(batch * (len(times) >= WARM_UP)) or loss(batch)
    schedule = schedule_for(1_000_000, False, None, WARM_UP + BATCHES // accumulate, 0)
    Run(task, replace(schedule, accumulate=accumulate), None).train(lambda *_: times.append(now()))
    task.loss, rate = loss, len(seen) / (times[-1] - times[WARM_UP - 1])
    return rate, rate * useful_operations(task, seen)


def main(paths: list[str]) -> None:
    tune_process()
    inputs = list(find_inputs(paths))
    with reading(random.Random(0).sample(inputs, min(len(inputs), FILES)), Options()) as read:
        files = [[f.example for f in found] for _, found in read if isinstance(found, list)]
    print_row("Model", "Threads", "Functions a second", "Useful GFLOPS", "Multiplying", "Percent")
    models = {"base, as bundled": (BASE, BASE_ACCUMULATE), "small": (SMALL, 1)}
    for threads in sorted({1, torch.get_num_threads()}):
        torch.set_num_threads(threads)
        for title, (shape, accumulate) in models.items():
            peak, (functions, useful) = multiply_rate(), training_rates(files, shape, accumulate)
            print_row(
                title, threads, round(functions), useful / 1e9, peak / 1e9, 100 * useful / peak
            )


if __name__ == "__main__":
    main(sys.argv[1:])
