"""Names as lists of words."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

Words = tuple[str, ...]

# An acronym ends before the capital that starts the next word, but keeps a plural: URLs, IDs.
_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def word_spans(text: str) -> list[tuple[int, int]]:
    """Where the words of `text` are. They end at case changes, digits and punctuation."""
    if not text.isascii():
        text = "".join("A" if c.isupper() else "a" if c.isalpha() else " " for c in text)
    return [match.span() for match in _WORD.finditer(text)]


@lru_cache(maxsize=1 << 13)
def split_words(name: str) -> Words:
    """`parseHTTP2Header` gives `("parse", "http", "header")`."""
    if name.isascii():
        return tuple(map(str.lower, _WORD.findall(name)))
    name = unicodedata.normalize("NFC", name)
    return tuple(name[start:end].lower() for start, end in word_spans(name))


def distinct(words: Words) -> Words:
    return tuple(dict.fromkeys(words))
