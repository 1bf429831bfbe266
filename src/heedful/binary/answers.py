"""What every model of machine code says about a function, and how that is scored."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from heedful.binary.labels import STARTUP
from heedful.binary.program import Program, Routine
from heedful.naming.metrics import shared_words
from heedful.naming.words import Words, split_words
from heedful.records import Evidence

RECOGNISED, OWN_WORDS, DECODED, ENTRY = "recognised", "own words", "decoded", "entry point"


class Guess(NamedTuple):
    name: str
    words: Words
    confidence: float
    reason: str


class Answer(NamedTuple):
    guesses: list[Guess]  # best first
    evidence: list[Evidence]  # every call site in order, then the rest


def label_of(program: Program, routine: Routine) -> str | None:
    """Its true name, unless that has no words or is the C runtime's."""
    name = program.labels.get(routine.address, ("",))[0]
    return name if split_words(name) and name not in STARTUP else None


def is_scored(program: Program, routine: Routine) -> bool:
    """Exported names survive stripping, so getting them right proves nothing."""
    return label_of(program, routine) is not None and routine.address not in program.exports


def true_words(labels: Sequence[str], suggested: Words) -> Words:
    """Where one address has several names, any of them is right."""
    aliases = map(split_words, labels)
    return max(aliases, key=lambda words: (words == suggested, shared_words(suggested, words)))
