"""Linear layers in 8-bit integers. Generation waits on memory, and this reads a quarter of it."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

# Below this many weights, rounding the input costs more than the smaller matrix saves.
WORTH_IT_FROM = 1 << 17


class Int8Linear(nn.Module):
    """A few features of a trained Transformer are huge, and would take all of the 8 bits.

    So each feature is centred and scaled by what `inputs` show of it, and the weights make up
    for that (SmoothQuant, Xiao and others, 2023).
    """

    def __init__(self, linear: nn.Linear, inputs: Tensor) -> None:  # inputs: [rows, features]
        super().__init__()
        centre, spread = inputs.mean(0), inputs.std(0, correction=0)
        # A short sample shows which features are huge, but not which are small.
        spread = spread.clamp(min=max(float(spread.quantile(0.9)), 1e-6))
        scale = (spread / linear.weight.norm(dim=0).clamp(min=1e-6)).sqrt()
        self.gain, self.shift = 1 / scale, -centre / scale
        weight = linear.weight * scale
        steps = (weight.abs().amax(1) / 127).clamp(min=1e-12).double()
        with warnings.catch_warnings(action="ignore"):  # torch means to move these elsewhere
            rounded = torch.quantize_per_channel(
                weight.contiguous(), steps, 0 * steps.long(), 0, torch.qint8
            )
        self.packed = torch.ops.quantized.linear_prepack(rounded, None)
        self.offset, self.sums = linear(centre), rounded.int_repr().sum(1) * steps.float()

    def forward(self, x: Tensor) -> Tensor:
        x = torch.addcmul(self.shift, x, self.gain)
        if x.numel() == x.size(-1):
            return self._product(x).add_(self.offset)
        # The kernel has one range for all rows, so each is first stretched to fill 0 to 1.
        low = x.amin(-1, keepdim=True)
        span = x.sub_(low).amax(-1, keepdim=True).clamp_(min=1e-12)
        return self._product(x.div_(span)).mul_(span).addcmul_(low, self.sums).add_(self.offset)

    def _product(self, x: Tensor) -> Tensor:
        # Inputs get 7 bits, or the sums of products would overflow on AVX2.
        return torch.ops.quantized.linear_dynamic(x, self.packed, True)


@torch.no_grad()
def quantize(network: nn.Module, run_sample: Callable[[], object]) -> None:
    """Replace the large linear layers that `run_sample` passes through."""
    inputs: dict[str, Tensor] = {}

    def note(name: str, _: nn.Module, arguments: tuple[Tensor, ...]) -> None:
        inputs[name] = arguments[0].flatten(0, -2)

    hooks = [
        module.register_forward_pre_hook(partial(note, name))
        for name, module in network.named_modules()
        if isinstance(module, nn.Linear) and module.weight.numel() >= WORTH_IT_FROM
    ]
    try:
        run_sample()
    finally:
        for hook in hooks:
            hook.remove()
    for name, rows in inputs.items():
        linear = network.get_submodule(name)
        assert isinstance(linear, nn.Linear)
        # The first token's features are unlike any other's.
        network.set_submodule(name, Int8Linear(linear, rows[1:] if len(rows) > 1 else rows))
