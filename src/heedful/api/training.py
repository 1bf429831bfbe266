"""`train`: a new model from source trees, or an existing one adapted to them."""

from __future__ import annotations

import copy
import os
import random
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from heedful.api.evaluation import score
from heedful.api.models import MODEL_TYPES, ModelLike, load_model
from heedful.api.stream import Paths, as_paths, predictions
from heedful.files.atomic import make_folder
from heedful.files.errors import HeedfulError
from heedful.report.records import Error, Metrics
from heedful.report.text import text
from heedful.source.reader import SourceFunction, find_inputs, reading
from heedful.training.folder import CHECKPOINT, CONFIG, LOG, read_config

TASKS = ("name",)
MIN_FUNCTIONS = 10
HELD_OUT_SHARE, MOST_HELD_OUT = 0.1, 3000


def train(
    task: str,
    data: Paths,
    *,
    out: str | os.PathLike[str],
    model_type: str = "namer",
    start_from: ModelLike | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    resume: bool = False,
    context: bool = True,
    exclude: Iterable[str] = (),
    jobs: int | None = None,
    device: str = "auto",
    watch: Callable[[float, Mapping[str, float]], None] | None = None,
) -> list[Metrics | Error]:
    """Train a model into the folder `out`, holding back a tenth of the files to validate on.

    Returns an `Error` for each unreadable file, then the model's `Metrics` on the held-back ones.
    `watch` is told the share of the run that is done, and the latest figures.
    """
    began, out = time.monotonic(), Path(out)
    if task not in TASKS:
        raise HeedfulError(f"the task is one of {', '.join(TASKS)}, not {task!r}")
    if model_type not in MODEL_TYPES:
        raise HeedfulError(f"the model type is one of {', '.join(MODEL_TYPES)}, not {model_type!r}")
    _check_output(out, resume)

    with reading(find_inputs(as_paths(data), exclude), context=context, jobs=jobs) as stream:
        from heedful.naming import fitting
        from heedful.training.devices import choose_device

        chosen = choose_device(device)
        base = None if start_from is None else copy.deepcopy(load_model(start_from, device=device))
        files = list(stream)
    errors = [
        Error(path=path, message=r.message) for path, r in files if isinstance(r, HeedfulError)
    ]
    training, held_out = _split([r for _, r in files if isinstance(r, list)], seed, errors)

    projects = [[function.example for function in file] for file in training]
    namer = base or fitting.new_namer(projects, seed)
    namer.network.to(chosen)
    examples = [example for project in projects for example in project]
    schedule = fitting.schedule_for(len(examples), base is not None, minutes, steps, seed)
    validation = [function.example for function in held_out]
    make_folder(out)
    spent = time.monotonic() - began
    fitting.fit(namer, examples, validation, schedule, out, resume=resume, spent=spent, watch=watch)

    threshold = namer.calibration.confident_from
    metrics = list(score(predictions([("", held_out)], namer), threshold))
    namer.card = _card(len(examples), metrics, base is not None, seed, time.monotonic() - began)
    namer.save_pretrained(out)
    (out / CHECKPOINT).unlink()
    return [*errors, *metrics]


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


def _split(
    files: list[list[SourceFunction]], seed: int, errors: list[Error]
) -> tuple[list[list[SourceFunction]], list[SourceFunction]]:
    """Hold back whole files, since a function's clues include its siblings' names."""
    seen: set[bytes] = set()
    distinct = []
    for file in files:
        fresh = {function.digest: function for function in file if function.digest not in seen}
        seen.update(fresh)
        distinct += [list(fresh.values())] if fresh else []
    if len(seen) < MIN_FUNCTIONS:
        causes = "".join(f"; {error.path}: {error.message}" for error in errors[:3])
        raise HeedfulError(
            f"training needs {MIN_FUNCTIONS} functions, but found {len(seen)}{causes}"
        )

    wanted = min(MOST_HELD_OUT, max(1, round(HELD_OUT_SHARE * len(seen))))
    random.Random(seed).shuffle(distinct)
    training: list[list[SourceFunction]] = []
    held_out: list[SourceFunction] = []
    for file in distinct:
        if len(held_out) < wanted and len(held_out) + len(file) <= 2 * wanted:
            held_out += file
        else:
            training.append(file)
    if not held_out:  # every file is too large to spare
        training[0], held_out = training[0][:-wanted], training[0][-wanted:]
    return training, held_out


def _card(
    functions: int, metrics: list[Metrics | Error], adapted: bool, seed: int, seconds: float
) -> str:
    return (
        "# A heedful namer\n\n"
        f"{'Adapted from another model' if adapted else 'Trained from scratch'} on {functions:,} "
        f"functions in {seconds / 60:.1f} minutes, with seed {seed}. It holds words of that code, "
        "so share it only where the code's licence allows.\n\n"
        "Use it with `heedful name PATH --model THIS_FOLDER`.\n\n"
        "These figures, in percent, are from held-back files of the same code. Those files also "
        "chose the weights and the thresholds, so expect less on other projects.\n\n"
        f"```\n{''.join(text(metrics))}```\n"
    )
