"""Which function is `main`, by the way that each runtime's start-up code reaches it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from heedful.binary.analysis.values import FUNCTION, GLOBAL, RET, CallSite, Value
from heedful.binary.facts.fact import Fact
from heedful.binary.formats.image import GO, RUST, Image
from heedful.binary.processors import instructions as ir
from heedful.binary.program import Routine

REASON = "entry point"
MAIN = Fact("main", 0.99, REASON, "the start-up code calls it")
_SMALL = 48  # instructions, of a function that only hands over
_TINY = 16  # and of one that only calls its argument
_SEEDS = {"GetSystemTimeAsFileTime", "GetCurrentThreadId", "QueryPerformanceCounter"}


def mains(image: Image, routines: Sequence[Routine], written_in: str) -> list[int]:
    """The C library's `main`. In Rust the compiler writes that, so the programmer's follows it."""
    at = {routine.address: routine for routine in routines}
    if written_in == GO:
        return []
    main = image.main
    if main is None and (entry := at.get(image.entry)):
        if image.is_windows:
            main = _called_on_windows(entry, at) or _called_by_msvcs_own(entry, at)
        else:
            main = _handed_over(entry, at, may_be_static=not image.exports)
    if main is None or main not in at:
        return []
    handed = _run_by_rust(at[main], at) if written_in == RUST else []
    return [main, *handed] if len(handed) == 1 else [main]


def _run_by_rust(main: Routine, at: Mapping[int, Routine]) -> list[int]:
    """Where `lang_start` is inlined, what is left of it marks the end of a backtrace."""
    if main.instructions < _SMALL and len(main.references) == 1:
        return [*main.references]
    marks = {
        one.address
        for site in main.calls
        if isinstance(site.callee, int) and (one := at.get(site.callee))
        if one.instructions <= _TINY and [call.callee for call in one.calls] == [None]
    }
    # A `main` that returns a result is the second argument, after the place for that.
    given = (
        value for s in main.calls if s.callee in marks for value in (s.arguments + s.others)[:2]
    )
    functions = {value.content for value in given if value.origin == FUNCTION}
    return [one for one in main.references if one in functions]


def _handed_over(entry: Routine, at: Mapping[int, Routine], may_be_static: bool) -> int | None:
    """As the first argument of a call to the C library, which musl makes one function later.

    Older linkers make a library's first function its entry, and that may hand one to `atexit`.
    """
    for routine in (entry, *_callees(entry, at)):
        for site in routine.calls if routine.instructions < _SMALL else ():
            origin, main = site.arguments[0] if site.arguments else (None, None)
            starts = name.endswith("_main") if (name := _import_of(site)) else may_be_static
            if starts and origin == FUNCTION and isinstance(main, int):
                # glibc may hand over a jump to `main`, which it puts at the end of its own code.
                if 0 < main - entry.address <= entry.size + 8:
                    jumps = [one for one in at.get(main, entry).calls if one.kind == ir.JUMP]
                    is_wrapper = main not in at or at[main].instructions <= 2
                    if is_wrapper and jumps and isinstance(jumps[-1].callee, int):
                        return jumps[-1].callee
                return main
    return None


def _called_on_windows(entry: Routine, at: Mapping[int, Routine]) -> int | None:
    for routine in (entry, *_callees(entry, at)):
        names = [_import_of(site) for site in routine.calls]
        # MSVC fetches the arguments, and calls `main` at once.
        if "__p___argc" in names[:-1]:
            callee = routine.calls[names.index("__p___argc") + 1].callee
            return callee if isinstance(callee, int) else None
        # MinGW keeps them in three globals.
        if "SetUnhandledExceptionFilter" in names and "_initterm" in names:
            found = [site.callee for site in routine.calls if _takes_three_globals(site)]
            return found[0] if len(found) == 1 and isinstance(found[0], int) else None
    return None


def _called_by_msvcs_own(entry: Routine, at: Mapping[int, Routine]) -> int | None:
    """Where the runtime is linked in. Its entry seeds the stack's cookie, and then starts up."""
    callees = list(_callees(entry, at))
    if len(callees) != 2 or not set(map(_import_of, callees[0].calls)) >= _SEEDS:
        return None
    found = [
        site.callee
        for site, following in pairwise(callees[1].calls)
        # Since 2015 it fetches the three arguments. Before, it gave the result straight to `exit`.
        if _origins(site.arguments) == [RET] * 3
        or (_takes_three_globals(site) and _origins(following.arguments[:1]) == [RET])
    ]
    return found[0] if len(found) == 1 and isinstance(found[0], int) else None


def _origins(values: Sequence[Value]) -> list[int]:
    return [value.origin for value in values]


def _callees(routine: Routine, at: Mapping[int, Routine]) -> Iterator[Routine]:
    return (at[s.callee] for s in routine.calls[:4] if isinstance(s.callee, int) and s.callee in at)


def _import_of(site: CallSite) -> str | None:
    return site.callee if isinstance(site.callee, str) else None


def _takes_three_globals(site: CallSite) -> bool:
    """The second may be traced further, to the `malloc` that made it."""
    origins = _origins((site.arguments + site.others)[:3])
    return (
        isinstance(site.callee, int)
        and origins[::2] == [GLOBAL, GLOBAL]
        and origins[1] in (GLOBAL, RET)
    )
