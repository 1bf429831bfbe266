"""A source file's content to functions as the describer and the search index read them."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from typing import NamedTuple

from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input
from heedful.naming.features import Features
from heedful.naming.words import Words
from heedful.source.describing.spellings import Spellings, spellings_in
from heedful.source.describing.summaries import summary_of
from heedful.source.finding.kinds import Kind, is_test
from heedful.source.finding.shapes import shape_of
from heedful.source.finding.symbols import is_generated, symbols_of
from heedful.source.finding.terms import Terms, terms_of
from heedful.source.reading.features import named_features
from heedful.source.reading.functions import Definition, SourceFile
from heedful.source.reading.inputs import reading_with, source_of
from heedful.source.reading.members import members_of
from heedful.source.reading.reader import (
    Origins,
    Parsed,
    digest_of,
    excerpt_of,
    open_source,
    scope_of,
)
from heedful.source.reading.tags import Role
from heedful.source.reading.tokens import Token
from heedful.workers.reading import Workers

MAX_SEARCHED_BYTES = 64_000


class DescriberInput(NamedTuple):
    """A function. Its features have its name, and nothing of its doc comment."""

    name: str
    language: str
    line: int
    lines: tuple[int, int]  # the first and the last, doc comment included
    scope: str
    features: Features
    origins: Origins
    spellings: Spellings
    summary: Words  # of its doc comment, if that has one
    digest: bytes
    excerpt: tuple[int, str] | None
    kind: int  # flags of `Kind`
    terms: Terms | None
    shape: bytes | None
    symbols: bytes  # none if it is never to be reported as a copy


def read_functions(
    path: str,
    content: bytes,
    excerpts: bool = False,
    searchable: bool = False,
    encoding: str | None = None,
) -> Parsed[DescriberInput]:
    """What is `searchable` includes the file's other members."""
    file, original, stem = open_source(path, content, encoding)
    definitions, functions = [(function, Kind(0)) for function in file.functions], []
    if searchable:
        for member, is_constant in members_of(file):
            definitions.append((member, Kind.CONSTANT if is_constant else Kind.SPECIAL))
        definitions.sort(key=lambda pair: pair[0].offset)
    generated = any(is_generated(original[: first.offset]) for first, _ in definitions[:1])
    for function, kind in definitions:
        builder, (start, end) = named_features(function, stem), function.span
        doc = "\n".join(token.text.rstrip("\n") for token in function.doc)
        summary = summary_of(doc, function.key) if doc else ()
        tree = function.tree() if searchable else None
        is_exempt = generated or kind == Kind.CONSTANT
        functions.append(
            DescriberInput(
                name=function.name,
                language=file.language.name,
                line=file.line_of(function.offset),
                lines=(file.line_of(start), file.line_of(end - 1)),
                scope=scope_of(file, function),
                features=builder.features(),
                origins=Origins.of(builder, file),
                spellings={} if searchable else spellings_in(_words_of(file, function)),
                summary=summary,
                digest=digest_of(function),
                excerpt=excerpt_of(file, original, function) if excerpts else None,
                kind=kind | Kind.TEST * is_test(function),
                terms=_terms(file, function, kind, doc, summary) if searchable else None,
                shape=shape_of(tree, file.source) if tree else None,
                symbols=symbols_of(function, tree, file) if tree and not is_exempt else b"",
            )
        )
    return Parsed(functions, file.unparsed)


def _tokens_between(file: SourceFile, start: int, end: int) -> list[Token]:
    end = min(end, start + MAX_SEARCHED_BYTES)
    return file.tokens[bisect_left(file.offsets, start) : bisect_left(file.offsets, end)]


def _words_of(file: SourceFile, function: Definition) -> list[str]:
    """Its name, and then the rest of what the model reads, as it is written."""
    doc = {token.offset for token in function.doc}
    own = [token for token in _tokens_between(file, *function.span) if token.offset not in doc]
    return [function.key, *(token.text for token in own + function.scope)]


def _terms(file: SourceFile, function: Definition, kind: Kind, doc: str, summary: Words) -> Terms:
    start, end = function.span
    edges = [start, end := min(end, start + MAX_SEARCHED_BYTES)]
    if kind == Kind.CONSTANT:  # the methods of an object are found by themselves
        place = partial(bisect_left, file.functions, key=lambda one: one.offset)
        for inner in file.functions[place(start) : place(end)]:
            if inner.span[0] >= edges[-2]:
                edges[-1:-1] = inner.span
    spans = list(zip(edges[::2], edges[1::2], strict=True))
    code = b" ".join(file.source[first:last] for first, last in spans).decode(errors="replace")
    tokens = (token for span in spans for token in _tokens_between(file, *span))
    strings = " ".join(t.text for t in tokens if t.role == Role.STRING and t not in function.doc)
    return terms_of(function.key, code, doc, summary, strings[:MAX_SEARCHED_BYTES])


def reading_functions(
    inputs: Iterable[Input], workers: Workers = None, **options: bool
) -> AbstractContextManager[Iterator[tuple[str, list[DescriberInput] | HeedfulError]]]:
    """The options are those of `read_functions`."""
    return reading_with(partial(_functions_in, options=options), inputs, workers)


def _functions_in(item: Input, options: dict[str, bool]) -> list[DescriberInput]:
    return read_functions(item.path, source_of(item), encoding=item.encoding, **options)
