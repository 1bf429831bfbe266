"""What `--device` means."""

from __future__ import annotations

import torch

from heedful.files.errors import HeedfulError


def choose_device(name: str) -> torch.device:
    if name not in ("auto", "cpu", "cuda"):
        raise HeedfulError(f"the device is auto, cpu or cuda, not {name!r}")
    if name != "cpu" and torch.cuda.is_available():
        return torch.device("cuda")
    if name == "cuda":
        raise HeedfulError("PyTorch finds no CUDA device here; use --device cpu")
    return torch.device("cpu")
