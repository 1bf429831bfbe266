"""A program after recognition, ready to be read by the decoder."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property, lru_cache
from hashlib import blake2b
from itertools import compress
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from heedful.binary.builder import BinaryFeatureBuilder
from heedful.binary.features import Guesses, ProgramContext
from heedful.binary.notebook import Notebook, Recognition, Resemblance
from heedful.binary.program import Program
from heedful.binary.recognition.memory import Memory
from heedful.binary.recognition.recogniser import Likeness, Matches, MemoryMatch, Recogniser
from heedful.naming.features import Features


class RecognisedProgram:
    """A function without a name reads the names of all the others.

    One with a name reads nothing that its own could have shaped: only the exports, and matches that
    were found without any table.
    """

    def __init__(self, program: Program, blind: Recognition, refined: Recognition) -> None:
        self.program, self.blind, self.refined = program, blind, refined
        self.table = program.unstripped | program.exports
        self.guesses: Guesses = {}
        self._bare = ProgramContext(program)

    @classmethod
    def of(cls, program: Program, recogniser: Recogniser, hidden: Collection[str] = ()) -> Self:
        return cls.recalled(program, lambda: recogniser, Notebook(), hidden)

    @classmethod
    def recalled(
        cls,
        program: Program,
        recogniser: Callable[[], Recogniser],
        notebook: Notebook,
        hidden: Collection[str] = (),
    ) -> Self:
        """The recogniser is asked for only if the notebook does not have what it would find."""
        if notebook.blind is None:
            found = recogniser().recognise(program, hidden)
            notebook.blind = _recognition(program, recogniser(), found, {})
            notebook.remembered = hashed_names(recogniser().memory)
        # A name that the memory lacks helps to find nothing in it.
        telling = _among(program.unstripped, notebook.remembered) | program.exports
        if not telling:
            return cls(program, notebook.blind, notebook.blind)
        if notebook.refined is None or notebook.refined.told != telling:
            found = recogniser().refine(program, notebook.blind.matches, telling, hidden)
            notebook.refined = _recognition(program, recogniser(), found, telling)
        return cls(program, notebook.blind, notebook.refined)

    def knowing(self, names: Mapping[int, str]) -> Self:
        """With these names too, of which only the decoder is told."""
        other = self._copy()
        other.table = {**names, **self.table}
        return other

    def guessing(self, guesses: Guesses) -> Self:
        """For a second round: with a name and a confidence for the functions that have none."""
        other = self._copy()
        other.guesses = guesses
        return other

    def _copy(self) -> Self:
        other = copy(self)
        for derived in ("names", "_for_the_nameless"):
            vars(other).pop(derived, None)
        return other

    @cached_property
    def names(self) -> dict[int, str]:
        return self.refined.names | self.table

    def has_name(self, index: int) -> bool:
        return self.program.routines[index].address in self.table

    def matches(self, index: int) -> list[Resemblance]:
        return self._recognition(index).resemblances[index]

    def likeness(self, index: int) -> Likeness | None:
        return self._recognition(index).likenesses[index]

    def _context(self, index: int) -> ProgramContext:
        return self._for_the_named if self.has_name(index) else self._for_the_nameless

    def read(self, index: int, groups: Collection[str]) -> tuple[BinaryFeatureBuilder, Features]:
        resembles = [(match.name, match.confidence) for match in self.matches(index)]
        return self._context(index).read(index, resembles, groups)

    def grounds(self, index: int, consulted: Sequence[int], groups: Collection[str]) -> bytes:
        """While this stays the same, so does a function's answer."""
        read = self._context(index).grounds(index, consulted, groups)
        found = [*map(tuple, self.matches(index))], self.likeness(index)
        shown = [*map(self.names.get, consulted)]  # in the evidence, even of one with a name
        return blake2b(ascii((read, found, shown)).encode(), digest_size=12).digest()

    def _recognition(self, index: int) -> Recognition:
        return self.blind if self.has_name(index) else self.refined

    @cached_property
    def _for_the_nameless(self) -> ProgramContext:
        return self._bare.knowing(self.names, self.table, self.guesses)

    @cached_property
    def _for_the_named(self) -> ProgramContext:
        return self._bare.knowing(self.blind.names | self.program.exports, self.program.exports)


def _recognition(
    program: Program, recogniser: Recogniser, matches: Matches, told: dict[int, str]
) -> Recognition:
    def resemblance(match: MemoryMatch) -> Resemblance:
        entry = recogniser.memory.entries[match.entry]
        return Resemblance(entry.name, entry.source, match.confidence, match.is_exact)

    return Recognition(
        told=told,
        matches=matches,
        names=recogniser.known_names(program, matches),
        resemblances=[list(map(resemblance, found)) for found in matches],
        likenesses=list(map(recogniser.likeness_of, matches)),
    )


@lru_cache(maxsize=1)
def hashed_names(memory: Memory) -> bytes:
    return np.unique(_hashes(memory.entries.names)).tobytes()


def _among(names: dict[int, str], hashed: bytes) -> dict[int, str]:
    if not names:
        return {}
    are_there = np.isin(_hashes(names.values()), np.frombuffer(hashed, np.uint32))
    return dict(compress(names.items(), are_there))


def _hashes(names: Iterable[str]) -> NDArray[np.uint32]:
    return np.fromiter((crc32(name.encode(errors="replace")) for name in names), np.uint32)
