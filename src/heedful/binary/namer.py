"""The namer of machine code: recognition first, then the pointer namer over what that found."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from heedful.binary.analysis.slicing import STRING
from heedful.binary.builder import OWN_ROLES, Role, Sheet
from heedful.binary.features import Surroundings
from heedful.binary.program import Program, Routine, call_text, quoted
from heedful.binary.recognition.memory import Memory
from heedful.binary.recognition.recogniser import Match, Recogniser
from heedful.binary.verdicts import DECODED, ENTRY, OWN_WORDS, RECOGNISED, Guess, Sign, Verdict
from heedful.naming.features import Features
from heedful.naming.model import Prediction
from heedful.naming.namer import Namer
from heedful.naming.words import distinct, split_words
from heedful.runtime import folder

_CHUNK = 1024
# The decoder often varies a good match into a name that scores alike, but is never exactly right.
_HEAD_START, _WORTH_A_HEAD_START = 0.25, 0.12
_SOURCES = {
    **dict.fromkeys((Role.TABLE_BEFORE, Role.TABLE_AFTER), "table"),
    **dict.fromkeys((Role.RESEMBLES, Role.ALSO_RESEMBLES), "resembles"),
    **dict.fromkeys((Role.CALLER, Role.CALLER_TEXT, Role.REGISTERED), "caller"),
    **dict.fromkeys((Role.CALLEE_CALL, Role.CALLEE_TEXT), "callee"),
    **dict.fromkeys(
        (Role.PREVIOUS, Role.NEXT, Role.NEIGHBOUR_TEXT, Role.NEIGHBOUR_FILE), "neighbour"
    ),
    Role.DATA: "reference",
    Role.PROGRAM: "program",
}


class Study:
    """A program after recognition, ready to be read by the decoder."""

    def __init__(
        self, program: Program, recogniser: Recogniser, matches: list[list[Match]]
    ) -> None:
        self.program, self.recogniser, self.matches = program, recogniser, matches
        self.names = recogniser.known_names(program, matches) | program.exports
        self._surroundings = Surroundings(program, self.names)

    def read(self, index: int) -> tuple[Sheet, Features]:
        entries = self.recogniser.memory.entries
        resembles = [(entries[match.entry].name, match.confidence) for match in self.matches[index]]
        sheet = self._surroundings.sheet(index, resembles)
        return sheet, self._surroundings.features(index, sheet)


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

    def name(self, program: Program, top: int = 1, signs: bool = False) -> Iterator[Verdict]:
        """A verdict for each function, in order."""
        study = Study(program, self.recogniser, self.recogniser.recognise(program))
        return self.verdicts(study, range(len(program.routines)), top, signs)

    def verdicts(
        self, study: Study, indexes: Sequence[int], top: int = 1, signs: bool = False
    ) -> Iterator[Verdict]:
        for start in range(0, len(indexes), _CHUNK):
            chunk = indexes[start : start + _CHUNK]
            sheets, features = zip(*(study.read(index) for index in chunk), strict=True)
            predictions = self.decoder.predict(features, top=top, attention=signs)
            for index, sheet, prediction in zip(chunk, sheets, predictions, strict=True):
                routine, matches = study.program.routines[index], study.matches[index]
                guesses = self._guesses(sheet, prediction, matches)
                found = _signs(routine, sheet, prediction, study.names) if signs else []
                if routine.address == study.program.main:
                    guesses = [
                        Guess("main", ("main",), 0.99, ENTRY),
                        *(g for g in guesses if g.name != "main"),
                    ]
                elif signs and guesses[0].reason == RECOGNISED:
                    entries = (self.recogniser.memory.entries[match.entry] for match in matches)
                    entry = next(entry for entry in entries if entry.name == guesses[0].name)
                    found.append(Sign(f"{entry.name} in {entry.source}", RECOGNISED, 1.0))
                yield Verdict(guesses[:top], found)

    def _guesses(self, sheet: Sheet, prediction: Prediction, matches: list[Match]) -> list[Guess]:
        guesses = []
        for (words, *_), confidence in prediction.ranked:
            spelled = next((n for w, n in sheet.own_names.items() if distinct(w) == words), None)
            roles = [sheet.origins[word].role if word in sheet.origins else None for word in words]
            is_own = spelled or 2 * sum(role in OWN_ROLES for role in roles) > len(words)
            name = spelled or "_".join(words)
            guesses.append(
                Guess(name, split_words(name), confidence, OWN_WORDS if is_own else DECODED)
            )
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


def _signs(
    routine: Routine, sheet: Sheet, prediction: Prediction, names: dict[int, str]
) -> list[Sign]:
    """Give the attention on each word to the call site, or other place, that it was read from."""
    sites: dict[object, int] = {}
    for number, site in enumerate(routine.calls):
        callee = names.get(site.callee) if isinstance(site.callee, int) else site.callee
        for text in (
            callee,
            *(value.content for value in site.arguments if value.origin == STRING),
        ):
            sites.setdefault(text, number)
    on_sites: dict[int, float] = defaultdict(float)
    elsewhere: dict[tuple[str, str], float] = defaultdict(float)
    for (role, text), weight in zip(sheet.origins.values(), prediction.attention, strict=True):
        if role not in _SOURCES and text in sites:
            on_sites[sites[text]] += weight
        else:
            shown = text if text.isidentifier() and role not in OWN_ROLES else quoted(text)
            is_call = role in (Role.CALL, Role.LAST_CALL)
            elsewhere[shown, _SOURCES.get(role, "callee" if is_call else "string")] += weight
    return [
        *(
            Sign(call_text(s, names), "call", on_sites[n], s.address)
            for n, s in enumerate(routine.calls)
        ),
        *(Sign(text, source, weight) for (text, source), weight in elsewhere.items()),
    ]
