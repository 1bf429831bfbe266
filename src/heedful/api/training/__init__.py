"""`train`: a new model from a user's data, or one adapted to it."""

from __future__ import annotations

import copy
import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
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
from heedful.api.reading import (
    PATH_MODELS,
    Content,
    Options,
    Paths,
    arguments_of,
    find_inputs,
    reading,
    reading_subjects,
)
from heedful.api.training.choices import Choices, targets_in
from heedful.binary.program import Program
from heedful.files.errors import HeedfulError
from heedful.report.records import Error, Metrics
from heedful.report.text import text as rendered
from heedful.source.languages import DIALECTS, dialect_of
from heedful.training.folder import CHECKPOINT, CONFIG, LOG, read_config

if TYPE_CHECKING:
    from heedful.api.training.job import Job, Trained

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
    "preset": ("translate",),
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
    context: bool = True,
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
    exclude: Iterable[str] = (),
    jobs: int | None = None,
    device: str = "auto",
    watch: Callable[[float, Mapping[str, float]], None] | None = None,
) -> list[Metrics | Error]:
    """Train a model into the folder `out`, holding back up to a tenth of the data to validate on.

    Returns an `Error` for each unreadable file, then the model's `Metrics` on what was held back.
    `watch` is told the share of the run that is done, and the latest figures.
    """
    began, out = time.monotonic(), Path(out)
    if task not in TASKS:
        raise HeedfulError(f"the task is one of {', '.join(TASKS)}, not {task!r}")
    choices = Choices(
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
    _check_output(out, resume)
    if start_from is not None and task in _TEXT_TASKS:
        start_from = located(start_from)
    if task == "graph" and start_from is not None:
        of_type(start_from, "graph")
    model_type = _model_type(TASKS[task], model_type, None if task == "graph" else start_from)

    def begin() -> Job:
        """Slow, so it is called once the workers are reading."""
        from heedful.api.training.job import Job
        from heedful.training.devices import choose_device

        base = None if start_from is None else load_model(start_from, device=device)
        if getattr(base, "is_int8", False):
            raise HeedfulError("an int8 model cannot be trained; load it in float32")
        base = copy.deepcopy(base) if base is start_from else base
        return Job(out, minutes, steps, seed, resume, choose_device(device), began, watch, base)

    arguments = [] if task == "graph" else arguments_of(data)
    if task == "graph":
        from heedful.api.training.graphs import train_on_graphs

        trained = train_on_graphs(job := begin(), data, model_type, choices, jobs)
    elif task in _TEXT_TASKS:
        from heedful.api.training.text import train_on_text

        trained = train_on_text(job := begin(), arguments, model_type or TASKS[task][0], choices)
    elif task == "describe":
        with reading_subjects(find_inputs(arguments, exclude, programs=False), jobs) as subjects:
            from heedful.api.training.describing import train_describer

            job = begin()
            files = [found for _, found in job.readable(subjects)]
        trained = train_describer(job, files)
    elif task == "complete":
        from heedful.api.training.completing import train_completer

        inputs = list(find_inputs(arguments, exclude, programs=False))
        trained = train_completer(job := begin(), inputs, model_type or "completer", jobs)
    elif any(map(dialect_of, arguments)):
        from heedful.api.training.paths import train_on_extracted

        model_type = _extracted_type(arguments, model_type)
        trained = train_on_extracted(job := begin(), arguments, model_type)
    else:
        options = Options(context, labelled=True, model_type=model_type)
        with reading(find_inputs(arguments, exclude), options, jobs) as stream:
            job = begin()
            contents = job.readable(stream)
        trained = _train_namer(job, contents, model_type)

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
    model.save_pretrained(out)
    (out / CHECKPOINT).unlink()
    return [*job.errors, *metrics]


def _train_namer(job: Job, files: list[tuple[str, Content]], model_type: str | None) -> Trained:
    from heedful.api.training import binary, paths, source

    programs = [(path, content) for path, content in files if isinstance(content, Program)]
    sources = [content for _, content in files if isinstance(content, list)]
    model_type = model_type or ("binary-namer" if programs else "namer")
    is_for_source = model_type in ("namer", *PATH_MODELS)
    if programs if is_for_source else sources:
        what = "executables" if is_for_source else "source files"
        raise HeedfulError(f"a model of type {model_type} cannot learn from {what}")
    if model_type == "namer":
        return source.train_namer(job, sources)
    if model_type in PATH_MODELS:
        return paths.train_on_source(job, sources, model_type)
    if model_type == "binary-namer":
        return binary.train_namer(job, programs)
    return binary.train_nero(job, programs, model_type)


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


def _extracted_type(paths: Sequence[str], asked: str | None) -> str:
    dialect = next(filter(None, map(dialect_of, paths)))
    if other := next((path for path in paths if dialect_of(path) != dialect), None):
        raise HeedfulError(f"cannot be learned together with {dialect} files", other)
    if asked not in (None, DIALECTS[dialect]):
        raise HeedfulError(f"{dialect} files train a {DIALECTS[dialect]} model, not {asked}")
    return DIALECTS[dialect]


def _check_output(out: Path, resume: bool) -> None:
    """Never write over someone's files, or over a run that could still be finished."""
    if (out / CHECKPOINT).exists():
        if not resume:
            message = f"holds an unfinished run: add --resume, or delete its {CHECKPOINT}"
            raise HeedfulError(message, out)
    elif (out / CONFIG).exists():
        read_config(out)
        if resume:
            raise HeedfulError("this run has finished; to train its model further, use --from", out)
    elif out.is_dir() and any(f.name != LOG and f.name[0] != "." for f in out.iterdir()):
        raise HeedfulError("is neither empty nor a model folder", out)
    elif out.is_file():
        raise HeedfulError("is a file, not a folder", out)
