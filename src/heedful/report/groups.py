"""How a page orders functions, and what its index says of each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from heedful.records import Function, FunctionPair, Overview

Member = TypeVar("Member", Function, FunctionPair)

_STATUSES = "changed", "added", "removed", "same"


class Fold(NamedTuple, Generic[Member]):
    title: str
    members: Sequence[Member]
    is_open: bool = True


class IndexLine(NamedTuple):
    """A function's line in the index."""

    name: str
    place: str
    status: str
    confidence: float


def of_program(functions: Sequence[Function]) -> list[Fold[Function]]:
    """The author's code, from `main` on, and then each library, folded away."""
    if functions[0].teaches:
        return [Fold("To name next", functions)]
    by_library = defaultdict(list)
    for function in functions:
        by_library[function.library].append(function)
    own, overview = by_library.pop(None, []), overview_of(functions)
    own = _in_reading_order(own, overview.main if overview else None)
    libraries = sorted(by_library.items(), key=lambda both: -sum(one.size or 0 for one in both[1]))
    folds = [Fold(name or "", members, is_open=not own) for name, members in libraries]
    return [Fold("Own code", own)] * bool(own) + folds


def _in_reading_order(functions: list[Function], main: int | None) -> list[Function]:
    """What `main` calls, then what those call, and so on. The rest follow, largest first."""
    left = {function.address: function for function in functions}
    reached = [left.pop(main)] if main in left else []
    for function in reached:
        reached += [left.pop(at) for at in function.callees or () if at in left]
    return reached + sorted(left.values(), key=lambda one: -(one.size or 0))


def of_pairs(pairs: Sequence[FunctionPair]) -> list[Fold[FunctionPair]]:
    members = {status: [one for one in pairs if one.status == status] for status in _STATUSES}
    return [Fold(s.capitalize(), found, s != "same") for s, found in members.items() if found]


def overview_of(functions: Sequence[Function]) -> Overview | None:
    carried = (one.excerpt.overview for one in functions if one.excerpt)
    return next(filter(None, carried), None)


def entry(record: Function | FunctionPair) -> IndexLine:
    status = "confident" if record.confident else "unsure"
    if isinstance(record, FunctionPair):
        address = record.old_address if record.new_address is None else record.new_address
        return IndexLine(
            record.name or f"sub_{address:x}", f"{address:x}", status, record.confidence
        )
    best = record.suggestions[0]
    if record.score is not None:
        return IndexLine(record.name or "", str(record.line), "misleading", record.score)
    if record.address is None:
        return IndexLine(record.name or "", str(record.line), status, best.confidence)
    if record.name:
        return IndexLine(record.name, f"{record.address:x}", "known", 1)
    name = best.name + "?" * (not record.confident)
    return IndexLine(name, f"{record.address:x}", status, best.confidence)


def by_address(functions: Sequence[Function]) -> dict[int | None, IndexLine]:
    return {function.address: entry(function) for function in functions}
