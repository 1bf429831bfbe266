"""The functions of a memory, in columns: there are too many to make an object of each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from heedful.binary.recognition.index import Integers, Mask

SHAPE_MASK = 0xFFFF  # enough to tell apart two functions that are already alike


class KnownFunction(NamedTuple):
    name: str
    source: str  # the package or file that it was learned from
    library: str
    processor: str
    shape: int
    instructions: int


class Entries:
    def __init__(self, texts: list[list[str]], columns: Integers) -> None:
        """A row of `columns` for each field. The first few hold places in a list of `texts`."""
        self.texts, self.columns = texts, columns
        self.names, self.sources, self.libraries, self.processors = texts
        self.name, self.source, self.library, self.processor, self.shape, self.size = columns
        for table, column in zip(texts, columns, strict=False):
            if column.max(initial=-1) >= len(table):
                raise ValueError("damaged memory: an entry has no name")

    @classmethod
    def empty(cls) -> Self:
        return cls([[], [], [], []], np.zeros((len(KnownFunction._fields), 0), np.int64))

    def extended(self, functions: Iterable[KnownFunction]) -> Self:
        tables = [{text: place for place, text in enumerate(table)} for table in self.texts]
        rows = [
            [
                *(t.setdefault(text, len(t)) for t, text in zip(tables, one[:4], strict=True)),
                one.shape & SHAPE_MASK,
                one.instructions,
            ]
            for one in functions
        ]
        added = np.array(rows, np.int64).reshape(-1, len(self.columns)).T
        return type(self)(list(map(list, tables)), np.hstack([self.columns, added]))

    def __len__(self) -> int:
        return len(self.name)

    def __getitem__(self, entry: int) -> KnownFunction:
        name, source, library, processor, shape, size = self.columns[:, entry].tolist()
        where = self.sources[source], self.libraries[library], self.processors[processor]
        return KnownFunction(self.names[name], *where, shape, size)

    def __iter__(self) -> Iterator[KnownFunction]:
        return map(self.__getitem__, range(len(self)))

    def sources_of(self, library: str) -> set[str]:
        is_its = np.array([one == library for one in self.libraries], bool)[self.library]
        return {self.sources[source] for source in np.unique(self.source[is_its])}

    def are_from(self, sources: Iterable[str]) -> Mask:
        wanted = set(sources)
        return np.array([source in wanted for source in self.sources], bool)[self.source]

    @cached_property
    def is_single(self) -> Mask:
        """Whether its source had no other function of its name, as it may have of a template."""
        named = self.source << 32 | self.name
        _, places, counts = np.unique(named, return_inverse=True, return_counts=True)
        return np.asarray(counts[places] == 1)

    @cached_property
    def library_sizes(self) -> Integers:
        return np.bincount(self.library, minlength=len(self.libraries))

    @cached_property
    def is_shared(self) -> Mask:
        """By name: whether several libraries have it."""
        some = np.zeros(len(self.names), np.int64)
        some[self.name] = self.library
        return np.asarray(np.bincount(self.name, self.library != some[self.name], len(some)) > 0)
