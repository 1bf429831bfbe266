"""`train`: a new model from a user's data, or one adapted to it."""

from __future__ import annotations

import copy
import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from heedful.api.models import ModelLike, groups_of, load_model, located, of_type, type_of
from heedful.api.registry import TASKS, trainable
from heedful.files.errors import HeedfulError, import_extra
from heedful.files.inputs import Paths, arguments_of
from heedful.pipeline.sources import Sources
from heedful.pipeline.training import (
    Format1Sources,
    check_code,
    check_folder,
    finish,
    read_for_namer,
    type_for_extracted,
)
from heedful.records import Error, Metrics
from heedful.runtime.choices import Choices, ModelType, Reads, imported, targets_in
from heedful.source.reading.groups import ALL_GROUPS
from heedful.source.reading.languages import dialect_of

if TYPE_CHECKING:
    from heedful.training.job import Job


def train(
    task: str,
    data: Paths | Any,
    *,
    out: str | os.PathLike[str],
    model_type: str | None = None,
    start_from: ModelLike | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    resume: bool = False,
    overwrite: bool = False,
    context: bool = True,
    encoding: str | None = None,
    preset: str | None = None,
    characters: bool = False,
    average: int | None = None,
    column: str | None = None,
    target: str | Sequence[str] | None = None,
    kind: str | None = None,
    split: str | None = None,
    nodes: str | os.PathLike[str] | None = None,
    fully_adjacent: bool = False,
    fingerprints: bool | None = None,
    layers: int | None = None,
    width: int | None = None,
    hops: int | None = None,
    accumulate: int | None = None,
    precision: str = "auto",
    exclude: Iterable[str] = (),
    jobs: int | None = None,
    device: str = "auto",
    watch: Callable[[float, Mapping[str, float]], None] | None = None,
) -> list[Metrics | Error]:
    """Train a model into the folder `out`, holding back up to a tenth of the data to validate on.

    A finished model there is replaced only with `overwrite`, and only when the new one is ready.
    Returns an `Error` for each unreadable file, then the model's `Metrics` on what was held back.
    `watch` is told the share of the run that is done, and the latest figures. Under `torchrun`,
    every process must make the same call, and the first one writes the folder.
    """
    import_extra("torch", "torch", "training")
    began, out = time.monotonic(), Path(out)
    if task not in TASKS:
        raise HeedfulError(f"the task is one of {', '.join(TASKS)}, not {task!r}")
    choices = Choices(
        jobs=jobs,
        context=context,
        encoding=encoding,
        preset=preset,
        characters=characters,
        average=average,
        column=column,
        target=targets_in(target),
        kind=kind,
        split=split,
        nodes=nodes,
        fully_adjacent=fully_adjacent,
        fingerprints=fingerprints,
        layers=layers,
        width=width,
        hops=hops,
    )
    types = trainable(task)
    default = next(iter(types.values()))
    _check_choices(task, choices, is_adapting=start_from is not None)
    named = [data] if isinstance(data, str | os.PathLike) else data
    inputs = [*(named if isinstance(named, list | tuple) else ()), nodes, split]
    check_folder(out, resume, overwrite, [p for p in inputs if isinstance(p, str | os.PathLike)])
    if start_from is not None and default.reads is Reads.TEXT:
        start_from = located(start_from)
    chosen = _chosen_type(types, model_type, start_from)
    if accumulate is not None and accumulate < 1:
        raise HeedfulError(f"an update needs at least one batch, not {accumulate}")

    @cache
    def begin() -> Job:
        """Slow, so it is first called once the workers are reading."""
        from heedful.runtime.devices import choose_device, uses_bfloat16
        from heedful.training.job import Job
        from heedful.training.process_group import join

        processes = join(place := choose_device(device))
        base = None if start_from is None else load_model(start_from, device=device)
        if getattr(base, "is_int8", False):
            raise HeedfulError("an int8 model cannot be trained; load it in float32")
        base = copy.deepcopy(base) if base is start_from else base
        sharing = (processes, accumulate, uses_bfloat16(precision, place))
        return Job(out, minutes, steps, seed, resume, place, began, watch, base, *sharing)

    trainer, command = None, task
    if default.reads is Reads.GRAPHS:
        command = "graph predict"
    elif default.reads is Reads.TEXT:
        data = arguments_of(data)
    else:
        reader = Format1Sources if resume and begin().resumes_format_1 else Sources
        check_code(sources := reader(data, exclude, encoding=encoding), task == "name")
        if default.reads is Reads.SOURCE:
            data = list(sources.inputs())
        elif any(map(dialect_of, sources.paths)):
            data, chosen = sources.paths, type_for_extracted(sources.paths, chosen)
            trainer, command = "papers.paths.training:train_on_extracted", "evaluate"
        else:
            groups = groups_of(start_from) if start_from else ALL_GROUPS
            groups = () if reader is Format1Sources else groups
            chosen, data = read_for_namer(begin, sources, types, chosen, choices, groups)
    learner = types.get(chosen, default)
    if flag := choices.flag_unknown_to(learner):
        raise HeedfulError(f"a model of type {chosen} has no {flag}")
    choices = choices._replace(model_type=chosen if learner.variants else learner.name)
    return finish(begin(), imported(trainer or learner.trainer)(begin(), data, choices), command)


def _check_choices(task: str, choices: Choices, is_adapting: bool) -> None:
    if flag := choices.flag_unknown_to(*trainable(task).values()):
        raise HeedfulError(f"{flag} does not apply to the task {task}")
    if choices.preset not in (None, "small", "base"):
        raise HeedfulError(f"the preset is small or base, not {choices.preset!r}")
    if is_adapting and (choices.preset or choices.characters):
        raise HeedfulError(
            "--from keeps a model's sizes and tokens: drop --preset and --characters"
        )


def _chosen_type(
    types: dict[str, ModelType], asked: str | None, start_from: ModelLike | None
) -> str:
    """Empty if it is left to the task or to the data."""
    if asked is not None and asked not in types:
        raise HeedfulError(f"the model type is one of {', '.join(types)}, not {asked!r}")
    if start_from is None:
        return asked or ""
    if (default := next(iter(types.values()))).name not in types:  # its folders hide the variant
        of_type(start_from, default.name)
        return asked or ""
    found, wanted = type_of(start_from), [asked] if asked else list(types)
    if (chosen := found.body_for if found.body_for in wanted else found.name) not in wanted:
        raise HeedfulError(f"the model to start from has type {chosen}, not {' or '.join(wanted)}")
    return str(chosen)
