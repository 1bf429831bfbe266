"""`audit`: what each head of a model is able to attend to, on one input."""

from __future__ import annotations

import logging
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from heedful.api.graph_rows import read_all, rows_of, wishes_for
from heedful.api.models import (
    COMPLETER_TYPES,
    TEXT_TYPES,
    ModelLike,
    load_model,
    located,
    type_of,
)
from heedful.api.reading import Options, find_inputs, reading, reading_subjects, source_of
from heedful.files.datasets import read_data
from heedful.files.errors import HeedfulError, cause_of
from heedful.report.audits import SPACES
from heedful.report.records import Head

AUDITED_TOKENS, MAX_AUDITED_TOKENS = 128, 2048
_NO_HEADS = ("code2vec", "code2seq", "nero", "lstm", "slm")


class Subject(NamedTuple):
    run: Callable[[], object]  # passes it through the model
    tokens: Sequence[str]
    said: Sequence[str] = ()  # what a translator's decoder reads


def audit(
    data: Any,
    *,
    model: ModelLike,
    space: str = "keys",
    at: str | int | None = None,
    max_tokens: int = AUDITED_TOKENS,
    device: str = "auto",
) -> Iterator[Head]:
    """A `Head` for every layer and head, as seen from the last position.

    For a text model, `data` is a string or a `Path`. For others it is what their own command
    takes, and `at` chooses a function by line or address, or a graph by index.
    """
    from heedful.probe.audit import audit_call
    from heedful.probe.capture import first_calls

    if space not in SPACES:
        raise HeedfulError(f"the space is one of {', '.join(SPACES)}, not {space!r}")
    if not 2 <= max_tokens <= MAX_AUDITED_TOKENS:
        raise HeedfulError(f"max-tokens is from 2 to {MAX_AUDITED_TOKENS:,}, not {max_tokens}")
    if (kind := type_of(model := located(model))) in _NO_HEADS:
        raise HeedfulError(f"a model of type {kind} has no Transformer over its input to audit")
    loaded: Any = load_model(model, device=device)
    if getattr(loaded, "is_int8", False):
        raise HeedfulError("an int8 model cannot be audited; load it in float32")
    if kind in TEXT_TYPES:
        if at is not None or not isinstance(data, str | os.PathLike):
            raise HeedfulError("a text model is audited on one string or file, with no --at")
        subject = _text(loaded, data, max_tokens)
    else:
        subject = (_graph if kind == "graph" else _code)(loaded, data, _number(at))
    calls = first_calls(loaded.network, subject.run)
    # A namer's decoder says a word at a time, and is not audited.
    if not (calls := [call for call in calls if kind in TEXT_TYPES or "encoder." in call.name]):
        raise HeedfulError("this model only passes messages, so it has no heads to audit")
    layers: Counter[str] = Counter()
    for call in calls:
        tokens = (subject.said if call.kind == "masked" else ()) or subject.tokens
        yield from audit_call(call, layers[call.kind], tokens, space)
        layers[call.kind] += 1


def _text(model: Any, data: Any, most: int) -> Subject:
    from heedful.text.decoding import Decoding

    path = os.fspath(data) if isinstance(data, os.PathLike) else None
    if not (text := data if path is None else read_data(path)).strip():
        raise HeedfulError("there is no text to audit", path)
    most = min(most, model.context)
    # No token is longer than this, so the rest need not be split.
    (ids,) = model.tokenizer.encode([text.removesuffix("\n")[: 1000 * most]])
    if len(ids) > most:
        end = model.tokenizer.decode(ids[max(0, most - 8) : most])
        message = "warning: only the first %d tokens are audited, up to %a"
        logging.getLogger("heedful").warning(message, most, end)
        ids = ids[:most] if model.model_type == "generator" else ids[: most - 1] + ids[-1:]
    said = None
    if model.model_type == "translator":
        said = (ids[:1] + model.translate([ids], Decoding())[0])[:most]
    return Subject(lambda: model.read(ids, said), *map(model.tokenizer.spell, (ids, said or ())))


def _graph(model: Any, data: Any, at: int | None) -> Subject:
    rows = list(rows_of(read_all(data, wishes_for(model, None, None, None))[0], model))
    if not 0 <= (at := at or 0) < len(rows):
        raise HeedfulError(f"there is no graph {at}; there are {len(rows):,}, from 0")
    if isinstance(graph := rows[at].graph, HeedfulError):
        raise HeedfulError(graph.message, rows[at].path)
    if len(model.members) > 1:
        logging.getLogger("heedful").warning("warning: only the first network is audited")
    batch = model.batch(model.examples([graph]))
    return Subject(
        lambda: model.members[0](batch), [f"{graph.name(n)} " for n in range(graph.nodes)]
    )


def _code(model: Any, data: Any, at: int | None) -> Subject:
    if len(inputs := list(find_inputs(data))) != 1:
        raise HeedfulError("an audit reads one file")
    kind, path = model.model_type, inputs[0].path
    try:
        if kind in COMPLETER_TYPES:
            return _hole(model, inputs[0], at)
        with (
            reading_subjects(inputs, 1)
            if kind == "describer"
            else reading(inputs, Options(model_type=kind), 1) as files
        ):
            content: Any = next(files)[1]
        if isinstance(content, HeedfulError):
            raise content
        if isinstance(content, list) == (kind == "binary-namer"):
            raise HeedfulError(f"a model of type {kind} does not read this kind of file")
        return (
            _routine(model, content, at)
            if kind == "binary-namer"
            else _function(model, content, at)
        )
    except (OSError, HeedfulError) as error:
        raise HeedfulError(cause_of(error), path) from error


def _function(model: Any, functions: Sequence[Any], at: int | None) -> Subject:
    """The last that begins by this line, or else the one with the most words."""
    if not (functions := [one for one in functions if at is None or one.line <= at]):
        raise HeedfulError("it has no function" + f" by line {at}" * (at is not None))
    chosen = max(functions, key=lambda one: len(one.clues.words) if at is None else one.line)
    if model.model_type == "diffuser":
        kinds = [f"{chosen.contexts.labels[kind]} " for kind in chosen.contexts.paths[:, 1]]
        return Subject(lambda: model.read([chosen.contexts]), kinds)
    run = model.features if model.model_type == "describer" else model.read
    return Subject(lambda: run([chosen.clues]), _words(chosen.clues))


def _routine(model: Any, program: Any, at: int | None) -> Subject:
    """The one around this address, or else the largest."""
    from heedful.binary.namer import Study

    routines = enumerate(program.routines)
    sizes = {n: one.size for n, one in routines if at is None or 0 <= at - one.address < one.size}
    if not sizes:
        raise HeedfulError("it has no function" + f" at {at or 0:#x}" * (at is not None))
    study = Study(program, model.recogniser, model.recogniser.recognise(program))
    clues = study.read(max(sizes, key=sizes.__getitem__))[1]
    return Subject(lambda: model.decoder.read([clues]), _words(clues))


def _hole(model: Any, item: Any, at: int | None) -> Subject:
    from heedful.source.completing.documents import Document
    from heedful.source.completing.filling import fill

    document = Document.open(item.path, source_of(item))
    holes = [
        one for one in document.holes() if document.source.count(b"\n", 0, one[0]) + 1 >= (at or 0)
    ]
    if not holes:
        raise HeedfulError("a completer is audited at a __HOLE__, and there is none")
    scene = fill(model, document, holes[0], top=1)[1]
    tokens = [f"{token or '…'} " for token in scene.sources[: len(scene.near)]]
    return Subject(lambda: model.search(scene, 1), tokens)


def _words(clues: Any) -> list[str]:
    return ["(traits) ", *(f"{word} " for word in clues.words)]


def _number(at: str | int | None) -> int | None:
    try:
        return int(at, 0) if isinstance(at, str) else at
    except ValueError as error:
        raise HeedfulError(
            f"--at takes a line, an index, or an address such as 0x4010, not {at!r}"
        ) from error
