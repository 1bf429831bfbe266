"""What the namer reads about a function.

Each distinct word is one token, tagged with every way in which it occurs. That is under half as
long as the running text, and it puts all the evidence for copying a word in one place.
"""

from __future__ import annotations

from array import array
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from heedful.naming.words import Words
from heedful.nn.inputs import TAG_BITS, TRAIT_BITS

# Stands wherever the function's own name is written.
MASK = "<name>"

MAX_WORDS = 80

# Marks take the low tag bits. Above them, each role has four: for a word that is a whole name,
# or the first, a middle or the last word of one.
ROLES_START = 64
WHOLE, FIRST, MIDDLE, LAST = 1, 2, 4, 8


def places(count: int) -> tuple[int, ...]:
    return (WHOLE,) * count if count < 2 else (FIRST, *[MIDDLE] * (count - 2), LAST)


def role_shift(role: int) -> int:
    return ROLES_START + 4 * role


class Bits(IntEnum):
    """Flags whose `|` is a plain integer's, and so much faster than IntFlag's."""

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[int]) -> int:
        return 1 << count


class Features(NamedTuple):
    words: Words
    tags: bytes  # TAG_BITS a word
    links: bytes  # triples: a word's index, the index of one that follows it, LINK_BITS on where
    traits: bytes  # TRAIT_BITS about the function as a whole
    taken: tuple[Words, ...]  # names that its neighbours already have

    @classmethod
    def pack(
        cls,
        tags: Mapping[str, int],
        links: Mapping[tuple[str, str], int],
        traits: int,
        taken: Sequence[Words] = (),
    ) -> Features:
        index = {word: position for position, word in enumerate(tags)}
        triples = array("B")
        for (first, second), kinds in links.items():
            if first in index and second in index:
                triples.extend((index[first], index[second], kinds))
        return cls(
            tuple(tags),
            b"".join([bits.to_bytes(TAG_BITS // 8, "little") for bits in tags.values()]),
            triples.tobytes(),
            traits.to_bytes(TRAIT_BITS // 8, "little"),
            tuple(taken),
        )

    def tags_of(self, index: int) -> int:
        size = TAG_BITS // 8
        return int.from_bytes(self.tags[index * size : (index + 1) * size], "little")


class Example(NamedTuple):
    """A function whose name is known."""

    features: Features
    name: Words

    @property
    def words(self) -> Words:
        return self.features.words
