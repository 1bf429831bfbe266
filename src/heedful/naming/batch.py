"""Features and names as arrays.

Position 0 of every example holds its traits, and its words follow. A word of a name is a
*choice*: `sayable + position` if the features have it, and otherwise its id in the vocabulary.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from heedful.naming.features import Features
from heedful.naming.vocabulary import Vocabulary
from heedful.naming.words import Words, distinct
from heedful.nn.inputs import END, MAX_NAME_WORDS, PAD, START, TAG_BITS, UNKNOWN


class Batch(NamedTuple):
    words: np.ndarray  # [batch, length]
    tags: np.ndarray  # [batch, length, TAG_BITS]
    traits: np.ndarray  # [batch, TRAIT_BITS]
    links: np.ndarray  # [batch, length, length]: how the column's word follows the row's


def make_batch(features: Sequence[Features], vocabulary: Vocabulary) -> Batch:
    size, length = len(features), 1 + max(len(one.words) for one in features)
    words = np.full((size, length), PAD)
    tags = np.zeros((size, length, TAG_BITS // 8), np.uint8)
    links = np.zeros((size, length, length), np.uint8)
    known = vocabulary.ids.get
    for row, one in enumerate(features):
        end = 1 + len(one.words)
        words[row, :end] = [START, *[known(word, UNKNOWN) for word in one.words]]
        tags[row, 1:end] = np.frombuffer(one.tags, np.uint8).reshape(-1, TAG_BITS // 8)
        triples = np.frombuffer(one.links, np.uint8)
        links[row, 1:, 1:][triples[0::3], triples[1::3]] = triples[2::3]
    traits = np.frombuffer(b"".join(one.traits for one in features), np.uint8).reshape(size, -1)
    tags, traits = (np.unpackbits(bits, -1, bitorder="little") for bits in (tags, traits))
    return Batch(words, tags, traits, links)


def sayable_name(name: Words) -> Words:
    return distinct(name)[:MAX_NAME_WORDS]


def make_choices(
    texts: Sequence[Words], features: Sequence[Features], vocabulary: Vocabulary
) -> np.ndarray:  # [batch, steps]: START, the choices, END, then padding
    rows = [
        [START, *(_choice(word, one, vocabulary) for word in text), END]
        for text, one in zip(texts, features, strict=True)
    ]
    steps = max(map(len, rows))
    return np.array([row + [PAD] * (steps - len(row)) for row in rows])


def words_of(choices: Sequence[int], features: Features, vocabulary: Vocabulary) -> Words:
    sayable = vocabulary.sayable
    return tuple(
        vocabulary.words[choice] if choice < sayable else features.words[choice - sayable - 1]
        for choice in choices
    )


def _choice(word: str, features: Features, vocabulary: Vocabulary) -> int:
    if word in features.words:
        return vocabulary.sayable + 1 + features.words.index(word)
    index = vocabulary.ids.get(word, UNKNOWN)
    return index if index < vocabulary.sayable else UNKNOWN
