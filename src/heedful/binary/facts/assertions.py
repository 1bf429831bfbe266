"""Assertions: the compiler hands them the name of the function that they were written in."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from heedful.binary.analysis.values import NUMBER, STRING, CallSite
from heedful.binary.demangling import declared
from heedful.binary.facts.fact import Fact
from heedful.binary.program import Routine, quoted, texts_of

REASON = "assertion"
_ALONE, _IN_A_HEADER, _AMONG_OTHERS = 0.9, 0.2, 0.45
# Their arguments: the `n`ame, a `f`ile, a `l`ine, other `t`ext, or anything.
_GLIBC, _APPLE, _NEWLIB = "tfln", "nflt", "fln"
_KNOWN = {
    "__assert_fail": _GLIBC,
    "__assert_perror_fail": ".fln",
    "__assert_rtn": _APPLE,
    "__assert_func": _NEWLIB,
    "__assert2": _NEWLIB,
    "g_return_if_fail_warning": ".n",
    "g_warn_message": ".fln",
    **{
        f"g_assertion_message{kind}": ".fln"
        for kind in ("", "_expr", "_cmpnum", "_cmpint", "_cmpstr", "_error")
    },
}
_SOURCE_FILE = re.compile(r"\S.*\.(c|cc|cpp|cxx|C|m|mm|y|l|(?P<header>h|hh|hpp|hxx|tcc|inl))")
_NAME = re.compile(r"(\w+::)*(~?[A-Za-z_]\w*|operator.+)|[-+]\[[\w()]+ [\w:]+\]")


class Assertion(NamedTuple):
    name: str
    text: str
    in_header: bool


def assertions(routines: Sequence[Routine], format: str) -> dict[int, list[Assertion]]:
    """By function. Without the callee's name, its arguments tell that it reports an assertion."""
    sites: dict[object, list[tuple[int, CallSite]]] = defaultdict(list)
    for routine in routines:
        for site in routine.calls:
            if any(value.origin == STRING for value in site.arguments):
                sites[site.callee].append((routine.address, site))
    layouts = (_APPLE, _GLIBC) if format == "macho" else (_GLIBC, _APPLE)
    found: dict[int, dict[Assertion, None]] = defaultdict(dict)
    for callee, calls in sites.items():
        known = isinstance(callee, str) and _KNOWN.get(callee)
        readings = (
            [(at, one) for at, site in calls for one in _read(site, layout)]
            for layout in ([known] if known else [*layouts, _NEWLIB, ".fln"])
        )
        best = max(readings, key=len)
        if known or (callee is not None and len(best) >= 0.9 * len(calls)):
            for at, assertion in best:
                found[at][assertion] = None
    return {at: list(made) for at, made in found.items()}


def own_names(routines: Sequence[Routine], made: dict[int, list[Assertion]]) -> dict[str, str]:
    """For each text, the name in it. Nothing if several functions have it: it was inlined there."""
    users: Counter[str] = Counter()
    for routine in routines:
        # Where two assertions share a call, only one is traced, so a text with no call counts too.
        passed = {text for site in routine.calls for text in texts_of(site)}
        users.update(
            {*routine.strings} - passed | {one.text for one in made.get(routine.address, ())}
        )
    return {one.text: one.name * (users[one.text] <= 1) for f in made.values() for one in f}


def facts(made: dict[int, list[Assertion]], own: dict[str, str]) -> Iterator[tuple[int, Fact]]:
    for at, found in made.items():
        kept = list({one.name: one for one in found if own[one.text]}.values())
        proper = [one for one in kept if not one.in_header]
        for one in (proper or kept)[:3]:
            confidence = _IN_A_HEADER if not proper else _AMONG_OTHERS if proper[1:] else _ALONE
            yield at, Fact(one.name, confidence, REASON, quoted(one.text))


def _read(site: CallSite, layout: str) -> Iterator[Assertion]:
    values = dict(zip(layout, site.arguments + site.others, strict=False))
    texts = {part: str(v.content) for part, v in values.items() if v.origin == STRING}
    if "n" not in texts or ("t" in layout and "t" not in texts):
        return
    file = _SOURCE_FILE.fullmatch(texts.get("f", ""))
    if "f" in layout and not (file and "l" in values and values["l"].origin == NUMBER):
        return
    name = text = texts["n"]
    if not _NAME.fullmatch(text):  # `__PRETTY_FUNCTION__`, or no name at all
        name = declared(text) if re.search(r"[\w>\])]\(|operator\W+\(", text) else ""
    if _NAME.fullmatch(name):
        yield Assertion(name, text, bool(file and file["header"]))
