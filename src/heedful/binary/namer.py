"""The namer of machine code: recognition first, then the pointer namer over what that found."""

from __future__ import annotations

import logging
import os
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from heedful.binary import ranking
from heedful.binary.answers import DECODED, RECOGNISED, Answer, Guess
from heedful.binary.builder import BinaryFeatureBuilder
from heedful.binary.earning import MEMORY, SURE, Earned, hedged, is_withdrawn, restored
from heedful.binary.evidence import evidence_for
from heedful.binary.facts.system_calls import contradicts
from heedful.binary.features import ProgramContext
from heedful.binary.labels import STARTUP, parts_of, words_of
from heedful.binary.program import Program
from heedful.binary.recognition.memory import Memory
from heedful.binary.recognition.recogniser import Matches, MemoryMatch, Recogniser
from heedful.naming.features import Features
from heedful.naming.model import NamePrediction
from heedful.naming.namer import Namer
from heedful.records import Evidence
from heedful.runtime import folder

_CHUNK = 1024
_SPARE = 4  # guesses of the decoder's, for when facts rule some out
_NO_GUESS = Guess("function", ("function",), 0.0, DECODED)


class RecognisedProgram:
    """A program after recognition, ready to be read by the decoder.

    A function without a name reads the names of all the others. One with a name reads nothing that
    its own could have shaped: only the exports, and matches that were found without any table.
    """

    def __init__(
        self, program: Program, recogniser: Recogniser, blind: Matches, refined: Matches
    ) -> None:
        self.program, self.recogniser, self.blind = program, recogniser, blind
        self._table = program.unstripped | program.exports
        self._refined = refined
        self.names = recogniser.known_names(program, refined) | self._table

    @classmethod
    def of(cls, program: Program, recogniser: Recogniser, hidden: Collection[str] = ()) -> Self:
        refined = blind = recogniser.recognise(program, hidden)
        if table := program.unstripped | program.exports:
            refined = recogniser.refine(program, blind, table, hidden)
        return cls(program, recogniser, blind, refined)

    def matches(self, index: int) -> list[MemoryMatch]:
        return (self.blind if self._has_name(index) else self._refined)[index]

    def read(self, index: int) -> tuple[BinaryFeatureBuilder, Features]:
        entries = self.recogniser.memory.entries
        resembles = [(entries[match.entry].name, match.confidence) for match in self.matches(index)]
        context = self._for_the_named if self._has_name(index) else self._for_the_nameless
        builder = context.gather(index, resembles)
        return builder, context.features(index, builder)

    def _has_name(self, index: int) -> bool:
        return self.program.routines[index].address in self._table

    @cached_property
    def _for_the_nameless(self) -> ProgramContext:
        return ProgramContext(self.program, self.names)

    @cached_property
    def _for_the_named(self) -> ProgramContext:
        names = self.recogniser.known_names(self.program, self.blind) | self.program.exports
        return ProgramContext(self.program, names)


class BinaryNamer:
    """`from_pretrained` and `save_pretrained` are public."""

    model_type = "binary-namer"

    def __init__(
        self, decoder: Namer, recogniser: Recogniser, earned: Earned | None = None
    ) -> None:
        self.decoder, self.recogniser, self.earned = decoder, recogniser, earned or {}
        self.card = decoder.card
        self._warned_of: set[str] = set()

    @property
    def threshold(self) -> float | None:
        return self.decoder.threshold

    def move_to(self, device: str) -> None:
        self.decoder.move_to(device)

    @classmethod
    def from_pretrained(cls, path: str | os.PathLike[str]) -> BinaryNamer:
        with folder.loading(Path(path), Namer.framework) as stored:
            parts = [key for key in stored.weights if key.startswith("memory.")]
            packed = {k.removeprefix("memory."): stored.weights.pop(k).tobytes() for k in parts}
            recogniser = Recogniser(Memory.unpack(packed), stored.config["recognition"])
            return cls(Namer.restore(stored), recogniser, restored(stored.config))

    def save_pretrained(self, path: str | os.PathLike[str], *, half: bool = False) -> None:
        stored = self.decoder.stored(half)
        stored.config.update(
            model_type=self.model_type, recognition=self.recogniser.weights, earned=self.earned
        )
        stored.texts[folder.CARD] = self.card
        for part, content in self.recogniser.memory.pack().items():
            stored.weights[f"memory.{part}"] = np.frombuffer(content, np.uint8)
        folder.save(Path(path), stored)

    def name(self, program: Program, top: int = 1, evidence: bool = False) -> Iterator[Answer]:
        """An answer for each function, in order."""
        if is_withdrawn(program.kind, self.earned) and program.kind not in self._warned_of:
            self._warned_of.add(program.kind)
            logging.getLogger("heedful").warning(
                "warning: the model has no record of being measured on %s, so only facts and exact"
                " matches are confident; train it on such programs, or lower the threshold",
                program.written_in,
            )
        recognised = RecognisedProgram.of(program, self.recogniser)
        return self.answers(recognised, range(len(program.routines)), top, evidence)

    def answers(
        self, known: RecognisedProgram, indexes: Sequence[int], top: int = 1, evidence: bool = False
    ) -> Iterator[Answer]:
        for start in range(0, len(indexes), _CHUNK):
            chunk = indexes[start : start + _CHUNK]
            builders, features = zip(*map(known.read, chunk), strict=True)
            predictions = self.decoder.predict(features, top=top + _SPARE, attention=evidence)
            for index, builder, prediction in zip(chunk, builders, predictions, strict=True):
                guesses = self._guesses(known, index, builder, prediction)[:top]
                library = self.recogniser.library_of(known.matches(index))
                guesses[0] = guesses[0]._replace(library=library)
                found = []
                if evidence:
                    routine = known.program.routines[index]
                    found = evidence_for(routine, builder, prediction.attention, known.names)
                    found += self._grounds(known, index, guesses[0])
                yield Answer(guesses, found)

    def _guesses(
        self,
        known: RecognisedProgram,
        index: int,
        builder: BinaryFeatureBuilder,
        prediction: NamePrediction,
    ) -> list[Guess]:
        program, routine = known.program, known.program.routines[index]
        matches = [
            Guess(name, words, match.confidence, RECOGNISED, SURE if match.is_exact else MEMORY)
            for match in known.matches(index)
            if (words := words_of(name := self.recogniser.memory.entries[match.entry].name))
        ]
        guesses = [
            guess._replace(
                confidence=hedged(guess.confidence, program.kind, guess.basis, self.earned)
            )
            for guess in ranking.with_matches(list(ranking.decoded(builder, prediction)), matches)
            if not contradicts(guess.name, program.facts.wrappers.get(routine.address))
        ]
        facts = program.facts.names.get(routine.address, ())
        return ranking.with_facts(guesses, facts) or [_NO_GUESS]

    def _grounds(self, known: RecognisedProgram, index: int, best: Guess) -> Iterator[Evidence]:
        """What speaks for a function's name, other than the decoder's attention."""
        facts, address = known.program.facts, known.program.routines[index].address
        for fact in facts.names.get(address, [])[:1]:
            yield Evidence(text=fact.evidence, source=fact.reason, weight=1.0)
        if best.reason == RECOGNISED:
            entries = (self.recogniser.memory.entries[one.entry] for one in known.matches(index))
            if entry := next(
                (e for e in entries if best.name.endswith(parts_of(e.name)[-1])), None
            ):
                source = "the C runtime" if entry.name in STARTUP else entry.source
                yield Evidence(text=f"{entry.name} in {source}", source=RECOGNISED, weight=1.0)
        if address in facts.files:
            yield Evidence(text=facts.files[address], source="source file", weight=1.0)
