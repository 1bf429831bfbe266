"""One spelling for texts that look the same."""

from __future__ import annotations

import re
import unicodedata

_SPACE = re.compile("[\xa0\u1680\u2000-\u200a\u202f\u205f\u3000]")
# Soft hyphens, zero-width spaces and marks of direction. Joiners count in the scripts that come
# after Cyrillic, such as Persian, and in emoji.
_UNSEEN = re.compile(
    "[\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
    "|(?<![\u0590-\U0010ffff])[\u200c\u200d]+"
)


def plain(text: str) -> str:
    """With ordinary spaces, composed accents, and no invisible marks."""
    return unicodedata.normalize("NFC", _UNSEEN.sub("", _SPACE.sub(" ", text))).strip()


def key_of(text: str) -> str:
    """The same for copies that differ in case, spacing or the final stop."""
    return "".join(plain(text).casefold().split()).rstrip(".!?")
