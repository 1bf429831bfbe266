"""What naming a program worked out. With a few more names, most of it still holds."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from heedful.binary.answers import Answer
from heedful.binary.recognition.recogniser import Likeness, Matches


class Resemblance(NamedTuple):
    """A match, in a form that needs no memory."""

    name: str
    source: str
    confidence: float
    is_exact: bool


class Recognition(NamedTuple):
    """Its lists have a place for each function."""

    told: dict[int, str]  # the names that it started from
    matches: Matches
    names: dict[int, str]  # those that are sure enough for other functions to read
    resemblances: list[list[Resemblance]]
    likenesses: list[Likeness | None]


class Note(NamedTuple):
    """A function's answer, and all that it rests on besides the program and the model."""

    answer: Answer
    consulted: list[int]  # the functions whose names were looked up, whether they had one or not
    grounds: bytes  # a digest of those names, of its matches and of the program's habits


@dataclass
class Notebook:
    """For one program and one model."""

    blind: Recognition | None = None
    refined: Recognition | None = None
    remembered: bytes = b""  # hashes of the names in the memory
    # By what was asked, and then by the function's index.
    notes: dict[str, dict[int, Note]] = field(default_factory=dict)
