"""The namer of machine code: recognition first, then the pointer namer over what that found."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Self

import numpy as np

from heedful.binary.answers import DECODED, ENTRY, OWN_WORDS, RECOGNISED, Answer, Guess
from heedful.binary.builder import OWN_ROLES, BinaryFeatureBuilder
from heedful.binary.evidence import evidence_for
from heedful.binary.features import ProgramContext
from heedful.binary.program import Program
from heedful.binary.recognition.memory import Memory
from heedful.binary.recognition.recogniser import MemoryMatch, Recogniser
from heedful.naming.features import Features
from heedful.naming.model import NamePrediction
from heedful.naming.namer import Namer
from heedful.naming.words import distinct, split_words
from heedful.records import Evidence
from heedful.runtime import folder

_CHUNK = 1024
# The decoder often varies a good match into a name that scores alike, but is never exactly right.
_HEAD_START, _WORTH_A_HEAD_START = 0.25, 0.12


class RecognisedProgram:
    """A program after recognition, ready to be read by the decoder."""

    def __init__(
        self, program: Program, recogniser: Recogniser, matches: list[list[MemoryMatch]]
    ) -> None:
        self.program, self.recogniser, self.matches = program, recogniser, matches
        self.names = recogniser.known_names(program, matches) | program.exports
        self._context = ProgramContext(program, self.names)

    @classmethod
    def of(cls, program: Program, recogniser: Recogniser, hidden: Collection[str] = ()) -> Self:
        return cls(program, recogniser, recogniser.recognise(program, hidden))

    def read(self, index: int) -> tuple[BinaryFeatureBuilder, Features]:
        entries = self.recogniser.memory.entries
        resembles = [(entries[match.entry].name, match.confidence) for match in self.matches[index]]
        builder = self._context.gather(index, resembles)
        return builder, self._context.features(index, builder)


class BinaryNamer:
    """`from_pretrained` and `save_pretrained` are public."""

    model_type = "binary-namer"

    def __init__(self, decoder: Namer, recogniser: Recogniser) -> None:
        self.decoder, self.recogniser = decoder, recogniser
        self.card = decoder.card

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
            return cls(Namer.restore(stored), recogniser)

    def save_pretrained(self, path: str | os.PathLike[str], *, half: bool = False) -> None:
        stored = self.decoder.stored(half)
        stored.config.update(model_type=self.model_type, recognition=self.recogniser.weights)
        stored.texts[folder.CARD] = self.card
        for part, content in self.recogniser.memory.pack().items():
            stored.weights[f"memory.{part}"] = np.frombuffer(content, np.uint8)
        folder.save(Path(path), stored)

    def name(self, program: Program, top: int = 1, evidence: bool = False) -> Iterator[Answer]:
        """An answer for each function, in order."""
        recognised = RecognisedProgram.of(program, self.recogniser)
        return self.answers(recognised, range(len(program.routines)), top, evidence)

    def answers(
        self, known: RecognisedProgram, indexes: Sequence[int], top: int = 1, evidence: bool = False
    ) -> Iterator[Answer]:
        for start in range(0, len(indexes), _CHUNK):
            chunk = indexes[start : start + _CHUNK]
            builders, features = zip(*map(known.read, chunk), strict=True)
            predictions = self.decoder.predict(features, top=top, attention=evidence)
            for index, builder, prediction in zip(chunk, builders, predictions, strict=True):
                routine, matches = known.program.routines[index], known.matches[index]
                guesses = self._guesses(builder, prediction, matches)
                weights = prediction.attention
                found = evidence_for(routine, builder, weights, known.names) if evidence else []
                if routine.address == known.program.main:
                    others = (guess for guess in guesses if guess.name != "main")
                    guesses = [Guess("main", ("main",), 0.99, ENTRY), *others]
                elif evidence and guesses[0].reason == RECOGNISED:
                    entries = (self.recogniser.memory.entries[match.entry] for match in matches)
                    entry = next(entry for entry in entries if entry.name == guesses[0].name)
                    text = f"{entry.name} in {entry.source}"
                    found.append(Evidence(text=text, source=RECOGNISED, weight=1.0))
                yield Answer(guesses[:top], found)

    def _guesses(
        self, builder: BinaryFeatureBuilder, prediction: NamePrediction, matches: list[MemoryMatch]
    ) -> list[Guess]:
        guesses = []
        for (words, *_), confidence in prediction.ranked:
            spelled = next((n for w, n in builder.own_names.items() if distinct(w) == words), None)
            roles = (builder.origins[word].role for word in words if word in builder.origins)
            is_own = spelled or 2 * sum(role in OWN_ROLES for role in roles) > len(words)
            name, reason = spelled or "_".join(words), OWN_WORDS if is_own else DECODED
            guesses.append(Guess(name, split_words(name), confidence, reason))
        # The runner-up first, so that the best match ends ahead of it.
        for rank, match in reversed(list(enumerate(matches))):
            name = self.recogniser.memory.entries[match.entry].name
            if not (words := split_words(name)):
                continue
            # Where the decoder agrees on the words, the memory has their order and spelling.
            same = [guess for guess in guesses if set(guess.words) == set(words)]
            if any(
                guess.reason == OWN_WORDS and guess.confidence > match.confidence + _HEAD_START
                for guess in same
            ):
                continue
            confidence = max([match.confidence, *(guess.confidence for guess in same)])
            head_start = _HEAD_START * (not rank and match.confidence > _WORTH_A_HEAD_START)
            guesses = [guess for guess in guesses if guess not in same]
            beaten = (
                g.confidence <= confidence + head_start * (g.reason == DECODED) for g in guesses
            )
            place = [*beaten, True].index(True)
            guesses.insert(place, Guess(name, words, confidence, RECOGNISED))
        return guesses
