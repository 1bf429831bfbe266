"""An audit as a table, and as a page: a map of the heads, and the text shaded by its ceilings."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Sequence
from itertools import groupby

from heedful.records import Head
from heedful.report.parts import card, figure, legend
from heedful.report.safe import markup, printable

SPACES = {
    "keys": "each head's own keys",
    "normed": "the vectors before the key projection, after the norm",
    "raw": "the vectors before the key projection, before the norm",
}
_LEGEND = legend("""A token's <b>ceiling</b> is the most attention that any query from the last
position could give it. The map shows each head's share of tokens whose ceiling is under a half;
choose a head to see them. <mark class="s5">The stronger</mark> <mark class="s2">the shade</mark>,
the higher the ceiling. <s>Struck out</s> tokens are <b>unselectable</b>: among {space}, they lie
inside the hull of the others.""")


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


def page(heads: Sequence[Head]) -> Iterator[str]:
    yield _LEGEND.format(space=SPACES[heads[0].space])
    for kind, group in groupby(sorted(heads, key=lambda one: one.kind), lambda one: one.kind):
        some = list(group)
        shown = max(
            some, key=lambda one: (-abs((capped_share(one) or 0) - 0.5), one.unselectable or 0)
        )
        count = max(one.head for one in some) + 1
        cells = [f"<span>{title}</span>" for title in ("head", *range(count))]
        for one in some:
            cells += [f"<span>layer {one.layer}</span>"] * (one.head == 0) + [
                _cell(one, one is shown)
            ]
        size = f"--heads:{count + 1};--rows:{len(some) // count + 1}"
        yield card(
            f"<h3>{kind.capitalize()} attention</h3>"
            f'<div class="heads audit" style="{size}">{"".join(cells)}</div>'
        )
    yield card(f"<h3>What LayerNorm does</h3>{_layer_norm()}", "graph")


def _cell(head: Head, is_shown: bool) -> str:
    share = capped_share(head)
    label = "-" if share is None else f"{share:.0%}"
    facts = [f"layer {head.layer}, head {head.head}"]
    if head.unselectable is not None:
        facts.append(f"{head.unselectable} of {head.keys} unselectable, {head.tied} tied")
    if head.angle is not None:
        facts.append(f"queries {head.angle:.0f}° from the ones vector")
    if head.uniformity is not None:
        facts.append(f"can be {head.uniformity.low:.0%} uniform")
    notes = "".join(f"<p>Note: {markup(note)}.</p>" for note in head.notes)
    return (
        f'<label><input type="radio" name="{head.kind}"{" checked" * is_shown}>'
        f'<b style="background:rgb(var(--glow) / {0.9 * (share or 0):.2f})">{label}</b></label>'
        f"<section><p>{' · '.join(facts)}</p>{notes}<div>{''.join(_tokens(head))}</div></section>"
    )


def _tokens(head: Head) -> Iterator[str]:
    for at, token in enumerate(head.tokens):
        text = markup(printable(token))
        if head.verdicts and head.verdicts[at].kind == "unselectable" and head.space != "raw":
            text = f"<s>{text}</s>"
        if head.ceilings:
            low, high = head.ceilings[at].low, head.ceilings[at].high
            text = f'<mark class="s{round(5 * low)}" title="{low:.2f} to {high:.2f}">{text}</mark>'
        yield text


def _layer_norm() -> str:
    """Vectors of three features, seen from a little to the side of the ones vector."""
    rng = random.Random(3)
    raw = [[rng.gauss(0, 1.05) for _ in range(3)] for _ in range(14)]
    flat = [[x - sum(point) / 3 for x in point] for point in raw]
    ring = [[x * math.sqrt(3) / math.hypot(*point) for x in point] for point in flat]

    def xy(point: Sequence[float]) -> str:
        x, y, z = point
        across, deep, up = (x - y) / 2**0.5, (x + y - 2 * z) / 6**0.5, (x + y + z) / 3**0.5
        return f"{40 * (across + 0.35 * deep):.0f} {-40 * (0.85 * up + 0.45 * deep):.0f}"

    def loop(radius: float, corners: int) -> str:
        turns = (math.tau * (n + 0.5) / corners for n in range(corners))
        points = (
            [radius * (2 / 3) ** 0.5 * math.cos(t + math.tau * k / 3) for k in range(3)]
            for t in turns
        )
        return f"M{'L'.join(map(xy, points))}Z"

    def panel(before: list[list[float]], after: list[list[float]], extra: str, caption: str) -> str:
        moves = "".join(f"M{xy(a)}L{xy(b)}" for a, b in zip(before, after, strict=True))
        old, new = ("".join(f"M{xy(point)}h0" for point in points) for points in (before, after))
        return figure(
            f'<svg class="space" viewBox="-165 -125 330 220" width="330">'
            f'<path class="plane" d="{loop(3.7, 4)}"/>'
            f'<path d="M0 0L{xy([1.8] * 3)}{extra}"/><text y="-112" font-size="12">(1, 1, 1)</text>'
            f'<path class="moves" d="{moves}"/>'
            f'<path class="old" d="{old}"/><path class="new" d="{new}"/></svg>',
            caption,
        )

    return (
        panel(raw, raw, "", "Vectors of three features")
        + panel(raw, flat, "", "Projection: a query along (1, 1, 1) now scores all alike")
        + panel(flat, ring, loop(3**0.5, 48), "Scaling: none is now inside the hull of the others")
    )
