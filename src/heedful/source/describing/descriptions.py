"""From source files to a sentence about each function."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input
from heedful.records import Description, Error
from heedful.source.answers import WORDS_SHOWN, excerpt_with, word_evidence
from heedful.source.describing.describer import Describer, Sentence
from heedful.source.describing.reader import DescriberInput, reading_functions
from heedful.source.describing.summaries import doc_comment, sentence
from heedful.workers.reading import in_chunks

_log = logging.getLogger("heedful")


class Described(NamedTuple):
    path: str
    function: DescriberInput
    said: Sentence


def descriptions(
    load: Callable[[], Describer], inputs: Iterable[Input], jobs: int | None, excerpts: bool
) -> Iterator[Description | Error]:
    found = None
    for found in described(load, inputs, jobs, excerpts):
        yield found if isinstance(found, Error) else _record(*found)
    if found is None:
        _log.warning("warning: there are no functions to describe in these paths")


def described(
    load: Callable[[], Describer],
    inputs: Iterable[Input],
    jobs: int | None,
    excerpts: bool = False,
    for_scoring: bool = False,
) -> Iterator[Described | Error]:
    """`for_scoring` takes only the functions that have a summary, and keeps no attention."""
    with reading_functions(inputs, jobs, excerpts=excerpts) as files:
        describer = load()  # while the workers start
        if for_scoring:
            files = (
                (path, [s for s in found if s.summary] if isinstance(found, list) else found)
                for path, found in files
            )
        for chunk in in_chunks(files):
            features = [s.features for _, found in chunk if isinstance(found, list) for s in found]
            sentences = iter(describer.describe(features, attention=not for_scoring))
            for path, found in chunk:
                if isinstance(found, HeedfulError):
                    yield Error(path=path, message=found.message)
                else:
                    yield from (Described(path, one, next(sentences)) for one in found)


def _record(path: str, function: DescriberInput, said: Sentence) -> Description:
    text = sentence(said.words, function.spellings)
    evidence = word_evidence(function.features, function.origins, said.attention)
    return Description(
        path=path,
        line=function.line,
        language=function.language,
        scope=function.scope,
        name=function.name,
        text=text,
        comment=doc_comment(text, function.language, function.name),
        evidence=evidence[:WORDS_SHOWN],
        excerpt=excerpt_with(function.excerpt, evidence),
    )
