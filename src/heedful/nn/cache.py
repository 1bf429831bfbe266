"""Keys and values kept between decoding steps, so that each step computes one position."""

from __future__ import annotations

from dataclasses import dataclass, field

import torch
from torch import Tensor

__all__ = ["Cache", "KeyValues"]


@dataclass
class KeyValues:
    """What one attention module has seen so far: twice [batch, heads, length, head_width]."""

    pair: tuple[Tensor, Tensor] | None = None

    @property
    def length(self) -> int:
        return 0 if self.pair is None else self.pair[0].size(2)

    def extend(self, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        if self.pair is not None:
            keys, values = torch.cat([self.pair[0], keys], 2), torch.cat([self.pair[1], values], 2)
        self.pair = keys, values
        return self.pair

    def select(self, rows: Tensor) -> KeyValues:
        if self.pair is None:
            return KeyValues()
        return KeyValues((self.pair[0].index_select(0, rows), self.pair[1].index_select(0, rows)))


@dataclass
class Cache:
    """A decoder's keys and values by layer: of its own past, and of the memory."""

    past: dict[int, KeyValues] = field(default_factory=dict)
    memory: dict[int, KeyValues] = field(default_factory=dict)

    @classmethod
    def unstacked(cls, past: Tensor, memory: Tensor) -> Cache:
        """From twice [batch, 2 * layers, heads, length, head_width]."""

        def by_layer(stack: Tensor) -> dict[int, KeyValues]:
            layers = range(stack.size(1) // 2)
            return {n: KeyValues((stack[:, 2 * n], stack[:, 2 * n + 1])) for n in layers}

        return cls(by_layer(past), by_layer(memory))

    def stacked_past(self) -> Tensor:
        return torch.stack([part for entry in self.past.values() for part in entry.pair or ()], 1)

    @property
    def length(self) -> int:
        """How many positions have been decoded."""
        return self.past[0].length if self.past else 0

    def layer(self, index: int) -> tuple[KeyValues, KeyValues]:
        return self.past.setdefault(index, KeyValues()), self.memory.setdefault(index, KeyValues())

    def select(self, rows: Tensor, examples: Tensor | None = None) -> None:
        """Go on with these rows of the past and, if given, only these examples of the memory."""
        self.past = {index: entry.select(rows) for index, entry in self.past.items()}
        if examples is not None:
            self.memory = {index: entry.select(examples) for index, entry in self.memory.items()}
