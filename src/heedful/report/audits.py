"""An audit as a table for a terminal, and what its page makes of each head."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from heedful.records import Head

SPACES = {
    "keys": "each head's own keys",
    "normed": "the vectors before the key projection, after the norm",
    "raw": "the vectors before the key projection, before the norm",
}


def capped_share(head: Head) -> float | None:
    if head.ceilings is None:
        return None
    return sum(one.high < 0.5 for one in head.ceilings) / head.keys


def lines(heads: Sequence[Head]) -> Iterator[str]:
    yield f"Hulls are of {SPACES[heads[0].space]}."
    yield "kind    layer  head  keys  unselectable  tied  ceiling < 0.5  lowest  angle  uniformity"
    for one in heads:
        share, lowest = capped_share(one), min((c.high for c in one.ceilings or ()), default=None)
        cells = [
            *((one.layer, 5, "d"), (one.head, 4, "d"), (one.keys, 4, "d")),
            *((one.unselectable, 12, "d"), (one.tied, 4, "d"), (share, 13, ".0%")),
            *((lowest, 6, ".2f"), (one.angle, 5, ".0f")),
            (None if one.uniformity is None else one.uniformity.low, 10, ".2f"),
        ]
        shown = ("-".rjust(n) if v is None else format(v, f"{n}{form}") for v, n, form in cells)
        yield f"{one.kind:<6}  {'  '.join(shown)}"
    yield from (f"Note: {note}." for note in dict.fromkeys(n for one in heads for n in one.notes))


def most_telling(heads: Sequence[Head]) -> Head:
    """The one that a page opens on: it has tokens on both sides of a half."""
    return max(heads, key=lambda one: (-abs((capped_share(one) or 0) - 0.5), one.unselectable or 0))
