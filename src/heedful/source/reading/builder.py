"""Gathers one function's features. Every word enters here, past the mask."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

from heedful.naming.features import (
    MASK,
    MAX_WORDS,
    ROLES_START,
    WHOLE,
    Features,
    places,
    role_shift,
)
from heedful.naming.words import Words, split_words, word_spans
from heedful.source.reading.tags import Link, Mark, Role, role_mask
from heedful.source.reading.tokens import Token, is_label

_PROSE = frozenset({Role.STRING, Role.COMMENT, Role.DOC, Role.CALL_TEXT, Role.DECLARED_DOC})
_VARIABLES = frozenset({Role.VALUE, Role.LOCAL, Role.RECEIVER, Role.CALL_LINE, Role.SCOPE})
_OWNERS = frozenset({Role.SCOPE, Role.SUPERTYPE, Role.FILE})
_FILLER = frozenset(
    """a an the this that these it its we be been are was will would should which given specified
    and or of so as brief""".split()  # noqa: SIM905
)
# When there are too many words, those with only these roles go first.
_MINOR = role_mask(Role.VALUE, Role.LOCAL, Role.RECEIVER, Role.COMMENT, Role.TYPE, Role.CALL_LINE)
_MAJOR = role_mask(*Role) & ~_MINOR
# The network's cost grows with the words, so hints may bring only so many new ones.
_HINTED_WORDS = 8
# These bring none: a word that only they have is hardly ever in the name.
_ECHOES = frozenset({Role.FAR_LINE, Role.FAR_ALIKE_2, Role.ANCESTOR})
_DIGITS = re.compile(r"\d*")


def derived(word: str) -> str:
    """A word that was worked out, not read. Masking it where it equals the name would tell."""
    return word + " "


class SourceFeatureBuilder:
    def __init__(self, name: str) -> None:
        self._name = name
        self.tags: dict[str, int] = {}
        self.traits = 0
        self.origins: dict[str, tuple[int, Role]] = {}  # where and how each word was first read
        self.blanks: dict[tuple[str, Role], tuple[int, int]] = {}  # each label's offset and marks
        self._links: dict[tuple[str, str], int] = {}
        self._counts: dict[str, int] = {}
        self._digits: dict[str, str] = {}
        self._taken: list[Words] = []
        self._hinted: set[str] = set()

    def add(self, text: str, role: Role, offset: int, marks: int = 0, times: int = 0) -> Words:
        """Enter a name, or a word of prose, and return the words that it became."""
        words, entries, pairs = _entry(MASK if text == self._name else text, role)
        if not words and is_label(text):
            self.blanks.setdefault((text, role), (offset, marks))
        tags = self.tags
        for word, bits, suffix in entries:
            if word in tags:
                tags[word] |= bits | marks
                self._counts[word] += times
                if suffix != self._digits[word]:
                    self._digits[word] = ""
            else:
                tags[word] = bits | marks
                self.origins[word] = offset, role
                self._counts[word], self._digits[word] = times, suffix
        if pairs:
            self._link(pairs, _link_of(role))
        return words

    def add_code(self, tokens: Iterable[Token]) -> None:
        merged: dict[tuple[str, Role], list[int]] = {}
        prose: list[Token] = []
        for token in tokens:
            text, offset, role, zones = token
            if role in _PROSE:
                prose.append(token)
            elif entry := merged.get((text, role)):
                entry[1] |= zones
                entry[2] += 1
            else:
                merged[text, role] = [offset, zones, 1]
        for (text, role), (offset, zones, times) in merged.items():
            self.add(text, role, offset, zones, times)
        self.add_prose(prose)

    def add_prose(self, tokens: Iterable[Token]) -> None:
        """Enter running text. Tokens with one offset are one phrase, whose words get linked."""
        previous, previous_offset = "", -1
        for text, offset, role, marks in tokens:
            if words := self.add(text, role, offset, marks, times=1):
                if offset == previous_offset:
                    self._link([(previous, words[0])], Link.PROSE)
                previous, previous_offset = words[-1], offset

    def mark(self, text: str, marks: int) -> None:
        """Add marks to the words of a name that was entered before."""
        if text != self._name:
            for word in split_words(text):
                if word in self.tags:
                    self.tags[word] |= marks

    def hint(self, text: str, role: Role, marks: int = 0, offset: int = -1, after: str = "") -> str:
        """Like `add`, once the words are trimmed. Returns the last word, to be linked `after`.

        It changes nothing of the earlier words but this role and `marks`, so it can be undone.
        """
        if text == self._name or len(text) < 2:
            return ""
        (words, entries, _), tags = _entry(text, role), self.tags
        new = sum(word not in tags for word in words)
        has_room = len(self._hinted) + new <= _HINTED_WORDS and len(tags) + new <= MAX_WORDS
        kind: int = Link.PROSE
        for word, bits, suffix in entries:
            if word in tags:
                tags[word] |= bits >> ROLES_START << ROLES_START | marks
            elif has_room and role not in _ECHOES:
                tags[word], self.origins[word] = bits | marks, (offset, role)
                self._counts[word], self._digits[word] = 0, suffix
                self._hinted.add(word)
            if word in self._hinted or after in self._hinted:
                self._link([(after, word)], kind)
            after, kind = word, _link_of(role)
        return after

    def take(self, name: str) -> None:
        if name != self._name and (words := split_words(name)):
            self._taken.append(words)

    def trim(self) -> None:
        """Keep the words that the model has room for."""
        if len(self.tags) > MAX_WORDS:
            kept = set(sorted(self.tags, key=self._importance, reverse=True)[:MAX_WORDS])
            self.tags = {word: tags for word, tags in self.tags.items() if word in kept}

    def digits(self) -> dict[str, str]:
        """The digits that always follow a word, as in `sha256`."""
        return {word: self._digits[word] for word in self.tags if self._digits[word]}

    def features(self) -> Features:
        tags = dict(self.tags)
        for word in tags:
            if (count := self._counts[word]) > 1:
                tags[word] |= _REPEATS[min(count.bit_length() - 2, 2)]
        mark_plurals(tags)
        return Features.pack(tags, self._links, self.traits, tuple(dict.fromkeys(self._taken)))

    def _importance(self, word: str) -> int:
        tags = self.tags[word]
        is_context = tags >> role_shift(Role.PARAMETER) and tags & _MAJOR
        return 3 * bool(is_context) + 2 * bool(tags & _MAJOR) + min(self._counts[word], 3)

    def _link(self, pairs: Iterable[tuple[str, str]], kind: int) -> None:
        for pair in pairs:
            self._links[pair] = self._links.get(pair, 0) | kind


def mark_plurals(tags: dict[str, int]) -> None:
    for word in tags:
        if word[-1] == "s" and word[:-1] in tags:
            tags[word] |= Mark.PLURAL_OF_ANOTHER
            tags[word[:-1]] |= Mark.HAS_PLURAL


_REPEATS = (Mark.TWICE, Mark.FOUR_TIMES, Mark.EIGHT_TIMES)


@lru_cache(maxsize=len(Role))
def _link_of(role: Role) -> int:
    if role in _OWNERS:
        return Link.OWNER
    return Link.SIBLING if role >= Role.PREVIOUS or role == Role.CALLER else Link.CODE


@lru_cache(maxsize=1 << 13)
def _entry(
    text: str, role: Role
) -> tuple[Words, Sequence[tuple[str, int, str]], Sequence[tuple[str, str]]]:
    """The words of `text` in this role; each with its tags and the digits after it; their pairs."""
    if text == MASK:
        return (MASK,), [(MASK, WHOLE << role_shift(role), "")], ()
    is_prose = role in _PROSE
    if is_prose and (text.lower() in _FILLER or not text.isascii() or len(text) > 40):
        return (), (), ()
    if len(text) == 1 and (is_prose or role in _VARIABLES):
        return (), (), ()
    (words, marks, digits), shift = _spelling(text), role_shift(role)
    as_code = Mark.IN_PROSE_AS_CODE if is_prose and len(words) > 1 else 0
    parts = zip(words, places(len(words)), marks, digits, strict=True)
    entries = [(word, place << shift | own | as_code, digit) for word, place, own, digit in parts]
    return words, entries, list(pairwise(words)) if len(words) > 1 else ()


@lru_cache(maxsize=1 << 13)
def _spelling(text: str) -> tuple[Words, list[int], Words]:
    """The same, as far as the role makes no difference."""
    words = split_words(text)
    marks = (
        Mark.IN_CAPITALS * text.isupper()
        | Mark.IN_PRIVATE_NAME * text.startswith("_")
        | Mark.IN_LONG_NAME * (len(words) > 3)
    )
    digits = ("",) * len(words)
    if not text.replace("_", "").isalpha():
        suffixes = (_DIGITS.match(text, end) for _, end in word_spans(text))
        digits = tuple(suffix[0] if suffix else "" for suffix in suffixes)
    return words, [marks | Mark.SHORT if len(word) < 3 else marks for word in words], digits
