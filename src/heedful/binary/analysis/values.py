"""What is known of an argument: a number, a string, or where it came from."""

from __future__ import annotations

from typing import NamedTuple

# Where a value has several origins, the higher one wins.
UNKNOWN, STK, NUMBER, STRING, FUNCTION, GLOBAL, ARG, RET = range(8)
ORIGIN_NAMES = {
    UNKNOWN: "?",
    STK: "STK",
    FUNCTION: "GLOBAL",
    GLOBAL: "GLOBAL",
    ARG: "ARG",
    RET: "RET",
}


class Value(NamedTuple):
    origin: int
    content: int | str | None = None  # of a number, a string or a function


class CallSite(NamedTuple):
    address: int
    callee: str | int | None
    arguments: tuple[Value, ...]
    kind: int  # CALL; or JUMP or BRANCH, for a tail call
    others: tuple[Value, ...]  # what further arguments would be, should the callee get a name
