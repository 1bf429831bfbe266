"""What `__LINE__` and `__FILE__` left, which differs in many functions that nobody edited."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from heedful.binary.pairing.builds import Procedure
from heedful.records import Difference

_LINES = range(20, 1 << 19)  # smaller numbers are mostly something else
_ALIKE = 3  # so many numbers do not move equally far by chance
_SOURCE_FILE = re.compile(r"[\w.+-]{1,99}\.(?:c|cc|cpp|cxx|h|hpp|m|mm)$")


class Shift(NamedTuple):
    lines: frozenset[int] = frozenset()  # as they were, and as they are
    paths: frozenset[str] = frozenset()  # of one source file, which was built in two folders
    is_alike: bool = False  # its operations and fields are as before

    def explains(self, difference: Difference) -> bool:
        if difference.kind == "constant":
            return int(difference.text, 0) in self.lines
        return difference.kind == "string" and difference.text in self.paths


def shifted_lines(pairs: Sequence[tuple[Procedure, Procedure]]) -> dict[int | None, Shift]:
    """By old address. They move as far as others do, or their function names its source file."""
    edited = [(old, new) for old, new in pairs if old.digest != new.digest]
    moves = [_moves(old, new) for old, new in edited]
    distances = Counter(after - before for before, after in set().union(*moves))
    shifts: dict[int | None, Shift] = {}
    for (old, new), found in zip(edited, moves, strict=True):
        files, others = _files(old), _files(new)
        shared = {*files.values()} & {*others.values()}
        kept = (move for move in found if shared or distances[move[1] - move[0]] >= _ALIKE)
        shifts[old.address] = Shift(
            lines=frozenset(line for move in kept for line in move),
            paths=frozenset(path for path, name in (files | others).items() if name in shared),
            is_alike=(old.mnemonics, old.fields) == (new.mnemonics, new.fields),
        )
    return shifts


def _files(procedure: Procedure) -> dict[str, str]:
    """The name in each path."""
    return {text: match[0] for text in procedure.strings if (match := _SOURCE_FILE.search(text))}


def _moves(old: Procedure, new: Procedure) -> set[tuple[int, int]]:
    """Lines keep their order, and stay near where they were."""
    gone, come = (
        sorted(n for n in one.constants.keys() - other.constants.keys() if n in _LINES)
        for one, other in ((old, new), (new, old))
    )
    moves = zip(gone, come, strict=True) if len(gone) == len(come) else ()
    return {(before, after) for before, after in moves if abs(after - before) < min(before, after)}
