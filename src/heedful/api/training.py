"""`train`: a new model from a user's data, or one adapted to it."""

from __future__ import annotations

import copy
import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from heedful.api.models import (
    CLASSIFIER_TYPES,
    COMPLETER_TYPES,
    ModelLike,
    load_model,
    located,
    of_type,
    type_of,
)
from heedful.files.atomic import finish_writing
from heedful.files.decoding import read_start
from heedful.files.errors import HeedfulError, import_extra
from heedful.files.inputs import Paths, arguments_of
from heedful.pipeline.outputs import PathLike, check_output
from heedful.pipeline.sources import Sources
from heedful.pipeline.training import Code, train_on_code
from heedful.records import Error, Metrics
from heedful.report.text import text as rendered
from heedful.runtime.folder import CARD, CHECKPOINT, CONFIG, LOG, VOCABULARY, WEIGHTS, read_config
from heedful.source.reading.languages import PATH_MODELS, dialect_of
from heedful.training.choices import Choices, targets_in

if TYPE_CHECKING:
    from heedful.training.job import Job

# Each task, with its model types.
TASKS = {
    "name": ("namer", *PATH_MODELS, "binary-namer", "nero", "nero-no-apis", "nero-no-values"),
    "describe": ("describer",),
    "complete": COMPLETER_TYPES,
    "translate": ("translator",),
    "generate": ("generator",),
    "classify": CLASSIFIER_TYPES,
    "graph": ("gcn", "gin", "gine", "gat", "ggnn", "gatedgcn", "transformer", "gps", "diffuser"),
}
_TEXT_TASKS = ("translate", "generate", "classify")
# The options that only some tasks have. The other `Choices` are for graphs.
_TASKS_OF = {
    "encoding": tuple(TASKS),
    "preset": ("translate", "name"),
    "characters": _TEXT_TASKS,
    "average": _TEXT_TASKS,
    **dict.fromkeys(("column", "target"), ("classify", "graph")),
}
_CARD = """\
# A heedful model of type {kind}

{origin} on {learned} in {minutes:.1f} minutes, with seed {seed}.
It holds parts of that data, so share it only where the data's licence allows.

Use it with `heedful {command} ... --model THIS_FOLDER`.

These figures are from held-back parts of the same data. Those also chose the weights and any
thresholds, so expect less on other data.

```
{figures}```
"""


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
    for option, value in choices._asdict().items():
        if value and task not in _TASKS_OF.get(option, ("graph",)):
            raise HeedfulError(f"--{option.replace('_', '-')} does not apply to the task {task}")
    if preset not in (None, "small", "base"):
        raise HeedfulError(f"the preset is small or base, not {preset!r}")
    if start_from is not None and (preset or characters):
        raise HeedfulError(
            "--from keeps a model's sizes and tokens: drop --preset and --characters"
        )
    named = [data] if isinstance(data, str | os.PathLike) else data
    inputs = [*(named if isinstance(named, list | tuple) else ()), nodes, split]
    _check_folder(out, resume, overwrite, [p for p in inputs if isinstance(p, str | os.PathLike)])
    if start_from is not None and task in _TEXT_TASKS:
        start_from = located(start_from)
    if task == "graph" and start_from is not None:
        of_type(start_from, "graph")
    model_type = _model_type(TASKS[task], model_type, None if task == "graph" else start_from)

    if accumulate is not None and accumulate < 1:
        raise HeedfulError(f"an update needs at least one batch, not {accumulate}")
    arguments = [] if task == "graph" else arguments_of(data)

    @cache
    def begin() -> Job:
        """Slow, so it is first called once the workers are reading."""
        from heedful.runtime.devices import choose_device, uses_bfloat16
        from heedful.training.job import Job
        from heedful.training.process_group import join

        processes = join(chosen := choose_device(device))
        base = None if start_from is None else load_model(start_from, device=device)
        if getattr(base, "is_int8", False):
            raise HeedfulError("an int8 model cannot be trained; load it in float32")
        base = copy.deepcopy(base) if base is start_from else base
        sharing = (processes, accumulate, uses_bfloat16(precision, chosen))
        return Job(out, minutes, steps, seed, resume, chosen, began, watch, base, *sharing)

    if task == "graph":
        from heedful.graph.training import train_on_graphs

        trained = train_on_graphs(begin(), data, model_type, choices, jobs)
    elif task in _TEXT_TASKS:
        from heedful.text.training import train_on_text

        trained = train_on_text(begin(), arguments, model_type or TASKS[task][0], choices)
    else:
        corpus = Code(Sources(arguments, exclude, encoding=encoding), context, jobs, preset)
        trained = train_on_code(begin, task, corpus, model_type)
    job = begin()

    model, metrics = trained.model, list(trained.scores)
    model.card = _CARD.format(
        kind=model.model_type,
        origin="Trained from scratch" if job.base is None else "Adapted from another model",
        learned=trained.learned,
        minutes=(time.monotonic() - began) / 60,
        seed=seed,
        command="evaluate"
        if any(map(dialect_of, arguments))
        else task + " predict" * (task == "graph"),
        figures="".join(rendered(metrics)),
    )
    if job.processes.is_leader:
        model.save_pretrained(out)
        job.progress.write_log(out)
        (out / CHECKPOINT).unlink(missing_ok=True)  # another run may have had the same folder
    return [*job.errors, *metrics]


def _model_type(
    known: Sequence[str], asked: str | None, start_from: ModelLike | None
) -> str | None:
    if asked is not None and asked not in known:
        raise HeedfulError(f"the model type is one of {', '.join(known)}, not {asked!r}")
    if start_from is None:
        return asked
    found = type_of(start_from)
    if found in ("masked-words", "encoder") and "classifier" in ([asked] if asked else known):
        return "classifier"  # under a new head
    if found not in (wanted := [asked] if asked else known):
        raise HeedfulError(f"the model to start from has type {found}, not {' or '.join(wanted)}")
    return found


def _check_folder(out: Path, resume: bool, overwrite: bool, inputs: Sequence[PathLike]) -> None:
    """Never write over someone's files, or over a run that could still be finished."""
    finish_writing(out)
    if (out / CHECKPOINT).exists():
        if not resume:
            message = f"holds an unfinished run: add --resume, or delete its {CHECKPOINT}"
            raise HeedfulError(message, out)
    elif (out / CONFIG).exists():
        read_config(out)
        if not overwrite:
            message = "holds a finished model: add --overwrite to replace it, or choose another"
            finished = "this run has finished; to train its model further, use --from"
            raise HeedfulError(finished if resume else f"{message} folder", out)
    elif out.is_dir() and any(f.name[0] != "." and not _is_log(f) for f in out.iterdir()):
        raise HeedfulError("is neither empty nor a model folder", out)
    elif out.is_file():
        raise HeedfulError("is a file, not a folder", out)
    for name in (CONFIG, WEIGHTS, VOCABULARY, CARD, LOG):
        check_output(out / name, inputs, is_earlier=lambda _: True)


def _is_log(file: Path) -> bool:
    """What is left of a run whose checkpoint was deleted."""
    return file.name == LOG and file.is_file() and read_start(file, 7) == b'{"step"'
