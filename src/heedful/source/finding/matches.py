"""The functions of an index that a query describes, or that are like another."""

from __future__ import annotations

import logging
import os
from dataclasses import replace
from functools import lru_cache

import numpy as np

from heedful.files.errors import HeedfulError
from heedful.records import Error, Match
from heedful.source.finding.index import Index
from heedful.source.finding.indexer import Indexed
from heedful.source.finding.kinds import Kind
from heedful.source.finding.lexicon import Lexicon
from heedful.source.finding.lines import lines_in, matching_lines
from heedful.source.finding.ranking import best_rows, likeness, query_terms, ranked

MAX_QUERY = 2000

_log = logging.getLogger("heedful")


def check_query(query: str) -> None:
    if len(query) > MAX_QUERY:
        raise HeedfulError(f"the query is longer than the limit of {MAX_QUERY:,} characters")
    if not query_terms(query):
        raise HeedfulError("the query is empty: give it some words, such as 'retry with backoff'")


def described_by(
    found: Indexed, query: str, lexicon: Lexicon, top: int, closest: bool
) -> list[Match | Error]:
    """If nothing fits there are no matches, unless the `closest` are wanted."""
    index, terms = found.index, query_terms(query)
    scores, weights, fits = ranked(index, lexicon, query)
    rows = _best(found, scores, top)
    if rows and not fits:
        missing = ", ".join(f"`{word}`" for one, word in terms.items() if one not in weights)
        reason = f"no function has {missing}" if missing else "no function has enough of its words"
        advice = "" if closest else "; --closest shows what comes nearest"
        _log.warning("warning: the query seems not to be about this code: %s%s", reason, advice)
        rows = rows if closest else []
    records: list[Match | Error] = list(found.errors)
    read = lru_cache(maxsize=16)(lines_in)
    for row, item in zip(rows, found.inputs_of(rows), strict=True):
        held = index.rows(row, row + 1).terms
        own = {one: weights[one] for one in weights.keys() & held.tolist()}
        words = tuple(word for one, word in terms.items() if one in own)
        lines = matching_lines(read(item), index.lines[row].tolist(), own) if own else ()
        records.append(replace(_match(index, row, item.path, scores), words=words, lines=lines))
    return records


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
    rows = _best(found, scores, top)
    places = zip(rows, found.paths_of(rows), strict=True)
    return [*found.errors, *(_match(found.index, row, path, scores) for row, path in places)]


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


def _best(found: Indexed, scores: np.ndarray, top: int) -> list[int]:
    if not found.index.size and not found.errors:
        raise HeedfulError("there are no functions to search in these paths")
    return best_rows(scores, top)


def _match(index: Index, row: int, path: str, scores: np.ndarray) -> Match:
    language, scope, name = index.label(row)
    line, score = int(index.lines[row, 0]), round(float(scores[row]), 3)
    return Match(path=path, line=line, language=language, scope=scope, name=name, score=score)
