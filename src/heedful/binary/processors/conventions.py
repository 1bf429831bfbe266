"""Calling conventions: where a call's arguments are, and what it leaves as it was."""

from __future__ import annotations

from typing import NamedTuple


class Convention(NamedTuple):
    arguments: tuple[int, ...]  # the registers that carry the first ones; the rest are stacked
    scratch: tuple[int, ...]  # the registers that a call may overwrite
    system_call: tuple[int, ...]  # the registers with its number and its arguments
    # Registers that a compiler may prefer to the stack among a program's own functions.
    private: tuple[tuple[int, ...], ...] = ()
    shadow: int = 0  # bytes that are kept free below the stacked arguments
    is_pushed: bool = False  # whether stacked arguments are always pushed, and never stored
    callee_pops: bool = False  # whether some functions free their own arguments
    stacks_variadic: bool = False  # whether those after the `...` are all stacked
    float_places: int = 0  # how many places among the others a variadic `double` takes
