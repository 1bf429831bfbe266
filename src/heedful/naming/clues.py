"""What the namer reads about a function.

Each distinct word is one token, tagged with every way in which it occurs. That is under half as
long as the running text, and it puts all the evidence for copying a word in one place.
"""

from __future__ import annotations

from array import array
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from heedful.naming.words import Words

# Stands wherever the function's own name is written.
MASK = "<name>"

# The sizes are part of the model format. A reader gives meaning to the bits.
TAG_BITS = 256
TRAIT_BITS = 192
LINK_BITS = 4
MAX_WORDS = 80


class Clues(NamedTuple):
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
    ) -> Clues:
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

    clues: Clues
    name: Words
