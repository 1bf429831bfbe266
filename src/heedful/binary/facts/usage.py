"""The function that prints how to call the program."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence

from heedful.binary.facts.fact import Fact
from heedful.binary.processors import instructions as ir
from heedful.binary.program import Routine, quoted

REASON = "usage text"
_EXITS, _RETURNS, _AMONG_OTHERS = 0.9, 0.55, 0.25
_USAGE = re.compile(r"(?im)^\s*(%s:? *)?usage:")
_MOST_BLOCKS = 32  # a larger one does more, and has inlined it


def facts(routines: Sequence[Routine], mains: Collection[int]) -> Iterator[tuple[int, Fact]]:
    found = [
        (routine, text)
        for routine in routines
        if routine.blocks <= _MOST_BLOCKS and routine.address not in mains
        if not routine.is_fragment and (text := next(filter(_USAGE.search, routine.strings), None))
        if not any("getopt" in str(site.callee) for site in routine.calls)
    ]
    # A command of a larger program also prints its usage, and is reached through a table.
    last_words = [one for one, _ in found if ir.RETURN not in one.mnemonics and not one.is_taken]
    for routine, text in found:
        confidence = _EXITS if last_words == [routine] else _AMONG_OTHERS if found[1:] else _RETURNS
        yield routine.address, Fact("usage", confidence, REASON, quoted(text))
