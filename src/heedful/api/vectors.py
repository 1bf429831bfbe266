"""`analogy`, and the vectors of functions and of names."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack, cast

from heedful.api.finding import index_of, indexer_of
from heedful.api.limits import MAX_MATCHES, check_top
from heedful.api.models import (
    ModelLike,
    load_lexicon,
    load_model,
    located,
    namers_for,
    type_of,
)
from heedful.files.errors import HeedfulError, first_causes
from heedful.files.inputs import Paths
from heedful.pipeline.reading import Options, reading
from heedful.pipeline.sources import SourceOptions, Sources
from heedful.pipeline.vectors import Vectors
from heedful.records import Match
from heedful.runtime.choices import Reads, imported
from heedful.source.finding.lexicon import unit
from heedful.source.finding.names import NameSpace, parse_expression, style_of
from heedful.workers.executor import executor_for

if TYPE_CHECKING:
    from heedful.papers.paths.code2vec import Code2Vec


def analogy(expression: str, *, top: int = 10, model: ModelLike | None = None) -> list[Match]:
    """The names nearest to a name, a sum (`open + file`) or an analogy (`get_x - get + set`).

    With a text model, the nearest tokens in its embedding.
    """
    check_top(top, MAX_MATCHES)
    if model is not None and type_of(model := located(model)).reads is Reads.TEXT:
        nearest_words = imported("text.neighbours:nearest_words")
        words = nearest_words(load_model(model, device="cpu"), expression, top)
        return [Match(name=word, score=round(score, 3)) for word, score in words]
    terms, style = parse_expression(expression), style_of(expression)
    found = _name_space(model).nearest(terms, top)
    return [Match(name=style.write(name, {}), score=round(score, 3)) for name, score in found]


def name_vectors(*, model: ModelLike | None = None) -> Vectors:
    space = _name_space(model)
    return Vectors(["_".join(name) for name in space.names], space.vectors)


def code_vectors(
    paths: Paths,
    *,
    model: ModelLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    device: str = "auto",
    **source_options: Unpack[SourceOptions],
) -> Vectors:
    """Of every function under `paths`, from a describer or from a code2vec model."""
    sources = Sources(paths, **source_options)
    if model is not None and type_of(model).name == "code2vec":
        models, options = namers_for(model, device), Options().for_type(type_of(model))
        with (
            executor_for(jobs, scheduler) as executor,
            reading(sources.inputs(), options, executor) as files,
        ):
            accepted = ((path, models.accepted(content)) for path, content in files)
            labels, array, errors = cast("Code2Vec", models.source).vectors_of(accepted)
    else:
        found = index_of(sources, indexer_of(model, jobs, device, scheduler))
        (labels, array), errors = found.function_vectors(), found.errors
    if not labels:
        raise HeedfulError(f"there are no functions in these paths{first_causes(errors)}")
    return Vectors(labels, unit(array), errors)


def _name_space(model: ModelLike | None) -> NameSpace:
    if model is None or type_of(model).name != "code2vec":
        return NameSpace.of(load_lexicon(model))
    return cast("Code2Vec", load_model(model, device="cpu")).name_space()
