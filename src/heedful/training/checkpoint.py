"""A run's whole state in one safetensors file, which is replaced atomically."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from heedful.files.atomic import replacing
from heedful.files.errors import HeedfulError
from heedful.runtime.folder import LOG, check_version

FORMAT_VERSION = 2


@dataclass
class Progress:
    """Where a run stands."""

    fingerprint: str  # of the data and the settings that a resumed run must share
    step: int = 0
    epoch: int = 0
    window: int = 0  # within the epoch, if the examples are streamed
    batch: int = 0  # within the window
    examples: int = 0
    seconds: float = 0.0
    validations: int = 0
    validation_seconds: float = 0.0  # of the latest one
    averaged: int = 0  # sets of weights in the mean
    best_score: float | None = None
    best_step: int = -1  # -1 if it is not known
    log: list[dict[str, float]] = field(default_factory=list)
    began_in: int = 1  # a format version; that of 1 did not say

    def write_log(self, folder: Path) -> None:
        with replacing(folder / LOG) as file:
            file.writelines(json.dumps(line).encode() + b"\n" for line in self.log)


@dataclass
class Kept:
    """Weights beside the current ones."""

    best: dict[str, Tensor] = field(default_factory=dict)
    mean: dict[str, Tensor] = field(default_factory=dict)


def save_checkpoint(
    path: Path,
    model: nn.Module,
    optimizers: Sequence[torch.optim.Optimizer],
    kept: Kept,
    progress: Progress,
) -> None:
    tensors = {f"model/{name}": value for name, value in model.state_dict().items()}
    for part, weights in vars(kept).items():
        tensors |= {f"{part}/{name}": value for name, value in weights.items()}
    for number, optimizer in enumerate(optimizers):
        for parameter, state in optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer{number}/{parameter}/{key}": state[key] for key in state}
    tensors["random/cpu"] = torch.get_rng_state()
    if torch.cuda.is_initialized():
        tensors["random/cuda"] = torch.cuda.get_rng_state()
    metadata = {"format_version": str(FORMAT_VERSION), "progress": json.dumps(asdict(progress))}
    content = safetensors.torch.save({k: v.contiguous() for k, v in tensors.items()}, metadata)
    with replacing(path) as file:
        file.write(content)


def progress_in(path: Path) -> Progress | None:
    """None if it cannot be read. Loading says why."""
    try:
        with safe_open(path, "pt") as file:
            return Progress(**json.loads(file.metadata()["progress"]))
    except (OSError, SafetensorError, KeyError, TypeError, ValueError):
        return None


def load_checkpoint(
    path: Path, model: nn.Module, optimizers: Sequence[torch.optim.Optimizer], fingerprint: str
) -> tuple[Kept, Progress]:
    """Restore the model, the optimisers and the random state."""
    parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
    try:
        with safe_open(path, "pt") as file:
            check_version(int(file.metadata()["format_version"]), FORMAT_VERSION, path)
            progress = Progress(**json.loads(file.metadata()["progress"]))
            for key in file.keys():  # noqa: SIM118 (not a dict)
                part, name = key.split("/", 1)
                parts[part][name] = file.get_tensor(key).clone()
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise HeedfulError(f"not a readable checkpoint ({error})", path) from error
    if progress.fingerprint != fingerprint:
        message = "cannot resume: that run had other data, seed or model"
        if progress.began_in < FORMAT_VERSION:
            message += ", or the older heedful that began it read less; finish it with that one"
        raise HeedfulError(message, path)

    try:
        model.load_state_dict(parts["model"])
    except RuntimeError as error:
        raise HeedfulError("cannot resume: that run had another model", path) from error
    for number, optimizer in enumerate(optimizers):
        state: dict[int, dict[str, Tensor]] = defaultdict(dict)
        for key, value in parts[f"optimizer{number}"].items():
            parameter, name = key.split("/")
            state[int(parameter)][name] = value
        optimizer.load_state_dict({**optimizer.state_dict(), "state": state})
        # Fused AdamW pairs elements by their place in memory, and GPT-2's weights are transposed.
        for weight, moments in optimizer.state.items():
            alike = [name for name, value in moments.items() if value.shape == weight.shape]
            moments |= {name: torch.empty_like(weight).copy_(moments[name]) for name in alike}
    torch.set_rng_state(parts["random"]["cpu"])
    if "cuda" in parts["random"] and torch.cuda.is_initialized():
        torch.cuda.set_rng_state(parts["random"]["cuda"])
    return Kept(parts["best"], parts["mean"]), progress
