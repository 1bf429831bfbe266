"""The namer of machine code: recognition first, then the pointer namer over what that found."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Container, Iterator, Sequence
from copy import copy
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from heedful.binary import ranking
from heedful.binary.answers import DECODED, RECOGNISED, Answer, Guess
from heedful.binary.builder import BinaryFeatureBuilder
from heedful.binary.earning import MEMORY, SURE, Earned, hedged, is_withdrawn, on_trial, restored
from heedful.binary.evidence import evidence_for
from heedful.binary.facts.system_calls import contradicts
from heedful.binary.groups import BinaryGroup, check_groups
from heedful.binary.labels import STARTUP, parts_of, words_of
from heedful.binary.notebook import Note, Notebook
from heedful.binary.program import Program
from heedful.binary.recognised import RecognisedProgram
from heedful.binary.recognition.memory import Memory
from heedful.binary.recognition.recogniser import Recogniser
from heedful.naming.model import NamePrediction
from heedful.naming.namer import Namer
from heedful.records import Evidence
from heedful.runtime import folder
from heedful.workers.pool import chunks_of

_CHUNK = 1024
_NO_GUESS = Guess("function", ("function",), 0.0, DECODED)


class BinaryNamer:
    """`from_pretrained` and `save_pretrained` are public."""

    model_type = "binary-namer"

    def __init__(
        self,
        decoder: Namer,
        recogniser: Recogniser | Callable[[], Recogniser],
        earned: Earned | None = None,
    ) -> None:
        check_groups(decoder.groups)
        self.decoder, self._recogniser, self.earned = decoder, recogniser, earned or {}
        self.card = decoder.card
        self._warned_of: set[str] = set()

    @cached_property
    def recogniser(self) -> Recogniser:
        """Unpacked when first needed, since a run with a notebook often does without."""
        return self._recogniser() if callable(self._recogniser) else self._recogniser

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
            weights = Recogniser(Memory.empty(), stored.config["recognition"]).weights  # checked
            recogniser = partial(_unpacked, packed, weights, Path(path))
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

    def name(
        self,
        program: Program,
        top: int = 1,
        evidence: bool = False,
        notebook: Notebook | None = None,
    ) -> Iterator[Answer]:
        """An answer for each function, in order. A `notebook` is read, and brought up to date."""
        if is_withdrawn(program.kind, self.earned) and program.kind not in self._warned_of:
            self._warned_of.add(program.kind)
            logging.getLogger("heedful").warning(
                "warning: the model has no record of being measured on %s, so only facts and exact"
                " matches are confident; train it on such programs, or lower the threshold",
                program.written_in,
            )
        notebook = notebook or Notebook()
        known = RecognisedProgram.recalled(program, lambda: self.recogniser, notebook)
        return self.answers(known, range(len(program.routines)), top, evidence, notebook)

    def answers(
        self,
        known: RecognisedProgram,
        indexes: Sequence[int],
        top: int = 1,
        evidence: bool = False,
        notebook: Notebook | None = None,
    ) -> Iterator[Answer]:
        notes = notebook.notes if notebook else {}
        if BinaryGroup.GUESSES in self.decoder.groups:
            known = self.after_first_round(known, None, notes.setdefault("first round", {}))
        return self._round(known, indexes, top, evidence, notes.setdefault(f"{top} {evidence}", {}))

    def after_first_round(
        self,
        known: RecognisedProgram,
        wanted: Container[int] | None = None,
        notes: dict[int, Note] | None = None,
    ) -> RecognisedProgram:
        """With a guess for each function that has no name, or for those at some addresses."""
        routines = known.program.routines
        nameless = [
            index
            for index, one in enumerate(routines)
            if one.address not in known.names and not one.is_fragment
            if wanted is None or one.address in wanted
        ]
        unhedged = copy(self)  # nobody is shown these, so they need have earned nothing
        unhedged.earned = on_trial([known.program.kind])
        answers = unhedged._round(known, nameless, 1, False, {} if notes is None else notes)
        return known.guessing(
            {
                routines[index].address: (best.name, best.confidence)
                for index, ((best,), _) in zip(nameless, answers, strict=True)
            }
        )

    def _round(
        self,
        known: RecognisedProgram,
        indexes: Sequence[int],
        top: int,
        evidence: bool,
        notes: dict[int, Note],
    ) -> Iterator[Answer]:
        def holds(index: int) -> bool:
            note, groups = notes.get(index), self.decoder.groups
            return bool(note and note.grounds == known.grounds(index, note.consulted, groups))

        for chunk in chunks_of(indexes, _CHUNK):
            if stale := [index for index in chunk if not holds(index)]:
                notes.update(zip(stale, self._notes(known, stale, top, evidence), strict=True))
            yield from (notes[index].answer for index in chunk)

    def _notes(
        self, known: RecognisedProgram, indexes: Sequence[int], top: int, evidence: bool
    ) -> Iterator[Note]:
        groups = self.decoder.groups
        builders, features = zip(*(known.read(index, groups) for index in indexes), strict=True)
        predictions = self.decoder.predict(features, top=top + 1, attention=evidence)
        for index, builder, prediction in zip(indexes, builders, predictions, strict=True):
            guesses = self._guesses(known, index, builder, prediction)[:top]
            guesses[0] = guesses[0]._replace(likeness=known.likeness(index))
            found = []
            if evidence:
                routine = known.program.routines[index]
                found = evidence_for(routine, builder, prediction.attention, known.names)
                found += self._grounds(known, index, guesses[0])
            consulted = sorted(builder.consulted)
            yield Note(Answer(guesses, found), consulted, known.grounds(index, consulted, groups))

    def _guesses(
        self,
        known: RecognisedProgram,
        index: int,
        builder: BinaryFeatureBuilder,
        prediction: NamePrediction,
    ) -> list[Guess]:
        program, routine = known.program, known.program.routines[index]
        matches = [
            Guess(
                match.name, words, match.confidence, RECOGNISED, SURE if match.is_exact else MEMORY
            )
            for match in known.matches(index)
            if (words := words_of(match.name))
        ]
        decoded = list(ranking.decoded(builder, prediction))
        if BinaryGroup.PREFIX not in self.decoder.groups:
            decoded = ranking.with_prefix(decoded, builder.prefix)
        guesses = [
            guess._replace(
                confidence=hedged(guess.confidence, program.kind, guess.basis, self.earned)
            )
            for guess in ranking.with_matches(decoded, matches)
            if not contradicts(guess.name, program.facts.wrappers.get(routine.address))
        ]
        facts = program.facts.names.get(routine.address, ())
        return ranking.with_facts(guesses, facts, matches) or [_NO_GUESS]

    def _grounds(self, known: RecognisedProgram, index: int, best: Guess) -> Iterator[Evidence]:
        """What speaks for a function's name, other than the decoder's attention."""
        facts, address = known.program.facts, known.program.routines[index].address
        for fact in facts.names.get(address, [])[:1]:
            yield Evidence(text=fact.evidence, source=fact.reason, weight=1.0)
        if best.reason == RECOGNISED:
            matches = (m for m in known.matches(index) if best.name.endswith(parts_of(m.name)[-1]))
            if entry := next(matches, None):
                source = "the C runtime" if entry.name in STARTUP else entry.source
                yield Evidence(text=f"{entry.name} in {source}", source=RECOGNISED, weight=1.0)
        if address in facts.files:
            yield Evidence(text=facts.files[address], source="source file", weight=1.0)


def _unpacked(packed: dict[str, bytes], weights: Sequence[float], path: Path) -> Recogniser:
    with folder.as_a_model(path):
        return Recogniser(Memory.unpack(packed), weights)
