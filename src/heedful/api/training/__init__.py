"""`train`: a new model from source trees or unstripped programs, or one adapted to them."""

from __future__ import annotations

import copy
import os
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from heedful.api.evaluation import score
from heedful.api.models import ModelLike, load_model, type_of
from heedful.api.reading import Options, Paths, find_inputs, reading
from heedful.binary.program import Program
from heedful.files.errors import HeedfulError
from heedful.report.records import Error, Metrics
from heedful.report.text import text
from heedful.training.folder import CHECKPOINT, CONFIG, LOG, read_config

TASKS = ("name",)
NERO_TYPES = ("nero", "nero-no-apis", "nero-no-values")
TRAINABLE = ("namer", "binary-namer", *NERO_TYPES)


def train(
    task: str,
    data: Paths,
    *,
    out: str | os.PathLike[str],
    model_type: str | None = None,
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
    """Train a model into the folder `out`, holding back a tenth of the data to validate on.

    Returns an `Error` for each unreadable file, then the model's `Metrics` on what was held back.
    `watch` is told the share of the run that is done, and the latest figures.
    """
    began, out = time.monotonic(), Path(out)
    if task not in TASKS:
        raise HeedfulError(f"the task is one of {', '.join(TASKS)}, not {task!r}")
    model_type = _model_type(model_type, start_from)
    _check_output(out, resume)

    options = Options(context, labelled=True, paths=model_type in NERO_TYPES)
    with reading(find_inputs(data, exclude), options, jobs) as stream:
        from heedful.api.training import binary, source
        from heedful.api.training.job import Job
        from heedful.training.devices import choose_device

        base = None if start_from is None else copy.deepcopy(load_model(start_from, device=device))
        job = Job(out, minutes, steps, seed, resume, choose_device(device), began, watch, base)
        files = list(stream)
    job.errors += [
        Error(path=p, message=c.message) for p, c in files if isinstance(c, HeedfulError)
    ]
    programs = [(path, content) for path, content in files if isinstance(content, Program)]
    sources = [content for _, content in files if isinstance(content, list)]
    model_type = model_type or ("binary-namer" if programs else "namer")
    if programs and model_type == "namer":
        raise HeedfulError(f"a model of type {model_type} cannot learn from executables")
    if sources and model_type != "namer":
        raise HeedfulError(f"a model of type {model_type} cannot learn from source files")

    if model_type == "namer":
        trained = source.train_namer(job, sources)
    elif model_type == "binary-namer":
        trained = binary.train_namer(job, programs)
    else:
        trained = binary.train_nero(job, programs, model_type)
    model, functions, cases = trained
    metrics = list(score(cases))
    model.card = _card(functions, metrics, base is not None, seed, time.monotonic() - began)
    model.save_pretrained(out)
    (out / CHECKPOINT).unlink()
    return [*job.errors, *metrics]


def _model_type(asked: str | None, start_from: ModelLike | None) -> str | None:
    if asked is not None and asked not in TRAINABLE:
        raise HeedfulError(f"the model type is one of {', '.join(TRAINABLE)}, not {asked!r}")
    if start_from is None:
        return asked
    if asked not in (None, found := type_of(start_from)):
        raise HeedfulError(f"the model to start from has type {found}, not {asked}")
    return found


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


def _card(
    functions: int, metrics: list[Metrics | Error], adapted: bool, seed: int, seconds: float
) -> str:
    return (
        "# A heedful namer\n\n"
        f"{'Adapted from another model' if adapted else 'Trained from scratch'} on {functions:,} "
        f"functions in {seconds / 60:.1f} minutes, with seed {seed}. It holds words of that code, "
        "so share it only where the code's licence allows.\n\n"
        "Use it with `heedful name PATH --model THIS_FOLDER`.\n\n"
        "These figures, in percent, are from held-back parts of the same code. Those also "
        "chose the weights and the thresholds, so expect less on other projects.\n\n"
        f"```\n{''.join(text(metrics))}```\n"
    )
