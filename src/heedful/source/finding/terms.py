"""The lexical side of search: stems, whole identifiers and phrases, as 32-bit hashes."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import pairwise
from typing import TypeAlias
from zlib import crc32

from snowballstemmer.english_stemmer import EnglishStemmer

from heedful.naming.words import Words, split_words

# For each term, the chance that someone who looks for this function will use it.
Terms: TypeAlias = dict[int, float]

_IN_NAME, _IN_SUMMARY, _IN_DOC, _IN_STRING = 0.15, 0.5, 0.08, 0.02
_LONGEST_WORD = 64
# Chinese and Japanese have no spaces, so each character and each pair of them is a word.
_SPACELESS = "\u3040-\u30ff\u4e00-\u9fff"
RUN = re.compile(rf"[^\W{_SPACELESS}]+|[{_SPACELESS}]")
_PAIR = re.compile(f"(?=([{_SPACELESS}]{{2}}))")
STOP_WORDS = frozenset(
    """a about an and any are as at be been being but by can could did do does for from had has
    have he her his how i if in into is it its may me might must my of on or our shall she should
    so such than that the their them then there these they this those to us was we were what when
    where whether which while who whose will with would you your""".split()  # noqa: SIM905
)


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    return EnglishStemmer().stemWord(word) if len(word) <= _LONGEST_WORD else word


@lru_cache(maxsize=1 << 16)
def term(word: str) -> int:
    return crc32(stem(word).encode(errors="replace"))


def runs(text: str) -> list[str]:
    return list(dict.fromkeys(RUN.findall(text) + ([] if text.isascii() else _PAIR.findall(text))))


def words_in(run: str) -> Words:
    """`sha256_sum` gives `sha`, `sum` and `sha256sum`."""
    return tuple(dict.fromkeys([*split_words(run), run.replace("_", "").lower() or run]))


@lru_cache(maxsize=1 << 16)
def _terms_in(run: str) -> tuple[int, ...]:
    return tuple(map(term, words_in(run)))


def phrases(text: str) -> list[int]:
    """A term for each two content words in a row, so that a quoted message finds its string."""
    words = [word for word in RUN.findall(text.lower()) if word not in STOP_WORDS]
    return [crc32(" ".join(pair).encode(errors="replace")) for pair in pairwise(words)]


def terms_of(name: str, code: str, doc: str, summary: Words, strings: str) -> Terms:
    """Chances from the text alone. The model raises those of the words that it finds telling."""
    in_code = {one for run in runs(code) for one in _terms_in(run)}
    terms = dict.fromkeys(in_code, 1 / (30 + len(in_code)))
    terms |= dict.fromkeys(phrases(strings), _IN_STRING)
    terms |= {one: _IN_DOC for run in runs(doc[: len(code)]) for one in _terms_in(run)}
    terms |= dict.fromkeys(_terms_in(name), _IN_NAME)
    return terms | dict.fromkeys(map(term, summary), _IN_SUMMARY)
