"""What a type of model is, and what a user can choose when training or evaluating one."""

from __future__ import annotations

import importlib
import os
from collections.abc import Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

from heedful.files.errors import HeedfulError, needing_torch


class Reads(Enum):
    """The `data` that a type's trainer and evaluator get. An evaluator of code gets `Input`s."""

    FUNCTIONS = auto()  # of source files: `source.training.Functions`
    PROGRAMS = auto()  # each executable's path, with its `Program`
    SOURCE = auto()  # the `Input`s of source files
    TEXT = auto()  # paths
    GRAPHS = auto()  # whatever the user gave


class ModelType(NamedTuple):
    """A line of `api/registry.py`. Code is named as "module:attribute", below `heedful`."""

    name: str  # as config.json has it
    model: str  # the class that loads its folders
    task: str | None  # of `train`, if it can be trained
    reads: Reads
    trainer: str
    evaluator: str
    subject: str | None = None  # the function of `probe/subjects.py`, if it has heads to audit
    options: str = ""  # of `train`: those of `Choices` that not every type has
    variants: str = ""  # what `--model-type` calls it, if not by its name
    extractor: str | None = None  # of the paths that it reads: through trees, or between calls
    body_for: str | None = None  # the type that training makes of it, under a new head


@needing_torch()
def imported(name: str) -> Any:
    module, _, attribute = name.partition(":")
    return getattr(importlib.import_module(f"heedful.{module}"), attribute)


class Choices(NamedTuple):
    model_type: str = ""  # or its variant; none leaves a model of graphs to the data
    jobs: int | None = None
    context: bool = True
    encoding: str | None = None
    # Only some types have these:
    preset: str | None = None
    characters: bool = False
    average: int | None = None
    column: str | None = None
    target: tuple[str, ...] = ()
    kind: str | None = None
    split: str | None = None
    nodes: str | os.PathLike[str] | None = None
    fully_adjacent: bool = False
    fingerprints: bool | None = None
    layers: int | None = None
    width: int | None = None
    hops: int | None = None

    def flag_unknown_to(self, *kinds: ModelType) -> str | None:
        """The first that was given, and that none of these types has."""
        known = {option for kind in kinds for option in kind.options.split()}
        for option in self._fields[self._fields.index("preset") :]:
            if getattr(self, option) and option not in known:
                return "--" + option.replace("_", "-")
        return None


def targets_in(target: str | Sequence[str] | None) -> tuple[str, ...]:
    return (target,) if isinstance(target, str) else tuple(target or ())


def one_target(targets: Sequence[str]) -> str | None:
    if len(targets) > 1:
        raise HeedfulError("a classifier of text has one --target")
    return next(iter(targets), None)
