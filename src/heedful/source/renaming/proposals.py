"""The names that are to be written, and how each is kept apart from all others."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from itertools import chain, count
from typing import NamedTuple

from heedful.records import Function
from heedful.source.reading.pieces import FilePiece
from heedful.source.reading.reader import columns_of
from heedful.source.reading.tags import Role
from heedful.source.reading.tokens import Token

# Other letters might not exist in the file's encoding, or be misread by whatever loads it.
_PLAIN = re.compile(r"#?[A-Za-z_$][\w$]*", re.ASCII)


class Proposal(NamedTuple):
    line: int
    column: int
    old: str
    new: str
    confidence: float


class Written(NamedTuple):
    content: bytes
    added: int
    proposed: int  # confident names for placeholders, whether or not they could be written


def proposals_in(records: Iterable[Function]) -> list[Proposal]:
    """The confident suggestions, the surest first."""
    found = [
        Proposal(one.line, one.column, one.name, best.name, best.confidence)
        for one in records
        if one.confident and one.line and one.column and one.name
        if _PLAIN.fullmatch((best := one.suggestions[0]).name)
    ]
    return sorted(found, key=lambda proposal: -proposal.confidence)


def for_placeholders(piece: FilePiece, proposals: Iterable[Proposal]) -> dict[int, Proposal]:
    """Those for the functions whose own names are gone, by the offset of that name."""
    file, placeholders, own = piece
    functions = (function for function in file.functions if function.offset in own)
    gone = [f for f in functions if Token(f.key, f.offset, Role.DEFINED, 0) in placeholders]
    columns = columns_of(file, file.source, (function.offset for function in gone))
    offsets = {
        (file.line_of(function.offset), column, function.name): function.offset
        for function, column in zip(gone, columns, strict=True)
    }
    return {offsets[one[:3]]: one for one in proposals if one[:3] in offsets}


def numbered(name: str, is_taken: Callable[[str], bool], start: int = 2) -> str:
    """`parse`, or else `parse_2`, `parse_3` and so on."""
    names = chain([name], (f"{name}_{number}" for number in count(start)))
    return next(one for one in names if not is_taken(one))


def stem_of(name: str) -> str:
    """What a name that was written has in common with the suggestion that it came from."""
    return re.sub(r"_\d*$", "", name).removeprefix("#").lower()


class FreshNames:
    """Gives names that nothing else in a file has, so they neither capture nor are shadowed."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(taken)
        self._repeats: dict[str, int] = {}  # a bundle may ask for one name thousands of times

    def like(self, name: str) -> str:
        repeats = self._repeats[name] = self._repeats.get(name, 0) + 1
        self._taken.add(fresh := numbered(name, self._taken.__contains__, max(2, repeats)))
        return fresh
