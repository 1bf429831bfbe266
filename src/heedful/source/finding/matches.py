"""The functions of an index that a query describes, or that are like another."""

from __future__ import annotations

import os
from collections.abc import Mapping

import numpy as np

from heedful.files.errors import HeedfulError
from heedful.records import Error, Match
from heedful.source.finding.index import Index
from heedful.source.finding.indexer import Indexed
from heedful.source.finding.kinds import Kind
from heedful.source.finding.lexicon import Lexicon
from heedful.source.finding.ranking import best_rows, likeness, query_scores, query_terms

MAX_QUERY = 2000


def check_query(query: str) -> None:
    if len(query) > MAX_QUERY:
        raise HeedfulError(f"the query is longer than the limit of {MAX_QUERY:,} characters")
    if not query_terms(query):
        raise HeedfulError("the query is empty: give it some words, such as 'retry with backoff'")


def described_by(found: Indexed, query: str, lexicon: Lexicon, top: int) -> list[Match | Error]:
    return _matches(found, query_scores(found.index, lexicon, query), top, query_terms(query))


def similar_to(
    found: Indexed, home: Indexed, file: str | os.PathLike[str], line: int, top: int
) -> list[Match | Error]:
    """`home` is `found` if that has the file, or else an index of the file alone."""
    if home is found:
        _, start, end = found.entries[os.path.realpath(file)]
        own = found.index.rows(start, end)
    elif home.errors:
        raise HeedfulError(home.errors[0].message, file)
    else:
        own = home.index
    row = _function_at(own, line, file)
    scores = likeness(found.index, own.rows(row, row + 1))
    scores *= found.index.has(Kind.CONSTANT) == own.has(Kind.CONSTANT)[row]
    if home is found:  # neither the function itself, nor those around it or inside it
        (_, first, last), (_, firsts, lasts) = own.lines[row], own.lines.T
        is_apart = (lasts <= first) | (firsts >= last)
        is_apart[row] = False
        scores[start:end] *= is_apart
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
