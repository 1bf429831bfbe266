"""The process group that trains one model: a single process, or all that `torchrun` started.

Its processes take turns at the batches of each update, and DDP averages their gradients.
"""

from __future__ import annotations

import atexit
import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from inspect import signature

import torch
from torch import distributed, nn

from heedful.files.errors import HeedfulError
from heedful.training.launch import is_launched

# The others wait so long for one that is still reading or validating.
_PATIENCE = timedelta(hours=2)


@dataclass(frozen=True)
class ProcessGroup:
    rank: int = 0
    size: int = 1
    device: torch.device | None = None  # where its messages are made

    @property
    def is_leader(self) -> bool:
        """The leader validates, keeps the time and writes."""
        return self.rank == 0

    def total(self, *values: float) -> list[float]:
        """Each value, summed over the processes."""
        if self.size == 1:
            return list(values)
        sums = torch.tensor(values, dtype=torch.float64, device=self.device)
        distributed.all_reduce(sums)
        return sums.tolist()

    def agrees_on(self, text: str) -> bool:
        mine = list(text.encode().ljust(128)[:128])
        is_mine = self.total(*mine) == [self.size * byte for byte in mine]
        return self.total(is_mine) == [self.size]

    def follow_leader(self, tensors: Sequence[torch.Tensor]) -> None:
        for tensor in tensors if self.size > 1 else ():
            distributed.broadcast(packed := tensor.detach().contiguous(), 0)
            tensor.detach().copy_(packed)

    def parallel(self, module: nn.Module) -> nn.Module:
        if self.size == 1:
            return module
        wrap: Callable[..., nn.Module] = nn.parallel.DistributedDataParallel
        is_renamed = "forward_sync_buffers" in signature(wrap).parameters  # the old name then warns
        buffers = "forward_sync_buffers" if is_renamed else "broadcast_buffers"
        # A batch may not reach every weight. The leader's BatchNorm figures are the ones kept.
        return wrap(module, find_unused_parameters=True, **{buffers: False})


ALONE = ProcessGroup()


def unshared(module: nn.Module) -> AbstractContextManager[None]:
    """Inside, the gradients of a `parallel` module only add up in this process."""
    return getattr(module, "no_sync", nullcontext)()


def join(device: torch.device) -> ProcessGroup:
    """The group that `torchrun` started this process in, or else a group of one."""
    if not is_launched():
        return ALONE
    if not distributed.is_initialized():
        if device.type == "cuda":
            _take_gpu(int(os.environ.get("LOCAL_RANK", "0")))
        backend = "nccl" if device.type == "cuda" else "gloo"
        distributed.init_process_group(backend, timeout=_PATIENCE)
        atexit.register(distributed.destroy_process_group)
    return ProcessGroup(distributed.get_rank(), distributed.get_world_size(), device)


def _take_gpu(number: int) -> None:
    if number >= (count := torch.cuda.device_count()):
        raise HeedfulError(f"each process needs a GPU of its own, and this machine has {count}")
    torch.cuda.set_device(number)
