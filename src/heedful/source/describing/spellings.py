"""The model reads `IPv4` as "i" and "pv". A sentence gets back what the code has."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from heedful.naming.words import Words, split_words
from heedful.source.finding.terms import STOP_WORDS

Spellings: TypeAlias = Mapping[Words, str]

# What a person would take for one word.
_UNIT = re.compile(
    r"""(?: (?<![^\W_])\d+(?=[A-Za-z]{1,2}(?![a-z])) )?         # 3d, 2FA
    (?: (?<![A-Za-z])(?:i|mac|tv|e)[A-Z]{2,3}(?![A-Za-z])       # iOS, eBPF
      | (?:NaN|[KMGT]iB|(?:Graph|My|Postgre)S?QL|SQLite)(?![a-z])
      | [A-Z]{2,}(?:s(?![a-z])|v(?=\d))                         # URLs, IPv4, TLSv1
      | [Ii]pV(?=\d)
      | [B-HJ-SU-Z]?[A-Z]?[a-z]+                                # OAuth, but IList, TKey, AString
      | [A-Z]+(?![a-z])
    )
    (?: (?:(?<=(?i:utf|sha|iso|rfc|ucs|aes))[-_])?\d+           # utf8, UTF-8
        (?: (?:[a-z]|[lb]e|[A-Z](?![A-Z]))(?![a-z])\d* )?       # i18n, utf16le
    )?""",
    re.VERBOSE,
)
_IN_CAPITALS = re.compile(r"(?<![^\W_])[A-Z][A-Z_]*(?![^\W_])")
_ESCAPE = re.compile(r"\\(?:[xu][\da-fA-F]+|\w)|%\d*\w")
_MOST_WORDS, _LONGEST_TEXT = 3, 400


def spellings_in(texts: Sequence[str]) -> Spellings:
    """The first text is the name, whose spelling wins. Of the others', the commonest does."""
    votes: dict[Words, Counter[str]] = defaultdict(Counter)
    for place, (text, count) in enumerate(Counter(texts).items()):
        for unit in _units(text[:_LONGEST_TEXT]):
            words = split_words(unit)
            parts = [(word,) for word in words if word not in STOP_WORDS and len(word) > 1]
            for key in {words, *parts}:
                votes[key][unit] += count if place else len(texts) * _LONGEST_TEXT
    best = {key: max(units, key=units.__getitem__) for key, units in votes.items()}
    # `to2` and `a1` must not take the place of "to" and "a".
    return {k: u for k, u in best.items() if (u,) != k and " ".join(k) not in STOP_WORDS}


def spelled(words: Words, spellings: Spellings) -> list[str]:
    """A word that is said in parts, or in two spellings, is written once."""
    result: list[str] = []
    while words:
        size = next((n for n in range(_MOST_WORDS, 0, -1) if words[:n] in spellings), 0)
        word = spellings[words[:size]] if size else words[0]
        if not size or word.lower() not in map(str.lower, result):
            result.append(word)
        words = words[size or 1 :]
    return result


def _units(text: str) -> Iterator[str]:
    """Capitals that only mark a constant, or the start of a word, are no part of its spelling."""
    if text.isidentifier() and text.isupper():
        text = _IN_CAPITALS.sub(lambda run: run[0].lower(), text)
    for unit in _UNIT.findall(_ESCAPE.sub(" ", text)):
        yield unit.lower() if re.fullmatch("[A-Z][a-z]+", unit) else unit
