"""The lines of a match that show why it matched. The index has no text, so the file is read."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence

from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input
from heedful.naming.words import word_spans
from heedful.records import MatchedLine
from heedful.source.finding.terms import RUN, phrases, term, words_in
from heedful.source.reading.containers import code_in
from heedful.source.reading.inputs import source_of

MOST_LINES, WIDTH = 3, 120
_MINIFIED = 1000  # a line this long may hold other functions too
_MOST_READ = 2000
_SHOWN_BEFORE = 0.2  # what a term is still worth in another line
_LEAST_SHARE = 0.1  # of the best line's worth


def lines_in(item: Input) -> list[str]:
    try:
        return code_in(item.path, source_of(item), item.encoding).text.split("\n")
    except (OSError, ValueError, HeedfulError):  # it has changed since it was indexed
        return []


def matching_lines(
    lines: Sequence[str], place: Sequence[int], weights: Mapping[int, float]
) -> tuple[MatchedLine, ...]:
    """The few that, between them, have the most of these terms. `place` is a row's `lines`."""
    name, first, last = place
    numbers = [*range(name, min(last, name + _MOST_READ) + 1), *range(first, name)]  # code first
    texts = {n: lines[n - 1] for n in numbers if n <= len(lines) and len(lines[n - 1]) < _MINIFIED}
    held = {
        number: weights.keys() & {*(one for one, _ in _terms(text)), *phrases(text)}
        for number, text in texts.items()
    }
    worth, chosen = dict(weights), list[int]()

    def value(number: int) -> float:
        return sum(worth[one] for one in held[number])

    least = _LEAST_SHARE * max(map(value, held), default=0)
    while held and len(chosen) < MOST_LINES and value(best := max(held, key=value)) > least:
        chosen.append(best)
        worth |= {one: _SHOWN_BEFORE * weights[one] for one in held.pop(best)}
    return tuple(_marked(number, texts[number].strip(), weights) for number in sorted(chosen))


def _marked(number: int, text: str, terms: Collection[int]) -> MatchedLine:
    if len(text) > WIDTH:
        start = min((span[0] for one, span in _terms(text) if one in terms), default=0)
        start = max(0, min(start - WIDTH // 4, len(text) - WIDTH))
        text = "…" * (start > 0) + text[start : start + WIDTH] + "…" * (start + WIDTH < len(text))
    marks: list[tuple[int, int]] = []
    for one, span in _terms(text):
        if one in terms and (not marks or marks[-1][1] <= span[0]):
            marks.append(span)
    return MatchedLine(line=number, text=text, marks=tuple(marks))


def _terms(text: str) -> Iterator[tuple[int, tuple[int, int]]]:
    """Each with where it is: an identifier, and then its words."""
    for run in RUN.finditer(text):
        yield term(words_in(run[0])[-1]), run.span()
        for start, end in word_spans(run[0]):
            yield term(run[0][start:end].lower()), (run.start() + start, run.start() + end)
