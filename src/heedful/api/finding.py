"""`search` and `similar`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

import numpy as np

from heedful.api.limits import MAX_MATCHES, check_top
from heedful.api.models import ModelLike
from heedful.files.errors import HeedfulError
from heedful.files.inputs import Paths
from heedful.pipeline.sources import Sources
from heedful.records import Error, Match
from heedful.source.finding.index import Index
from heedful.source.finding.indexer import Indexed, Indexer
from heedful.source.finding.ranking import best_rows, likeness, query_scores, query_terms

MAX_QUERY = 2000


def search(
    query: str,
    paths: Paths,
    *,
    top: int = 10,
    model: ModelLike | None = None,
    exclude: Iterable[str] = (),
    stdin_filename: str | None = None,
    encoding: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    device: str = "auto",
) -> list[Match | Error]:
    """An `Error` for each unreadable file, then what `query` describes, best first."""
    check_top(top, MAX_MATCHES)
    if len(query) > MAX_QUERY:
        raise HeedfulError(f"the query is longer than the limit of {MAX_QUERY:,} characters")
    if not (terms := query_terms(query)):
        raise HeedfulError("the query is empty: give it some words, such as 'retry with backoff'")
    indexer = Indexer(model, jobs, device, scheduler)
    found = indexer.index(Sources(paths, exclude, stdin_filename, encoding))
    return _matches(found, query_scores(found.index, indexer.lexicon, query), top, terms)


def similar(
    file: str | os.PathLike[str],
    line: int,
    paths: Paths,
    *,
    top: int = 10,
    model: ModelLike | None = None,
    exclude: Iterable[str] = (),
    stdin_filename: str | None = None,
    encoding: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    device: str = "auto",
) -> list[Match | Error]:
    """Like `search`, for the functions most like the innermost one around `line` of `file`."""
    check_top(top, MAX_MATCHES)
    indexer = Indexer(model, jobs, device, scheduler)
    if os.path.isdir(file):  # noqa: PTH112 (Path("") would be a folder)
        raise HeedfulError("is a folder, not a file", file)
    found = indexer.index(sources := Sources(paths, exclude, stdin_filename, encoding))
    if entry := found.entries.get(os.path.realpath(file)):
        own = found.index.rows(entry.start, entry.end)
    else:
        outside = indexer.index(sources.only(file), keep=False)
        if outside.errors:
            raise HeedfulError(outside.errors[0].message, file)
        own = outside.index
    row = _function_at(own, line, file)
    scores = likeness(found.index, own.rows(row, row + 1))
    if entry:  # neither the function itself, nor those around it or inside it
        (_, first, last), (_, firsts, lasts) = own.lines[row], own.lines.T
        is_apart = (lasts <= first) | (firsts >= last)
        is_apart[row] = False
        scores[entry.start : entry.end] *= is_apart
    return _matches(found, scores, top, {})


def _function_at(own: Index, line: int, file: str | os.PathLike[str]) -> int:
    spans = list(enumerate(own.lines.tolist()))
    around = [
        (at != line, last - first, r) for r, (at, first, last) in spans if first <= line <= last
    ]
    if around:
        return min(around)[-1]
    if not spans:
        raise HeedfulError("has no functions", file)
    row, (at, _, _) = min(spans, key=lambda span: min(abs(end - line) for end in span[1]))
    nearest = f"the nearest is `{own.label(row)[2]}` on line {at}"
    raise HeedfulError(f"line {line} is outside any function; {nearest}", file)


def _matches(
    found: Indexed, scores: np.ndarray, top: int, terms: Mapping[int, str]
) -> list[Match | Error]:
    if not found.index.size and not found.errors:
        raise HeedfulError("there are no functions to search in these paths")
    records: list[Match | Error] = list(found.errors)
    rows = best_rows(scores, top)
    for row, path in zip(rows, found.paths_of(rows), strict=True):
        language, scope, name = found.index.label(row)
        held = set(found.index.rows(row, row + 1).terms.tolist())
        records.append(
            Match(
                path=path,
                line=int(found.index.lines[row, 0]),
                language=language,
                scope=scope,
                name=name,
                score=round(float(scores[row]), 3),
                words=tuple(word for one, word in terms.items() if one in held) if terms else None,
            )
        )
    return records
