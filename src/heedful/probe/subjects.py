"""One input, ready to pass through a model that is being audited. The registry names these."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from torch import nn

from heedful.binary.namer import BinaryNamer
from heedful.binary.recognised import RecognisedProgram
from heedful.files.datasets import read_data
from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input
from heedful.graph.model import GraphModel
from heedful.graph.rows import options_for, read_rows
from heedful.naming.features import Features
from heedful.naming.namer import Namer
from heedful.papers.paths.diffuser import DiffuserNamer
from heedful.pipeline.reading import Options, reading
from heedful.runtime.choices import ModelType, Reads
from heedful.source.completing.completer import Completer
from heedful.source.completing.documents import document_of
from heedful.source.completing.filling import fill
from heedful.source.completing.parsing import trying
from heedful.source.describing.describer import Describer
from heedful.source.describing.reader import reading_functions
from heedful.text.decoding import Decoding
from heedful.text.generator import Generator
from heedful.text.model import TextModel
from heedful.text.translator import Translator


class Focus(NamedTuple):
    kind: ModelType
    at: int | None  # a line, an address or a graph's index
    max_tokens: int
    encoding: str | None


class AuditedPass(NamedTuple):
    network: nn.Module
    run: Callable[[], object]  # passes the input through it
    tokens: Sequence[str]
    said: Sequence[str] = ()  # what a translator's decoder reads
    part: str = "encoder."  # a namer's decoder says a word at a time, and is not audited


def text(model: TextModel, data: Any, focus: Focus) -> AuditedPass:
    path = os.fspath(data) if isinstance(data, os.PathLike) else None
    if not (content := data if path is None else read_data(path, focus.encoding)).strip():
        raise HeedfulError("there is no text to audit", path)
    most = min(focus.max_tokens, model.context)
    # No token is longer than this, so the rest need not be split.
    (ids,) = model.tokenizer.encode([content.removesuffix("\n")[: 1000 * most]])
    if len(ids) > most:
        end = model.tokenizer.decode(ids[max(0, most - 8) : most])
        message = "warning: only the first %d tokens are audited, up to %a"
        logging.getLogger("heedful").warning(message, most, end)
        ids = ids[:most] if isinstance(model, Generator) else ids[: most - 1] + ids[-1:]
    said = None
    if isinstance(model, Translator):
        said = (ids[:1] + model.translate([ids], Decoding())[0])[:most]
    spell = model.tokenizer.spell
    return AuditedPass(
        model.network, lambda: model.read(ids, said), spell(ids), spell(said or ()), ""
    )


def graph(model: GraphModel, data: Any, focus: Focus) -> AuditedPass:
    rows, _ = read_rows(data, options_for(model, None, None, None, None))
    if not 0 <= (at := focus.at or 0) < len(rows):
        raise HeedfulError(f"there is no graph {at}; there are {len(rows):,}, from 0")
    if isinstance(chosen := rows[at].as_read_by(model).graph, HeedfulError):
        raise HeedfulError(chosen.message, rows[at].path)
    if len(model.members) > 1:
        logging.getLogger("heedful").warning("warning: only the first network is audited")
    batch = model.batch_of(chosen)
    return AuditedPass(
        model.network,
        lambda: model.members[0](batch),
        [f"{chosen.name(n)} " for n in range(chosen.nodes)],
    )


def function(model: Namer, item: Input, focus: Focus) -> AuditedPass:
    features = _function_at(focus.at, _content(item, focus, model.groups)).features
    return AuditedPass(model.network, lambda: model.read([features]), _words(features))


def syntax_tree(model: DiffuserNamer, item: Input, focus: Focus) -> AuditedPass:
    contexts = _function_at(focus.at, _content(item, focus)).contexts
    kinds = [f"{contexts.labels[kind]} " for kind in contexts.paths[:, 1]]
    return AuditedPass(model.network, lambda: model.read([contexts]), kinds)


def described(model: Describer, item: Input, focus: Focus) -> AuditedPass:
    features = _function_at(focus.at, _only(reading_functions([item], 1))).features
    return AuditedPass(model.network, lambda: model.embed([features]), _words(features))


def routine(model: BinaryNamer, item: Input, focus: Focus) -> AuditedPass:
    """The one around this address, or else the largest."""
    program, at = _content(item, focus), focus.at
    routines = enumerate(program.routines)
    sizes = {n: one.size for n, one in routines if at is None or 0 <= at - one.address < one.size}
    if not sizes:
        raise HeedfulError("it has no function" + f" at {at or 0:#x}" * (at is not None))
    recognised = RecognisedProgram.of(program, model.recogniser)
    features = recognised.read(max(sizes, key=sizes.__getitem__), model.decoder.groups)[1]
    return AuditedPass(
        model.decoder.network, lambda: model.decoder.read([features]), _words(features)
    )


def hole(model: Completer, item: Input, focus: Focus) -> AuditedPass:
    with trying([item]) as tried:
        document = document_of(next(tried))
    holes = [one for one in document.holes() if document.place_of(one[0])[0] >= (focus.at or 0)]
    if not holes:
        raise HeedfulError("a completer is audited at a __HOLE__, and there is none")
    context = fill(model, document, holes[0], top=1)[1]
    tokens = [f"{token or '…'} " for token in context.sources[: len(context.near)]]
    return AuditedPass(model.network, lambda: model.search(context, 1), tokens)


def _content(item: Input, focus: Focus, groups: tuple[str, ...] = ()) -> Any:
    content = _only(reading([item], Options(groups=groups).for_type(focus.kind), 1))
    if isinstance(content, list) == (focus.kind.reads is Reads.PROGRAMS):
        raise HeedfulError(f"a model of type {focus.kind.name} does not read this kind of file")
    return content


def _only(files: AbstractContextManager[Iterator[tuple[str, Any]]]) -> Any:
    with files as stream:
        if isinstance(content := next(stream)[1], HeedfulError):
            raise content
    return content


def _function_at(at: int | None, functions: Sequence[Any]) -> Any:
    """The last that begins by this line, or else the one with the most words."""
    if not (functions := [one for one in functions if at is None or one.line <= at]):
        raise HeedfulError("it has no function" + f" by line {at}" * (at is not None))
    return max(functions, key=lambda one: len(one.features.words) if at is None else one.line)


def _words(features: Features) -> list[str]:
    return ["(traits) ", *(f"{word} " for word in features.words)]
