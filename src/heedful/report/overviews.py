"""An executable's overview as one screen of text."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from textwrap import shorten, wrap

from heedful.records import Landmark, Overview

_WIDTH, _LIBRARIES, _RANGES, _FUNCTIONS, _ENTRIES = 100, 12, 4, 5, 4
_GO_PATH = r"^[\w.%/-]*/"


def lines(record: Overview, paint: Callable[..., str] = lambda text, **_: text) -> Iterator[str]:
    """Long lists are cut. The JSON has them whole."""
    yield paint(f"{record.path}: {record.language}, {record.toolchain}", bold=True)
    yield f"{_counted(record.functions, 'function')}, {_bytes(record.size)} of code"
    yield ""
    for title, texts in (*_ways_in(record), ("imports", _imports(record))):
        for n, line in enumerate(wrap(", ".join(texts), _WIDTH - 14, break_on_hyphens=False)):
            yield f"{'' if n else title:<14}{paint(line)}"

    yield ""
    yield paint("Linked statically" + ": no known library" * (not record.libraries), bold=True)
    shown = record.libraries[:_LIBRARIES]
    titles = [f"{one.name} {one.version or ''}".strip() for one in shown]
    width = max(map(len, titles), default=0)
    for title, one in zip(titles, shown, strict=True):
        amount = f"{_share(one.size, record.size):>5} {_counted(one.functions, 'function'):>16}"
        amount = amount if one.functions else f"{'its code not located':>22}"
        yield f"  {paint(title.ljust(width), fg='cyan')} {amount}  {paint(one.evidence, dim=True)}"
    yield from _more(record.libraries, _LIBRARIES, paint)

    yield ""
    own = f"{record.own_share:.0%}, {_counted(record.own_functions, 'function')}"
    yield paint(f"Own code: {own}", bold=True) + paint("  (and any unknown library)", dim=True)
    largest = sorted(record.own_ranges, key=lambda one: one.start - one.end)[:_RANGES]
    for run in sorted(largest, key=lambda one: one.start):
        yield f"  {run.start:x}-{run.end:x}  {_counted(run.functions, 'function')}"
    yield from _more(record.own_ranges, _RANGES, paint)

    for topic in record.topics:
        yield ""
        title = f"{topic.name.capitalize()}: {_counted(len(topic.functions), 'function')}"
        yield paint(title, bold=True)
        for function in topic.functions[:_FUNCTIONS]:
            name = f"{re.sub(_GO_PATH, '', function.name)}  " if function.name else ""
            evidence = evidence_of(function, _WIDTH - len(f"  {function.address:x}  {name}"))
            yield f"  {function.address:x}  {paint(name, fg='cyan')}{paint(evidence)}"
        yield from _more(topic.functions, _FUNCTIONS, paint)


def _ways_in(record: Overview) -> Iterator[tuple[str, list[str]]]:
    if record.main is not None:
        yield "main", [f"{record.main:x}"]
    entries = sorted(record.entries, key=lambda one: one.evidence[0].lower())
    for how, group in groupby(entries, key=lambda one: one.evidence[0]):
        texts = [f"{one.address:x} {one.name or ''}".strip() for one in group]
        more = [f"and {len(texts) - _ENTRIES:,} more"] * (len(texts) > _ENTRIES)
        yield how, texts[:_ENTRIES] + more


def _imports(record: Overview) -> list[str]:
    """Windows splits its C library into a dozen files."""
    names = (re.sub(r"(?i)^(api-ms-win-\w+)-.*", r"\1-*", name) for name in record.imported)
    return list(dict.fromkeys(names))


def evidence_of(function: Landmark, room: int) -> str:
    """One call of each callee, with its arguments only if a string is among them."""
    calls: dict[str, str] = {}
    for text in function.evidence:
        callee, _, rest = text.partition("(")
        if '"' in rest and '"' not in calls.get(callee, ""):
            calls[callee] = text
        else:
            is_call = rest and not callee.endswith(".") and not text.startswith('"')
            calls.setdefault(callee, callee + rest.rpartition(")")[2] if is_call else text)
    return shorten("; ".join(calls.values()), max(room, 50), placeholder=" ...")


def _more(items: Sequence[object], shown: int, paint: Callable[..., str]) -> Iterator[str]:
    if len(items) > shown:
        yield paint(f"  and {len(items) - shown:,} more", dim=True)


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _share(part: int, whole: int) -> str:
    return "<1%" if 100 * part < whole else f"{part / (whole or 1):.0%}"


def _bytes(size: int) -> str:
    if size < 1e3:
        return _counted(size, "byte")
    return f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:,.0f} kB"
