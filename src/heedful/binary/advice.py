"""Which functions would teach the most about the others, if the user named them."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from heedful.binary.program import Program
from heedful.binary.recognition.fingerprints import callers_of
from heedful.records import Function

# How much of a function's doubt a name takes away: the next function's, and its only caller's.
# Callees' names teach less than either, even those of the most called.
_NEIGHBOUR, _CALLER = 0.6, 0.4
_REACH, _FADING = 10, 0.9  # in functions, and for each of them
_SMALLEST = 4  # instructions; from fewer, nobody could tell a name


def advised(
    program: Program, functions: Sequence[Function], count: int, own: bool = False
) -> list[Function]:
    """Of a program's records, those to name next."""
    records = {one.address: f for one, f in zip(program.routines, functions, strict=True)}
    doubts = {
        one.address: 1 - record.suggestions[0].confidence
        for one, record in zip(program.routines, functions, strict=True)
        if not (record.name or record.confident or one.is_fragment or (own and record.library))
    }
    best = islice(lessons(program, doubts), count)
    return [replace(records[address], teaches=readers) for address, readers in best]


def lessons(program: Program, doubts: Mapping[int, float]) -> Iterator[tuple[int, int]]:
    """Addresses, each the best after those before it, with how many in doubt would read it."""
    named = {one.address for one in program.routines if not one.is_fragment} - doubts.keys()
    readers, left = _readers(program, doubts, named), dict(doubts)

    def learn(address: int) -> None:
        left[address] = 0
        for reader, share in readers[address].items():
            left[reader] *= 1 - share

    def worth(address: int) -> float:
        return sum(left[reader] * share for reader, share in readers[address].items())

    for address in named:
        learn(address)
    nameable = (one.address for one in program.routines if one.instructions >= _SMALLEST)
    queue = sorted((-worth(at), at) for at in nameable if at in doubts)
    while queue:  # a worth only falls, so one that is still the best needs no other's update
        old, address = heapq.heappop(queue)
        if (new := -worth(address)) > old:
            heapq.heappush(queue, (new, address))
        elif new:
            yield address, len(readers[address])
            learn(address)


def _readers(
    program: Program, doubtful: Collection[int], named: Collection[int]
) -> dict[int, dict[int, float]]:
    """For each function: those that read its name, and how much it would tell each."""
    addresses, callers = [one.address for one in program.routines], callers_of(program)
    readers: dict[int, dict[int, float]] = {address: defaultdict(float) for address in addresses}
    for index, routine in enumerate(program.routines):
        if (reader := routine.address) not in doubtful:
            continue
        before = reversed(addresses[max(0, index - _REACH) : index])
        for side in (before, addresses[index + 1 : index + 1 + _REACH]):
            for distance, at in enumerate(side):
                readers[at][reader] += _NEIGHBOUR * _FADING**distance
                if at in named:
                    break
        for at in callers[reader][:3]:
            readers[at][reader] += _CALLER / len(callers[reader])
    return readers
