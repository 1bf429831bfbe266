"""What each attention module of a network was given, and which norm had shaped it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from heedful.nn.attention import Attention
from heedful.nn.norms import SplitNorm, project, scale

_NORMS = nn.LayerNorm, nn.RMSNorm, SplitNorm


class Norm(NamedTuple):
    """Any of ours, in double precision."""

    projects: bool
    scales: bool
    eps: float
    gain: Tensor
    bias: Tensor

    @classmethod
    def of(cls, module: Any) -> Norm:
        gain, bias = module.weight.detach().cpu().double(), getattr(module, "bias", None)
        return cls(
            getattr(module, "projects", isinstance(module, nn.LayerNorm)),
            getattr(module, "scales", True),
            torch.finfo(module.weight.dtype).eps if module.eps is None else module.eps,
            gain,
            0 * gain if bias is None else bias.detach().cpu().double(),
        )

    def __call__(self, x: Tensor) -> Tensor:
        x = project(x) if self.projects else x
        return (scale(x, self.eps) if self.scales else x) * self.gain + self.bias


class Side(NamedTuple):
    """The vectors that the queries, or the keys, are made from."""

    raw: Tensor  # [length, width], before the norm
    norm: Norm | None

    @property
    def normed(self) -> Tensor:
        """Computed again: float32's rounding would lift them off the norm's hyperplane."""
        return self.raw if self.norm is None else self.norm(self.raw)


class Call(NamedTuple):
    name: str
    module: Attention
    kind: str  # self, masked or cross
    asking: Side
    asked: Side
    bias: Tensor | None  # [heads, keys], as the last position has it


def first_calls(network: nn.Module, run: Callable[[], object]) -> list[Call]:
    """Each attention module's first call during `run`, for the first example of its batch."""
    shaped: dict[int, tuple[Tensor, Tensor, nn.Module]] = {}  # it holds each output, so ids last
    calls: dict[str, Call] = {}

    def note_norm(module: nn.Module, given: tuple[Tensor], output: Tensor) -> None:
        shaped[id(output)] = output, given[0], module

    def side(x: Tensor) -> Side:
        _, raw, norm = shaped.get(id(x), (x, x, None))
        return Side(raw[0].detach().cpu().double(), None if norm is None else Norm.of(norm))

    def note_call(
        name: str, module: Attention, given: tuple[Tensor, ...], named: dict[str, Any]
    ) -> None:
        if name not in calls:
            memory, bias = named.get("memory"), named.get("bias")
            kind = "cross" if memory is not None else "masked" if named.get("causal") else "self"
            last = (
                bias[0, :, -1].expand(module.heads, -1).cpu().double()
                if bias is not None and bias.any()
                else None
            )
            asking = side(given[0])
            calls[name] = Call(
                name, module, kind, asking, asking if memory is None else side(memory), last
            )

    hooks = []
    for name, module in network.named_modules():
        if isinstance(module, _NORMS):
            hooks.append(module.register_forward_hook(note_norm))
        elif isinstance(module, Attention):
            hooks.append(
                module.register_forward_pre_hook(partial(note_call, name), with_kwargs=True)
            )
    try:
        with torch.no_grad():
            network.eval()
            run()
    finally:
        for hook in hooks:
            hook.remove()
    return list(calls.values())
