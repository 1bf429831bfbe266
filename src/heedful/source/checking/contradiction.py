"""What is wrong with a name."""

from __future__ import annotations

from typing import NamedTuple


class Contradiction(NamedTuple):
    word: str  # of the name: the one that misleads
    instead: str  # the word that fits, or what the code does
    claim: str  # completes a sentence that begins with the name, such as "adds"
    score: float
    code: str = ""  # that shows it
    line: int | None = None
