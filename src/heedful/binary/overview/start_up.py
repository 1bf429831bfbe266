"""The code that a compiler adds to every program. It is too small to recognise, but has a form."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import pairwise

from heedful.binary.facts.provenance import CONSTRUCTOR, DESTRUCTOR, ENTRY, INIT_OR_FINI
from heedful.binary.labels import STARTUP
from heedful.binary.program import Program
from heedful.binary.recognition.fingerprints import callers_of

START_UP = "start-up"  # its `library`, where no C library is linked in
_SMALL, _EMPTY = 48, 12  # in instructions: what only hands over, and an `_init` with nothing to do


def start_up_code(program: Program) -> set[int]:
    ways_in, callers = program.facts.provenance.ways_in, callers_of(program)
    small = {
        one.address: one.instructions
        for one in program.routines
        if one.instructions < _SMALL and not one.strings and one.address != program.main
    }
    first = {one.address for one in program.routines if program.symbols.get(one.address) in STARTUP}
    if program.main is not None:  # or the author may have written the entry point
        first |= {at for at in small if ways_in.get(at) == ENTRY}
    if program.language.startswith("elf"):
        first |= {at for at in small if ways_in.get(at) == INIT_OR_FINI and small[at] <= _EMPTY}
    inner = small.keys() - ways_in.keys()
    helpers = (at for at in inner if callers[at] and first.issuperset(callers[at]))
    return {*first, *helpers, *inner.intersection(_stubs(program, callers)), *_of_gcc(program)}


def reached(program: Program, start: int, barred: int | None = None) -> set[int]:
    """The functions that `start` calls or takes the address of, and so on, but not by `barred`."""
    routines = {one.address: one for one in program.routines if one.address != barred}
    found, waiting = set[int](), [start]
    while waiting:
        if routine := routines.pop(waiting.pop(), None):
            found.add(routine.address)
            callees = (site.callee for site in routine.calls)
            waiting += (at for at in (*callees, *routine.references) if isinstance(at, int))
    return found


def _of_gcc(program: Program) -> Iterator[int]:
    """`crtbegin.o` has two helpers, and then a destructor and a constructor that call one each."""
    ways_in, routines = program.facts.provenance.ways_in, program.routines
    for four in zip(routines, routines[1:], routines[2:], routines[3:], strict=False):
        if all(
            ways_in.get(caller.address) == how
            and any(site.callee == helper.address for site in caller.calls)
            for helper, caller, how in zip(four, four[2:], (DESTRUCTOR, CONSTRUCTOR), strict=False)
        ):
            yield from (one.address for one in four)


def _stubs(program: Program, callers: Mapping[int, list[int]]) -> Iterator[int]:
    """glibc's `ret` after `_start`, and `__x86.get_pc_thunk`, whose calls the analysis absorbs."""
    for before, one in pairwise(program.routines):
        is_thunk = program.language == "elf-x86" and one.size == 4 and not callers[one.address]
        follows_entry = program.facts.provenance.ways_in.get(before.address) == ENTRY
        if (
            one.instructions <= 2
            and not one.is_taken
            and (is_thunk or (follows_entry and program.main))
        ):
            yield one.address
