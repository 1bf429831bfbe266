"""A config is a few bytes that can ask for any amount of memory. The weights say what is honest."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from heedful.files.errors import HeedfulError

_MAKERS = (torch.empty, torch.zeros, torch.ones, torch.rand, torch.randn)


class SizeGuard(TorchFunctionMode):
    """Inside, this thread cannot make many more tensors or numbers than `weights` could fill."""

    def __init__(self, weights: Collection[Tensor]) -> None:
        super().__init__()
        self._tensors = 4 * len(weights) + 256
        self._numbers = 4 * sum(weight.numel() for weight in weights) + (1 << 20)

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: object,
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        if func in _MAKERS and args:
            shape = args[0] if isinstance(args[0], Sequence) else args
            self._tensors -= 1
            self._numbers -= math.prod(map(int, shape))
            if min(self._tensors, self._numbers) < 0:
                raise HeedfulError("its config.json describes a larger model than its weights fill")
        return func(*args, **(kwargs or {}))
