"""For the few parts that autocast must leave alone."""

from __future__ import annotations

from contextlib import AbstractContextManager

import torch
from torch import Tensor


def unrounded(like: Tensor) -> AbstractContextManager[object]:
    """Inside, products keep the type of their inputs."""
    return torch.autocast(like.device.type, enabled=False)
