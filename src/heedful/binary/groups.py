"""The inputs that only some decoders of machine code read. A model's config lists its own."""

from __future__ import annotations

from collections.abc import Collection
from enum import StrEnum


class BinaryGroup(StrEnum):
    INSTRUCTIONS = "instructions"  # a function's first and last, as tokens
    GUESSES = "guesses"  # a second round, which reads what the first said of the other functions
    PREFIX = "prefix"  # how the names around it, and in the whole program, begin


ALL_GROUPS: tuple[str, ...] = tuple(group.value for group in BinaryGroup)


def check_groups(groups: Collection[str]) -> None:
    if unknown := [group for group in groups if group not in ALL_GROUPS]:
        raise ValueError(f"it reads features that this version does not have: {unknown!r}")
