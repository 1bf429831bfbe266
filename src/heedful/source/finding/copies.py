"""Every group of copied functions in an index."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input
from heedful.records import Copy, Duplicate, Excerpt
from heedful.source.finding.alignment import LEAST_VARIETY, Body, copy_score
from heedful.source.finding.candidates import candidates
from heedful.source.finding.index import Index
from heedful.source.finding.indexer import Indexed
from heedful.source.finding.symbols import VERBATIM
from heedful.source.reading.containers import code_in
from heedful.source.reading.inputs import source_of
from heedful.source.reading.reader import MAX_EXCERPT_BYTES

THRESHOLD, LEAST_THRESHOLD = 0.8, 0.7

_Group: TypeAlias = dict[int, float]  # each one's score against the first


def duplicates_in(found: Indexed, threshold: float, min_lines: int) -> list[Duplicate]:
    """Largest first: by the lines that would go if only the longest of each group stayed."""
    index, paths = found.index, found.paths_of(range(found.index.size))

    def copy(row: int, score: float) -> Copy:
        (line, _, last), (language, scope, name) = index.lines[row].tolist(), index.label(row)
        return Copy(
            path=paths[row],
            line=line,
            end_line=last,
            language=language,
            scope=scope,
            name=name,
            score=score,
        )

    is_long = index.lines[:, 2] - index.lines[:, 0] + 1 >= min_lines
    rows = np.flatnonzero(is_long & (np.diff(index.symbol_starts) >= LEAST_VARIETY))
    groups = [[copy(*one) for one in group.items()] for group in _groups(index, rows, threshold)]
    duplicates = []
    for functions in _outermost(groups):
        lengths = [one.end_line - one.line + 1 for one in functions]
        score, repeated = min(one.score for one in functions), sum(lengths) - max(lengths)
        duplicates.append(Duplicate(functions=tuple(functions), score=score, lines=repeated))
    return sorted(duplicates, key=lambda d: (-d.lines, d.functions[0].path, d.functions[0].line))


def with_excerpts(duplicates: Sequence[Duplicate], inputs: Iterable[Input]) -> list[Duplicate]:
    """The index holds no code, so the files that have copies are read again."""
    items = {item.path: item for item in inputs}

    @lru_cache(maxsize=256)
    def lines_of(path: str) -> list[str]:
        try:
            return code_in(path, source_of(items[path]), items[path].encoding).text.split("\n")
        except HeedfulError:  # it has gone since
            return []

    def shown(copy: Copy) -> Copy:
        code = "\n".join(lines_of(copy.path)[copy.line - 1 : copy.end_line])
        text = code[:MAX_EXCERPT_BYTES] + " …" * (len(code) > MAX_EXCERPT_BYTES)
        return replace(copy, excerpt=Excerpt(attention=(), line=copy.line, text=text))

    return [replace(one, functions=tuple(map(shown, one.functions))) for one in duplicates]


def _groups(index: Index, rows: np.ndarray, threshold: float) -> Iterator[_Group]:
    """Of rows. Identical bodies are found by hashing, and then stand as one."""
    starts = index.symbol_starts.tolist()
    by_body: dict[bytes, list[int]] = defaultdict(list)
    for row in rows.tolist():
        by_body[index.symbols[starts[row] : starts[row + 1]].tobytes()].append(row)
    bodies = {same[0]: Body(symbols) for symbols, same in by_body.items()}
    twins = {same[0]: same for same in by_body.values()}

    firsts = np.array([row for row in twins if index.symbols[starts[row]] != VERBATIM], int)
    sizes = np.diff(index.symbol_starts)[firsts]
    pairs = firsts[candidates(index.shapes[firsts], sizes, threshold / (2 - threshold))]
    for group in _merged(bodies, pairs.tolist(), threshold):
        first = next(iter(group))
        if len(group) > 1 or (len(twins[first]) > 1 and bodies[first].variety >= LEAST_VARIETY):
            yield {twin: score for row, score in group.items() for twin in twins[row]}


def _merged(bodies: dict[int, Body], pairs: list[list[int]], threshold: float) -> Iterable[_Group]:
    """A group joins a larger one only if all of it copies that one's first, so nothing chains."""
    groups = {row: {row: 1.0} for row in bodies}
    first_of = {row: row for row in bodies}

    @cache
    def score(first: int, row: int) -> float:
        return copy_score(bodies[first], bodies[row], threshold)

    for one, other in pairs:
        first, second = first_of[one], first_of[other]
        if len(groups[first]) < len(groups[second]):
            first, second = second, first
        if first != second and all(score(first, row) for row in groups[second]):
            for row in groups.pop(second):
                groups[first][row], first_of[row] = score(first, row), first
    return groups.values()


def _outermost(groups: Iterable[list[Copy]]) -> Iterator[list[Copy]]:
    """A function is no copy of one inside it, and what was copied along with it is no news."""
    groups = [_without_wrappers(group) for group in groups]
    by_path: dict[str, list[Copy]] = defaultdict(list)
    for group in (groups := [group for group in groups if len(group) > 1]):
        for copy in group:
            by_path[copy.path].append(copy)
    for group in groups:
        around = {
            next((outer for outer in by_path[copy.path] if _encloses(outer, copy)), None)
            for copy in group
        }
        if None in around or len(around) < len(group):
            yield group


def _without_wrappers(group: list[Copy]) -> list[Copy]:
    in_order = sorted(group, key=lambda copy: (copy.path, copy.line, -copy.end_line))
    wrappers = {outer for outer, inner in pairwise(in_order) if _encloses(outer, inner)}
    return [copy for copy in group if copy not in wrappers]


def _encloses(outer: Copy, inner: Copy) -> bool:
    return outer.path == inner.path and outer.line < inner.line and inner.end_line <= outer.end_line
