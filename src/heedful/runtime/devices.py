"""Running a network in torch: what `--device` means, and how inference uses the cores."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import torch
from torch import Tensor, nn

from heedful.files.errors import HeedfulError
from heedful.runtime.batching import MOST_AT_ONCE, Result, in_threads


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
    """The result for each index, in order, from running the batches without gradients."""
    cores = torch.get_num_threads()
    gpu = torch.cuda.current_device() if torch.cuda.is_initialized() else None

    def start_thread() -> None:
        torch.set_num_threads(cores // min(cores, MOST_AT_ONCE))
        if gpu is not None:  # each thread has its own, and under torchrun it is not the first
            torch.cuda.set_device(gpu)

    try:
        return in_threads(torch.inference_mode()(run), batches, cores, start_thread)
    finally:
        torch.set_num_threads(cores)


def tensors_for(network: nn.Module, *arrays: Any) -> list[Tensor]:
    device = next(network.parameters()).device
    return [torch.as_tensor(array, device=device) for array in arrays]


def answering(network: nn.Module) -> AbstractContextManager[object]:
    if network.training:
        network.eval()
    return torch.inference_mode()
