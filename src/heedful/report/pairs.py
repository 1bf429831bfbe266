"""The paired functions of two builds, in words."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from itertools import groupby

from heedful.records import Difference, FunctionPair

_COLOURS = {"changed": "yellow", "added": "green", "removed": "red"}
_SIGNS = {"+": "green", "-": "red", "~": None}
_MOST_OF_A_KIND, _LONGEST_STRING = 8, 80


def title(pair: FunctionPair) -> str:
    return f"{pair.old_path} ({pair.old_language}) -> {pair.new_path} ({pair.new_language})"


def names(pair: FunctionPair) -> str:
    is_renamed = pair.new_name not in (None, pair.name)
    return (pair.name or "-") + f" -> {pair.new_name}" * is_renamed


def sign(difference: Difference) -> str:
    is_count = difference.kind == "branches" or (difference.old and difference.new)
    return "~" if is_count else "+" if difference.new else "-"


def thing(difference: Difference) -> str:
    """Such as `"no memory"`, `free` or `free 2 -> 3`."""
    text = difference.text
    if difference.kind == "string":
        text = json.dumps(text[:_LONGEST_STRING], ensure_ascii=False)
        text += "..." * (len(difference.text) > _LONGEST_STRING)
    counts = f" {difference.old} -> {difference.new}" * (sign(difference) == "~")
    return (text + counts).lstrip()


def by_kind(pair: FunctionPair, mark: str) -> list[tuple[str, list[str]]]:
    """The things that have this sign."""
    signed = (one for one in pair.differences if sign(one) == mark)
    return [(kind, list(map(thing, run))) for kind, run in groupby(signed, lambda one: one.kind)]


def lines(pair: FunctionPair, paint: Callable[..., str]) -> Iterator[str]:
    if pair.status == "same":
        return
    old, new = ("-" if at is None else f"{at:x}" for at in (pair.old_address, pair.new_address))
    doubt = "" if pair.confident else paint(f"  (unsure: {pair.confidence:.2f})", dim=True)
    status = paint(f"{pair.status:<7}", fg=_COLOURS[pair.status], bold=True)
    yield f"{status}  {old:>8}  {new:>8}  {paint(names(pair), fg='cyan')}{doubt}\n"
    for mark, colour in _SIGNS.items():
        for kind, things in by_kind(pair, mark):
            more = len(things) - _MOST_OF_A_KIND
            listed = ", ".join(things[:_MOST_OF_A_KIND]) + f" and {more:,} more" * (more > 0)
            yield paint(f"{mark:>10} {kind:<9}{listed}", fg=colour) + "\n"
