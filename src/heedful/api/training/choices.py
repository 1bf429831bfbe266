"""The options of `train` that only some tasks have."""

from __future__ import annotations

from typing import NamedTuple


class Choices(NamedTuple):
    preset: str | None = None
    characters: bool = False
    average: int | None = None
    column: str | None = None
    target: str | None = None
