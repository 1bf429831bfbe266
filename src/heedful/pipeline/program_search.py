"""Rank an executable's functions for a query, by their names, strings, calls and topics."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from heedful.naming.words import split_words
from heedful.records import Error, Function, Match
from heedful.source.finding.ranking import best_rows, query_terms
from heedful.source.finding.terms import stem

# The chance that a query for a function uses a word of each of these. They and the weights below
# were chosen on the validation programs of benchmarks/program_search.py.
_IN_NAME, _IN_STRING, _IN_CALL, _IN_CALLER = 0.5, 0.1, 0.02, 0.005
_SHORTENED, _OF_ANY_WORD = 0.4, 0.003
# In log-odds, what a function loses for having many words, and for being a library's.
_WORDY, _LIBRARY = 1.5, 3.0
_NOT_WORDS = re.compile(r"%[-+#\d.*]*(?:hh|ll|[hljzt])?[a-zA-Z]")
_EVIDENCE_SHOWN = 3
_OF_TOPICS = {
    "cryptography": "cryptography encrypt decrypt cipher hash",
    "network": "network socket",
    "processes": "process execute",
}


class _Clue(NamedTuple):
    text: str
    chance: float
    shown: str = ""  # as evidence, unless it is the function's own name


def described_in(named: Iterable[Function | Error], query: str, top: int) -> list[Match | Error]:
    records = list(named)
    index = ProgramIndex([one for one in records if isinstance(one, Function)])
    return [*(one for one in records if isinstance(one, Error)), *index.search(query, top)]


class ProgramIndex:
    def __init__(self, functions: Sequence[Function]) -> None:
        self._functions = functions
        self._at = {(one.path, one.language, one.address): one for one in functions}
        self._rows: dict[str, dict[int, float]] = defaultdict(dict)  # by stem
        self._handicaps = np.array([_LIBRARY * bool(one.library) for one in functions])
        for row, function in enumerate(functions):
            chances: dict[str, float] = {}
            for text, chance, _ in self._clues(function):
                for word in _words(text):
                    chances[word] = max(chances.get(word, 0.0), chance)
            for word, chance in chances.items():
                rows = self._rows[stem(word)]
                rows[row] = max(rows.get(row, 0.0), chance)
            self._handicaps[row] += _WORDY * math.sqrt(sum(chances.values()))

    def search(self, query: str, top: int) -> list[Match]:
        """Only functions that have one of its words, in some form."""
        words = list(query_terms(query).values())
        forms = {word: self._forms_of(word) for word in words}
        evidence, most = np.zeros(len(self._functions)), 0.0
        for word in words:
            chances = np.zeros(len(evidence))
            for form, share in forms[word].items():
                rows = list(self._rows[form])
                shares = share * np.fromiter(self._rows[form].values(), float)
                chances[rows] = np.maximum(chances[rows], shares)
            usual = (chances.sum() + _IN_NAME) / (len(evidence) + 50) + _OF_ANY_WORD
            evidence += np.log1p(chances / usual)
            most += math.log1p(_IN_NAME / usual)
        scores = np.logaddexp(0, evidence - self._handicaps) / most * (evidence > 0)
        return [self._match(row, float(scores[row]), forms) for row in best_rows(scores, top)]

    def _forms_of(self, word: str) -> dict[str, float]:
        """Its stem, and how programmers shorten or join it: `str`, `strng`, `tostring`."""
        own = stem(word)
        forms = {word[:n]: _SHORTENED for n in range(3, len(word))}
        forms[word[0] + re.sub("[aeiou]", "", word[1:])] = _SHORTENED if len(word) > 3 else 0
        if len(own) > 3:
            forms |= {one: _SHORTENED for one in self._rows if own in one}
        return {
            one: share for one, share in (forms | {own: 1}).items() if share and one in self._rows
        }

    def _clues(self, function: Function) -> Iterator[_Clue]:
        def related(addresses: Sequence[int] | None) -> Iterator[Function]:
            places = ((function.path, function.language, at) for at in addresses or ())
            return filter(None, map(self._at.get, places))

        for name, belief in _names(function):
            yield _Clue(name, _IN_NAME * belief)
        for text in function.strings or ():
            yield _Clue(text, _IN_STRING / math.sqrt(len(function.strings or ())), f'"{text}"')
        for name in function.imports or ():
            yield _Clue(name, _IN_CALL, f"calls {name}")
        for callee in related(function.callees):
            name, belief = _names(callee)[0]
            yield _Clue(name, _IN_CALL * belief, f"calls {name}{'?' * (belief < 1)}")
        for caller in related((function.callers or ())[:3]):
            name, belief = _names(caller)[0]
            yield _Clue(name, _IN_CALLER * belief, f"called by {name}{'?' * (belief < 1)}")
        for topic in function.topics or ():
            yield _Clue(_OF_TOPICS.get(topic, topic), _IN_CALL, f"deals with {topic}")
        if function.library:
            yield _Clue(function.library, _IN_CALLER, f"in {function.library}")

    def _match(self, row: int, score: float, forms: Mapping[str, Mapping[str, float]]) -> Match:
        function = self._functions[row]

        def shared(text: str) -> list[str]:
            stems = set(map(stem, _words(text)))
            return [word for word in forms if not stems.isdisjoint(forms[word])]

        clues = [(clue, words) for clue in self._clues(function) if (words := shared(clue.text))]
        clues.sort(key=lambda pair: -pair[0].chance * len(pair[1]))
        shown = list(dict.fromkeys(clue.shown[:100] for clue, _ in clues if clue.shown))
        is_named = function.name or function.confident
        guess = [] if is_named else [f"perhaps {function.suggestions[0].name}"]
        return Match(
            path=function.path,
            address=function.address,
            language=function.language,
            name=_names(function)[0][0] if is_named else f"sub_{function.address:x}",
            score=round(min(score, 1), 3),
            words=tuple(word for word in forms if any(word in words for _, words in clues)),
            evidence=(*guess, *shown[:_EVIDENCE_SHOWN]),
        )


def _names(function: Function) -> list[tuple[str, float]]:
    """The file's, or else the suggestions, each with how far it is believed."""
    if function.name:
        return [(function.name, 1)]
    best, *others = function.suggestions
    belief = 1 if function.confident else min(0.9, 0.1 + 1.5 * best.confidence)
    return [(best.name, belief), *((one.name, 0.5 * one.confidence) for one in others)]


@lru_cache(maxsize=1 << 16)
def _words(text: str) -> tuple[str, ...]:
    return split_words(_NOT_WORDS.sub(" ", text))
