"""A note among the strings of a copy's symbol table, so that no guess comes back as a true name."""

from __future__ import annotations

import re
from collections.abc import Iterable

from heedful.binary.formats.symbols import Symbol

_OPENING = "heedful guessed the names at"
_NOTE = re.compile(_OPENING.encode() + rb"((?: [0-9a-f]{1,16})++)\0")


def note_on(symbols: Iterable[Symbol]) -> str:
    return " ".join([_OPENING, *(f"{one.address:x}" for one in symbols if one.is_guess)])


def guessed_in(content: bytes) -> set[int]:
    return {int(address, 16) for note in _NOTE.findall(content) for address in note.split()}
