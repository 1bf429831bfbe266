"""`evaluate`: how well what a model says matches what the authors wrote."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from heedful.api.models import ModelLike, load_model, located, namers_for, type_of
from heedful.api.registry import MODEL_TYPES
from heedful.files.errors import HeedfulError
from heedful.files.inputs import Paths, arguments_of
from heedful.pipeline.sources import Sources
from heedful.records import Error, Metrics
from heedful.runtime.choices import Choices, Reads, imported, targets_in


def evaluate(
    paths: Paths | Any,
    *,
    model: ModelLike | None = None,
    context: bool = True,
    column: str | None = None,
    target: str | None = None,
    split: str | None = None,
    nodes: str | None = None,
    precision: str = "float32",
    exclude: Iterable[str] = (),
    stdin_filename: str | None = None,
    encoding: str | None = None,
    jobs: int | None = None,
    device: str = "auto",
) -> Iterator[Metrics | Error]:
    """An `Error` for each unreadable file, then `Metrics` for each language and last for "all".

    Executables must have their symbols. Each is stripped in memory, and its exports are not scored.
    A describer is scored against the first sentences of doc comments, and a completer on a sample
    of the expressions. A text model takes the files that `train` would, and gives one `Metrics`;
    a graph model gives one for each part of a split.
    """
    kind = MODEL_TYPES["namer"] if model is None else type_of(model := located(model))
    data, is_namer = paths, kind.task == "name"
    if kind.reads is Reads.GRAPHS:
        if target or precision != "float32":
            raise HeedfulError("--target and --precision do not apply to a model of graphs")
    elif split or nodes:
        raise HeedfulError("--split and --nodes apply only to a model of graphs")
    elif kind.reads is Reads.TEXT:
        data = arguments_of(paths)
    elif column or target or precision != "float32":
        raise HeedfulError("--column, --target and --precision do not apply to a model of code")
    else:
        sources = Sources(paths, exclude, stdin_filename, encoding)
        data = sources if is_namer else sources.inputs()
    choices = Choices(
        kind.name,
        jobs,
        context,
        encoding,
        column=column,
        target=targets_in(target),
        split=split,
        nodes=nodes,
    )
    if model is None or is_namer:
        loaded: object = namers_for(model, device)
    else:
        loaded = load_model(model, device=device, precision=precision)
    yield from imported(kind.evaluator)(loaded, data, choices)
