"""One input, ready to pass through a model that is being audited."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from heedful.api.models import COMPLETER_TYPES
from heedful.binary.namer import BinaryNamer, RecognisedProgram
from heedful.binary.program import Program
from heedful.files.datasets import read_data
from heedful.files.errors import HeedfulError, cause_of
from heedful.files.inputs import Input
from heedful.graph.model import GraphModel
from heedful.graph.rows import options_for, read_all, rows_of
from heedful.naming.features import Features
from heedful.pipeline.reading import Options, reading
from heedful.pipeline.sources import Sources
from heedful.source.completing.completer import Completer
from heedful.source.completing.filling import fill
from heedful.source.completing.inputs import document_of, trying
from heedful.source.describing.reader import reading_subjects
from heedful.text.decoding import Decoding
from heedful.text.model import TextModel
from heedful.text.translator import Translator


class Subject(NamedTuple):
    run: Callable[[], object]  # passes it through the model
    tokens: Sequence[str]
    said: Sequence[str] = ()  # what a translator's decoder reads


def text(model: TextModel, data: Any, most: int, encoding: str | None) -> Subject:
    path = os.fspath(data) if isinstance(data, os.PathLike) else None
    if not (content := data if path is None else read_data(path, encoding)).strip():
        raise HeedfulError("there is no text to audit", path)
    most = min(most, model.context)
    # No token is longer than this, so the rest need not be split.
    (ids,) = model.tokenizer.encode([content.removesuffix("\n")[: 1000 * most]])
    if len(ids) > most:
        end = model.tokenizer.decode(ids[max(0, most - 8) : most])
        message = "warning: only the first %d tokens are audited, up to %a"
        logging.getLogger("heedful").warning(message, most, end)
        ids = ids[:most] if model.model_type == "generator" else ids[: most - 1] + ids[-1:]
    said = None
    if isinstance(model, Translator):
        said = (ids[:1] + model.translate([ids], Decoding())[0])[:most]
    return Subject(
        lambda: model.read(ids, said), model.tokenizer.spell(ids), model.tokenizer.spell(said or ())
    )


def graph(model: GraphModel, data: Any, at: int | None) -> Subject:
    rows = list(rows_of(read_all(data, options_for(model, None, None, None, None))[0], model))
    if not 0 <= (at := at or 0) < len(rows):
        raise HeedfulError(f"there is no graph {at}; there are {len(rows):,}, from 0")
    if isinstance(chosen := rows[at].graph, HeedfulError):
        raise HeedfulError(chosen.message, rows[at].path)
    if len(model.members) > 1:
        logging.getLogger("heedful").warning("warning: only the first network is audited")
    batch = model.batch_of(chosen)
    return Subject(
        lambda: model.members[0](batch), [f"{chosen.name(n)} " for n in range(chosen.nodes)]
    )


def code(model: Any, sources: Sources, at: int | None) -> Subject:
    if len(inputs := list(sources.inputs(programs=True))) != 1:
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
    chosen = max(functions, key=lambda one: len(one.features.words) if at is None else one.line)
    if model.model_type == "diffuser":
        kinds = [f"{chosen.contexts.labels[kind]} " for kind in chosen.contexts.paths[:, 1]]
        return Subject(lambda: model.read([chosen.contexts]), kinds)
    run = model.embed if model.model_type == "describer" else model.read
    return Subject(lambda: run([chosen.features]), _words(chosen.features))


def _routine(model: BinaryNamer, program: Program, at: int | None) -> Subject:
    """The one around this address, or else the largest."""
    routines = enumerate(program.routines)
    sizes = {n: one.size for n, one in routines if at is None or 0 <= at - one.address < one.size}
    if not sizes:
        raise HeedfulError("it has no function" + f" at {at or 0:#x}" * (at is not None))
    recognised = RecognisedProgram(program, model.recogniser, model.recogniser.recognise(program))
    features = recognised.read(max(sizes, key=sizes.__getitem__))[1]
    return Subject(lambda: model.decoder.read([features]), _words(features))


def _hole(model: Completer, item: Input, at: int | None) -> Subject:
    with trying([item]) as tried:
        document = document_of(next(tried))
    holes = [one for one in document.holes() if document.place_of(one[0])[0] >= (at or 0)]
    if not holes:
        raise HeedfulError("a completer is audited at a __HOLE__, and there is none")
    context = fill(model, document, holes[0], top=1)[1]
    tokens = [f"{token or '…'} " for token in context.sources[: len(context.near)]]
    return Subject(lambda: model.search(context, 1), tokens)


def _words(features: Features) -> list[str]:
    return ["(traits) ", *(f"{word} " for word in features.words)]
