"""Where the code of a copy differs from another's."""

from __future__ import annotations

import re
from difflib import SequenceMatcher
from itertools import groupby

_TOKEN = re.compile(r"(\w+|\S)")
_MOST_WORK = 250_000  # pairs of tokens; a larger difference is marked whole


def runs(text: str, other: str) -> list[tuple[str, bool]]:
    """`text` in pieces, each with whether `other` lacks it. Layout is no difference."""
    lines, others = (
        [_TOKEN.split(line) for line in one.splitlines(keepends=True)] for one in (text, other)
    )
    own, theirs = ([tuple(line[1::2]) for line in one] for one in (lines, others))
    pieces: list[tuple[str, bool]] = []
    # Lines first, and tokens only where they differ: that is quicker, and reads better.
    for change, start, end, first, last in SequenceMatcher(None, own, theirs, False).get_opcodes():
        tokens = [token for line in own[start:end] for token in line]
        against = [token for line in theirs[first:last] for token in line]
        is_new = iter([False] * len(tokens) if change == "equal" else _new(tokens, against))
        for line in lines[start:end]:
            pieces += [
                (part, bool(at % 2) and next(is_new)) for at, part in enumerate(line) if part
            ]
    return [("".join(p for p, _ in run), new) for new, run in groupby(pieces, lambda p: p[1])]


def _new(tokens: list[str], against: list[str]) -> list[bool]:
    is_new = [True] * len(tokens)
    if len(tokens) * len(against) <= _MOST_WORK:
        for start, _, size in SequenceMatcher(None, tokens, against, False).get_matching_blocks():
            is_new[start : start + size] = [False] * size
    return is_new
