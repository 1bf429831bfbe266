"""Gathering a function's words into features, and the meaning of their bits.

Stored models depend on the order of the roles and flags: add at the end, and never reorder.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum, auto
from itertools import islice, pairwise
from typing import NamedTuple

from heedful.binary.labels import words_of
from heedful.naming.features import Bits, places, role_shift
from heedful.naming.words import Words, split_words

_MAX_WORDS, _MAX_OPERATIONS = 56, 24
IDENTIFIER = re.compile(r"[A-Za-z_]\w{2,63}")
_NOT_WORDS = re.compile(
    r"%[-+#\d.*]*(?:hh|ll|[hljzt])?[a-zA-Z]|\x1b\[\d*\w|\b(?:the|an?|be|of|\w)\b"
)


class BinaryRole(IntEnum):
    CALL = 0
    LAST_CALL = auto()
    DATA = auto()
    TEXT = auto()
    IDENTIFIER = auto()  # a string that is one word
    OWN_NAME = auto()  # a string that looks like `__func__`
    SOURCE_FILE = auto()
    TABLE_BEFORE = auto()
    TABLE_AFTER = auto()
    REGISTERED = auto()  # a string passed along with its address
    RESEMBLES = auto()
    ALSO_RESEMBLES = auto()
    CALLER = auto()
    CALLER_TEXT = auto()
    CALLEE_CALL = auto()
    CALLEE_TEXT = auto()
    PREVIOUS = auto()
    NEXT = auto()
    NEIGHBOUR_TEXT = auto()
    NEIGHBOUR_FILE = auto()
    PROGRAM = auto()
    OPERATION = auto()
    NEARBY_PREFIX = auto()
    CALLS_PREFIX = auto()  # of its callers and callees
    PROGRAM_PREFIX = auto()


class Flag(Bits):
    ONLY_HERE = auto()
    IN_FEW = auto()
    EVERYWHERE = auto()
    TWICE = auto()
    FOUR_TIMES = auto()
    INTERNAL = auto()
    ASSERTED = auto()
    FIRST_WORD = auto()
    ADJACENT = auto()
    FAR = auto()
    LIKELY = auto()
    VERY_LIKELY = auto()
    UNLIKELY = auto()
    IN_CAPITALS = auto()
    GUESSED = auto()
    GUESSED_WELL = auto()
    IN_MOST = auto()
    IN_MANY = auto()


_TABLES = BinaryRole.TABLE_BEFORE, BinaryRole.TABLE_AFTER
_TITLES = BinaryRole.OWN_NAME, BinaryRole.REGISTERED, *_TABLES
OWN_ROLES = BinaryRole.IDENTIFIER, BinaryRole.TEXT, *_TITLES
_TEXTS = BinaryRole.TEXT, BinaryRole.CALLER_TEXT, BinaryRole.CALLEE_TEXT, BinaryRole.NEIGHBOUR_TEXT
_MATCHES = BinaryRole.RESEMBLES, BinaryRole.ALSO_RESEMBLES
_NEARBY = BinaryRole.CALLER, BinaryRole.PREVIOUS, BinaryRole.NEXT
_NAMES = *_MATCHES, *_NEARBY
# The bit of a link between two words tells what kind of text had them together.
_LINKS = dict.fromkeys(_TEXTS, 2) | dict.fromkeys(_MATCHES + _NEARBY, 4) | dict.fromkeys(_TITLES, 8)


class Origin(NamedTuple):
    """Where a word was first read."""

    role: BinaryRole
    text: str


class BinaryFeatureBuilder:
    """One function's words. Those entered first are kept when there are too many."""

    def __init__(self) -> None:
        self.tags: dict[str, int] = {}
        self.links: dict[tuple[str, str], int] = {}
        self.origins: dict[str, Origin] = {}
        self.own_names: dict[Words, str] = {}  # the spelling of each name in its strings
        self.consulted: set[int] = set()  # the functions whose names were looked up
        self.prefix: Words = ()  # of the names on both sides

    def add(self, name: str, role: BinaryRole, flags: int = 0, origin: str | None = None) -> None:
        words = (words_of if role in _NAMES else split_words)(name)[:8]
        if role in OWN_ROLES and IDENTIFIER.fullmatch(name) and not name.isupper():
            self.own_names.setdefault(words, name)
        flags |= Flag.IN_CAPITALS * name.isupper()
        for word, place in zip(words, places(len(words)), strict=True):
            if word in self.tags or len(self.tags) < _MAX_WORDS:
                self.tags[word] = self.tags.get(word, 0) | place << role_shift(role) | flags
                self.origins.setdefault(word, Origin(role, origin or name))
        for pair in pairwise(words):
            self.links[pair] = self.links.get(pair, 0) | _LINKS.get(role, 1)

    def add_operations(self, tokens: Sequence[str]) -> None:
        """Last, since they have room of their own."""
        counts = Counter(tokens)
        kept = {*islice(counts, _MAX_OPERATIONS)}
        for token, place in zip(tokens, places(len(tokens)), strict=True):
            if token in kept:
                flags = Flag.TWICE * (counts[token] > 1) | Flag.FOUR_TIMES * (counts[token] > 3)
                bits = place << role_shift(BinaryRole.OPERATION) | flags
                self.tags[token] = self.tags.get(token, 0) | bits
                self.origins[token] = Origin(BinaryRole.OPERATION, token[1:-1])
        self.links |= dict.fromkeys(pairwise(tokens), 1)

    def add_text(self, text: str, role: BinaryRole, limit: int, flags: int = 0) -> None:
        self.add(" ".join(_NOT_WORDS.sub(" ", text).split()[:limit]), role, flags, origin=text)
