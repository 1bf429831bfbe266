"""A source file's content to functions as the describer and the search index read them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from typing import NamedTuple

from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input
from heedful.naming.features import Features
from heedful.naming.words import Words
from heedful.source.describing.summaries import summary_of
from heedful.source.finding.shapes import shape_of
from heedful.source.finding.symbols import is_generated, symbols_of
from heedful.source.finding.terms import Terms, terms_of
from heedful.source.reading.features import named_features
from heedful.source.reading.inputs import reading_with, source_of
from heedful.source.reading.reader import (
    Origins,
    Parsed,
    digest_of,
    excerpt_of,
    open_source,
    scope_of,
)
from heedful.source.style import styles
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
    spellings: dict[str, str]  # of words that the file writes in capitals, or with digits
    summary: Words  # of its doc comment, if that has one
    digest: bytes
    excerpt: tuple[int, str] | None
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
    file, original, stem = open_source(path, content, encoding)
    functions = []
    generated = any(is_generated(original[: first.offset]) for first in file.functions[:1])
    for function, style in zip(file.functions, styles(file), strict=True):
        builder, (start, end) = named_features(function, stem), function.span
        spellings = {word: word.upper() for word in builder.tags if word in style.acronyms}
        spellings |= {w: spellings.get(w, w) + digits for w, digits in builder.digits().items()}
        doc = "\n".join(token.text.rstrip("\n") for token in function.doc)
        summary = summary_of(doc, function.key) if doc else ()
        code = original[start : min(end, start + MAX_SEARCHED_BYTES)].decode(errors="replace")
        tree, is_exempt = function.tree() if searchable else None, generated or function.is_ignored
        functions.append(
            DescriberInput(
                name=function.name,
                language=file.language.name,
                line=file.line_of(function.offset),
                lines=(file.line_of(start), file.line_of(end - 1)),
                scope=scope_of(file, function),
                features=builder.features(),
                origins=Origins.of(builder, file),
                spellings=spellings,
                summary=summary,
                digest=digest_of(function),
                excerpt=excerpt_of(file, original, function) if excerpts else None,
                terms=terms_of(function.key, code, doc, summary) if searchable else None,
                shape=shape_of(tree, file.source) if tree else None,
                symbols=symbols_of(tree, file.source) if tree and not is_exempt else b"",
            )
        )
    return Parsed(functions, file.unparsed)


def reading_functions(
    inputs: Iterable[Input], workers: Workers = None, **options: bool
) -> AbstractContextManager[Iterator[tuple[str, list[DescriberInput] | HeedfulError]]]:
    """The options are those of `read_functions`."""
    return reading_with(partial(_functions_in, options=options), inputs, workers)


def _functions_in(item: Input, options: dict[str, bool]) -> list[DescriberInput]:
    return read_functions(item.path, source_of(item), encoding=item.encoding, **options)
