"""The options of `train` that only some tasks have."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from heedful.files.errors import HeedfulError


class Choices(NamedTuple):
    encoding: str | None = None
    preset: str | None = None
    characters: bool = False
    average: int | None = None
    column: str | None = None
    target: tuple[str, ...] = ()
    # For graphs alone:
    kind: str | None = None
    split: str | None = None
    nodes: str | os.PathLike[str] | None = None
    fully_adjacent: bool = False
    fingerprints: bool | None = None
    layers: int | None = None
    width: int | None = None
    hops: int | None = None


def targets_in(target: str | Sequence[str] | None) -> tuple[str, ...]:
    return (target,) if isinstance(target, str) else tuple(target or ())


def one_target(targets: Sequence[str]) -> str | None:
    if len(targets) > 1:
        raise HeedfulError("a classifier of text has one --target")
    return next(iter(targets), None)
