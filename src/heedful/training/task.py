"""What the training loop asks of a task."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from typing import Protocol

from torch import Tensor, nn


class Task(Protocol):
    @property
    def model(self) -> nn.Module: ...

    @property
    def lengths(self) -> Sequence[float]:
        """The number of tokens in each training example. A fraction sorts those of one length."""

    @property
    def fingerprint(self) -> str:
        """Changes if the data or the model's shape does."""

    def loss(self, examples: Sequence[int]) -> tuple[Tensor, int]:
        """The loss summed over these examples' targets, and how many targets they have."""

    def validate(self) -> dict[str, float]:
        """Figures on held-out data. The model with the highest `score` is kept."""


def fingerprint_of(parts: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(str(part).encode())
    return digest.hexdigest()[:16]
