"""From the words of a doc comment to those of a name."""

from __future__ import annotations

import re

from heedful.source.reading.builder import derived

_TAGS = re.compile(r"[@\\]param\b|<(type)?param\b|:param\b|\bArgs:|\bParameters\n")


def lead_of(doc: str) -> str:
    """What comes before the parameters."""
    return _TAGS.split(doc, maxsplit=1)[0]


def imperative(word: str) -> str:
    """Docs say "Fetches" where names say `fetch`."""
    if not re.fullmatch("[A-Za-z][a-z]{2,}(?<![sui])s", word):
        return word
    return derived(re.sub("(?<=..)ies$", "ys", re.sub("(ss|sh|ch|x|o)es$", r"\1s", word))[:-1])
