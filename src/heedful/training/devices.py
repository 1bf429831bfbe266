"""What `--device` means, and how inference uses a processor's cores."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import TypeVar

import torch

from heedful.files.errors import HeedfulError

Result = TypeVar("Result")

# More would only queue for the interpreter.
_MOST_AT_ONCE = 4


def choose_device(name: str) -> torch.device:
    if name not in ("auto", "cpu", "cuda"):
        raise HeedfulError(f"the device is auto, cpu or cuda, not {name!r}")
    if name != "cpu" and torch.cuda.is_available():
        return torch.device("cuda")
    if name == "cuda":
        raise HeedfulError("PyTorch finds no CUDA device here; use --device cpu")
    return torch.device("cpu")


def uses_bfloat16(precision: str, device: torch.device) -> bool:
    """To train. Most processors only emulate it, and so do GPUs from before 2020."""
    if precision not in ("auto", "float32", "bfloat16"):
        raise HeedfulError(f"the precision is auto, float32 or bfloat16, not {precision!r}")
    if precision == "auto":
        return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return precision == "bfloat16"


def infer(run: Callable[[list[int]], list[Result]], batches: Sequence[list[int]]) -> list[Result]:
    """The result for each index, in order, from running the batches without gradients.

    A core does more for a small model by taking a batch of its own than by sharing each product,
    and it does not spin when a parser has the other cores.
    """
    cores = torch.get_num_threads()
    at_once = min(cores, _MOST_AT_ONCE)
    gpu = torch.cuda.current_device() if torch.cuda.is_initialized() else None

    def start_thread() -> None:
        torch.set_num_threads(cores // at_once)
        if gpu is not None:  # each thread has its own, and under torchrun it is not the first
            torch.cuda.set_device(gpu)

    try:
        with ThreadPoolExecutor(at_once, initializer=start_thread) as threads:
            results = list(threads.map(torch.inference_mode()(run), batches))
    finally:
        torch.set_num_threads(cores)
    by_index = dict(zip(chain(*batches), chain(*results), strict=True))
    return [by_index[index] for index in range(len(by_index))]
