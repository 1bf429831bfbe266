"""A checkpoint's tensors, moved one by one to our names so that none can be left over."""

from __future__ import annotations

import re
from pathlib import Path

import torch
from torch import Tensor

from heedful.files.errors import HeedfulError
from heedful.runtime.folder import WEIGHTS, read_weights
from heedful.text.imported.hub import INDEX, shards_in

_BODY = re.compile(r"^(transformer|model|bert|roberta|distilbert\.transformer|distilbert)\.")
_OLD_ENDINGS = {"gamma": "weight", "beta": "bias"}


class Weights:
    def __init__(self, folder: Path) -> None:
        is_sharded = (folder / INDEX).is_file() and not (folder / WEIGHTS).is_file()
        self.ours: dict[str, Tensor] = {}
        self._theirs: dict[str, Tensor] = {}
        for file in shards_in(folder / INDEX) if is_sharded else [WEIGHTS]:
            for name, tensor in read_weights(folder, file=file).items():
                stem, dot, ending = _BODY.sub("", name).rpartition(".")
                self._theirs[stem + dot + _OLD_ENDINGS.get(ending, ending)] = tensor

    def __contains__(self, name: str) -> bool:
        return name in self._theirs

    def pop(self, name: str) -> Tensor:
        if name not in self._theirs:
            raise HeedfulError(f"the weight {name} is missing")
        if not (tensor := self._theirs.pop(name)).is_floating_point() or tensor.itemsize < 2:
            raise HeedfulError(f"the weight {name} has the unsupported type {tensor.dtype}")
        return tensor.float()

    def take(self, ours: str, theirs: str, transposed: bool = False) -> None:
        """A module's weight, and its bias if it has one."""
        weight = self.pop(f"{theirs}.weight")
        self.ours[f"{ours}.weight"] = weight.t() if transposed else weight
        if f"{theirs}.bias" in self:
            self.ours[f"{ours}.bias"] = self.pop(f"{theirs}.bias")

    def share(self, embedding: str, output: str, tied: bool) -> None:
        """safetensors keeps a tied matrix under one name, which may be the output's."""
        if tied and f"{output}.weight" in self:
            self._theirs.setdefault(f"{embedding}.weight", self._theirs[f"{output}.weight"])

    def discard(self, *names: str) -> None:
        for name in names:
            for ending in ("", ".weight", ".bias"):
                self._theirs.pop(name + ending, None)

    def output(self, theirs: str, tied: bool) -> bool:
        """Takes the output matrix unless it is the embedding. Returns whether it is."""
        if tied and f"{theirs}.weight" not in self:
            return True
        if not torch.equal(weight := self.pop(f"{theirs}.weight"), self.ours["tokens.weight"]):
            self.ours["output.weight"] = weight
        return "output.weight" not in self.ours

    def refuse_the_rest(self) -> None:
        if self._theirs:
            raise HeedfulError(f"the weight {min(self._theirs)} has no place in this architecture")
