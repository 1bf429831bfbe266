"""A function as training needs it, and as a row of a prepared corpus."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from sys import intern
from typing import Any, NamedTuple

import numpy as np

from heedful.files.inputs import Input
from heedful.naming.features import MAX_WORDS, Example, Features
from heedful.naming.words import Words, split_words
from heedful.nn.inputs import TAG_BITS, TRAIT_BITS
from heedful.source.reading.contexts import MAX_CONTEXTS, MAX_SUBTOKENS, Contexts, PathExample
from heedful.source.reading.inputs import source_of
from heedful.source.reading.languages import PATH_MODELS
from heedful.source.reading.reader import SourceFunction

PREPARED_TYPES = ("namer", *PATH_MODELS)
Rows = list[tuple[bytes, str]]  # a file's functions: each one's digest, and its JSON


class CorpusFunction(NamedTuple):
    digest: bytes
    name: str
    language: str
    is_accessor: bool
    seen: Features | Contexts  # all that the model reads

    @classmethod
    def of(cls, one: SourceFunction) -> CorpusFunction:
        return cls(one.digest, one.name, one.language, one.is_accessor, one.model_input)

    @classmethod
    def all_of(cls, file: Iterable[SourceFunction]) -> list[CorpusFunction]:
        """A placeholder is no name to learn."""
        return [cls.of(one) for one in file if not one.is_placeholder]

    @property
    def example(self) -> Example:
        assert isinstance(self.seen, Features)
        return Example(self.seen, split_words(self.name))

    @property
    def path_example(self) -> PathExample:
        assert isinstance(self.seen, Contexts)
        return PathExample(self.seen, split_words(self.name))

    def to_row(self) -> list[Any]:
        """For JSON."""
        seen = self.seen
        if isinstance(seen, Features):
            parts = [seen.words, seen.taken, *(one.hex() for one in seen[1:4])]
        else:
            arrays = (seen.ends, seen.paths, seen.tops, seen.parents)
            packed = (a.astype("<i2").tobytes().hex() for a in arrays if a is not None)
            parts = [seen.tokens, seen.labels, *packed]
        return [self.digest.hex(), self.name, self.language, self.is_accessor, *parts]

    @classmethod
    def from_row(cls, row: list[Any], model_type: str) -> CorpusFunction:
        """Raises TypeError or ValueError if a model could not read it."""
        digest, name, language, is_accessor, first, second, *packed = row
        readers: dict[str, Callable[..., Features | Contexts]] = {
            "namer": _features,
            "diffuser": _tree,
        }
        seen = readers.get(model_type, _contexts)(first, second, *map(bytes.fromhex, packed))
        return cls(bytes.fromhex(digest), intern(name), intern(language), bool(is_accessor), seen)


def rows_of(read: Callable[[Input], Iterable[SourceFunction]], item: Input) -> Rows:
    found = read(item._replace(content=source_of(item)))  # which refuses an executable
    return [(one.digest, json.dumps(one.to_row())) for one in CorpusFunction.all_of(found)]


def _features(words: Any, taken: Any, tags: bytes, links: bytes, traits: bytes) -> Features:
    count = len(words)
    if count > MAX_WORDS or (8 * len(tags), 8 * len(traits)) != (count * TAG_BITS, TRAIT_BITS):
        raise ValueError("a function's tags do not fit its words")
    if len(links) % 3 or (
        links and (max(links[::3] + links[1::3]) >= count or max(links[2::3]) > 15)
    ):
        raise ValueError("a function's links do not fit its words")
    return Features(_words(words), tags, links, traits, tuple(map(_words, taken)))


def _contexts(tokens: Any, labels: Any, *packed: bytes) -> Contexts:
    ends, paths, tops = (np.frombuffer(part, "<u2") for part in packed)
    count = len(tops)
    ends, paths = ends.reshape(count, 2), paths.reshape(count, -1)
    if count > MAX_CONTEXTS or ends.max() >= len(tokens) or paths.max() >= len(labels):
        raise ValueError("a function's paths do not fit its tokens")
    if max(map(len, tokens)) > MAX_SUBTOKENS:
        raise ValueError("a function has too long a token")
    return Contexts(tuple(map(_words, tokens)), _words(labels), ends, paths, tops.astype(np.uint8))


def _tree(tokens: Any, labels: Any, *packed: bytes) -> Contexts:
    *others, last = packed
    steps = _contexts(tokens, labels, *others)
    parents = np.frombuffer(last, "<i2").astype(int).reshape(len(steps.tops))
    is_earlier = (parents >= 0) & (parents < np.arange(len(parents)))
    if steps.paths.shape[1] != 2 or not is_earlier[1:].all():
        raise ValueError("a function's nodes do not make a tree")
    return steps._replace(parents=parents)


def _words(words: Any) -> Words:
    """Interned, since a window of functions has the same few words again and again."""
    return tuple(map(intern, words))
