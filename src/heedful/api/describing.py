"""`describe`, and how its sentences are scored."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from heedful.api.models import ModelLike, load_describer
from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input, Paths
from heedful.naming.words import split_words
from heedful.pipeline.sources import Sources
from heedful.records import Description, Error, Metrics
from heedful.runtime.choices import Choices
from heedful.source.answers import excerpt_with, word_evidence
from heedful.source.describing.reader import DescriberInput, reading_functions
from heedful.source.describing.scores import SentenceTally
from heedful.source.describing.summaries import doc_comment, sentence
from heedful.workers.reading import in_chunks

if TYPE_CHECKING:
    from heedful.source.describing.describer import Sentence

_WORDS_SHOWN = 5
_log = logging.getLogger("heedful")


class Described(NamedTuple):
    path: str
    function: DescriberInput
    said: Sentence


def describe(
    paths: Paths,
    *,
    model: ModelLike | None = None,
    excerpts: bool = False,
    exclude: Iterable[str] = (),
    stdin_filename: str | None = None,
    encoding: str | None = None,
    jobs: int | None = None,
    device: str = "auto",
) -> Iterator[Description | Error]:
    """A sentence about every source function under `paths`. Its own doc comment is never read."""
    inputs, count = Sources(paths, exclude, stdin_filename, encoding).inputs(), 0
    for count, found in enumerate(described(inputs, model, jobs, device, excerpts), start=1):  # noqa: B007
        if isinstance(found, Error):
            yield found
            continue
        path, function, (words, attention) = found
        text = sentence(words, function.spellings)
        evidence = word_evidence(function.features, function.origins, attention)
        yield Description(
            path=path,
            line=function.line,
            language=function.language,
            scope=function.scope,
            name=function.name,
            text=text,
            comment=doc_comment(text, function.language, function.name),
            evidence=evidence[:_WORDS_SHOWN],
            excerpt=excerpt_with(function.excerpt, evidence),
        )
    if not count:
        _log.warning("warning: there are no functions to describe in these paths")


def described(
    inputs: Iterable[Input],
    model: ModelLike | None,
    jobs: int | None,
    device: str,
    excerpts: bool = False,
    for_scoring: bool = False,
) -> Iterator[Described | Error]:
    """`for_scoring` takes only the functions that have a summary, and keeps no attention."""
    with reading_functions(inputs, jobs, excerpts=excerpts) as files:
        describer = load_describer(model, device)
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
                    yield from (Described(path, function, next(sentences)) for function in found)


def evaluate_describer(
    model: ModelLike, inputs: Iterable[Input], choices: Choices
) -> Iterator[Metrics | Error]:
    return score_sentences(described(inputs, model, choices.jobs, "auto", for_scoring=True))


def score_sentences(stream: Iterable[Described | Error]) -> Iterator[Metrics | Error]:
    """Beside the baseline of repeating the function's name."""
    tallies: dict[str, list[SentenceTally]] = defaultdict(
        lambda: [SentenceTally(), SentenceTally()]
    )
    for found in stream:
        if isinstance(found, Error):
            yield found
            continue
        _, function, said = found
        for ours, baseline in (tallies[function.language], tallies["all"]):
            ours.add(said.words, function.summary)
            baseline.add(split_words(function.name), function.summary)
    if not tallies:
        raise HeedfulError("there are no functions with doc comments to evaluate")
    for language in sorted(tallies, key=lambda language: (language == "all", language)):
        ours, baseline = tallies[language]
        content = ours.content
        figures = {
            "functions": content.functions,
            **{name: getattr(content, name) for name in ("precision", "recall", "f1")},
            "bleu": ours.bleu,
            "name_f1": baseline.content.f1,
            "name_bleu": baseline.bleu,
        }
        yield Metrics(language=language, figures={k: round(v, 2) for k, v in figures.items()})
