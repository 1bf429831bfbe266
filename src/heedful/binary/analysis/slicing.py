"""Nero's enriched call sites: each argument traced to a number, a string, or where it came from.

Nero slices backwards from each argument along one path. Running that path forwards once gives the
same leaves for all its calls together.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from heedful.binary.analysis.flow import Block, Callee, Linker
from heedful.binary.formats.image import MAX_STRING
from heedful.binary.processors import instructions as ir
from heedful.binary.processors.instructions import NONE, Disassembler, Step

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
_MAX_SLOTS = 48
_CONVERSION = re.compile(r"%([-+ #\'\d.*$hlqLjzt]*)(.)")


class Value(NamedTuple):
    origin: int
    content: int | str | None = None  # of a number, a string or a function


class CallSite(NamedTuple):
    address: int
    callee: Callee
    arguments: tuple[Value, ...]
    kind: int  # CALL; or JUMP or BRANCH, for a tail call
    others: tuple[Value, ...]  # the remaining argument registers, should the callee get a name


_UNKNOWN, _STK, _GLOBAL, _ARG, _RET = (Value(o) for o in (UNKNOWN, STK, GLOBAL, ARG, RET))
# What is left of a value after arithmetic, or after a read through it. Constants are offsets.
_DERIVED = (_UNKNOWN, _STK, _UNKNOWN, _GLOBAL, _GLOBAL, _GLOBAL, _ARG, _RET)


@cache
def prototypes() -> dict[str, str]:
    """For each libc function, its register arguments: `p` a pointer, `i` an integer, `.` more."""
    lines = files("heedful.binary.analysis").joinpath("prototypes.txt").read_text().splitlines()
    rows = (line.split() for line in lines if not line.startswith("#"))
    return {name: kinds.strip("-") for kinds, *names in rows for name in names}


class _MachineState(NamedTuple):
    registers: list[Value]  # the last one is NONE's
    slots: dict[tuple[int, int], Value]  # what was stored on the stack or in globals
    # Registers written since the last call and not read since: likely meant for the next call.
    prepared: set[int]

    def fork(self) -> _MachineState:
        return _MachineState(self.registers.copy(), self.slots.copy(), self.prepared.copy())


class Slicer:
    def __init__(self, linker: Linker, disassembler: Disassembler) -> None:
        self._linker, self._disassembler, self._image = linker, disassembler, linker.image
        self._values: dict[int, Value] = {}

    def call_sites(
        self, addresses: list[int], steps: list[Step], blocks: list[Block]
    ) -> list[CallSite]:
        """Every call, in address order, with its arguments on one path that reaches it."""
        sites: list[CallSite] = []
        reached = [False] * len(blocks)
        for root in range(len(blocks)):  # exception handlers have no way in from the entry
            pending = [] if reached[root] else [(root, self._start(is_entry=not root))]
            reached[root] = True
            for block, state in pending:
                self._run(addresses, steps, blocks[block], state, sites)
                is_shared = False
                for successor in blocks[block].successors:
                    if not reached[successor]:
                        pending.append((successor, state.fork() if is_shared else state))
                        reached[successor] = is_shared = True
        return sorted(sites, key=lambda site: site.address)

    def along(
        self, addresses: list[int], steps: list[Step], path: Sequence[Block]
    ) -> list[CallSite]:
        sites: list[CallSite] = []
        state = self._start(is_entry=True)
        for block in path:
            self._run(addresses, steps, block, state, sites)
        return sites

    def at(self, address: int) -> Value:
        """The value of an address: a string, a function or some global."""
        if (value := self._values.get(address)) is None:
            if (text := self._image.string_at(address)) is not None:
                value = Value(STRING, text)
            elif (callee := self._linker.at(address)) != address or self._image.is_code(address):
                value = Value(FUNCTION, callee)
            self._values[address] = value = value or _GLOBAL
        return value

    def stored_at(self, address: int) -> Value:
        if address in self._image.imports:
            return Value(FUNCTION, self._image.imports[address])
        target = self._image.pointers.get(address)
        return _GLOBAL if target is None else self.at(target)

    def _is_fixed(self, address: int) -> bool:
        return address in self._image.imports or self._image.is_constant(address)

    def _start(self, is_entry: bool) -> _MachineState:
        registers = [_UNKNOWN] * (self._disassembler.registers + 1)
        registers[self._disassembler.stack] = _STK
        for register in self._disassembler.arguments if is_entry else ():
            registers[register] = _ARG
        return _MachineState(registers, {}, set())

    def _run(
        self,
        addresses: list[int],
        steps: list[Step],
        block: Block,
        state: _MachineState,
        sites: list[CallSite],
    ) -> None:
        registers, slots, prepared = state
        for index in range(block.start, block.end):
            kind, target, source, value, _, _, constant, _, reference = step = steps[index]
            if kind >= ir.CALL:
                stays = target == ir.DIRECT and addresses[0] <= value <= addresses[-1]
                leaves = not stays and (target == ir.DIRECT or not block.successors)
                if kind == ir.CALL or (kind != ir.STOP and leaves):
                    self._call(addresses[index], step, state, sites)
                continue
            prepared.discard(source)
            if kind == ir.COPY:
                registers[target] = registers[source]
            elif kind == ir.LOAD:
                stored = slots.get((source, value)) if registers[source] is _STK else None
                if source == NONE:
                    stored = slots.get((NONE, value)) or (
                        self.stored_at(value)
                        if self._is_fixed(value)
                        else _GLOBAL
                        if reference
                        else None
                    )
                registers[target] = stored or _DERIVED[registers[source].origin]
            elif kind == ir.NUMBER:
                registers[target] = Value(NUMBER, value)
            elif kind == ir.ADDRESS:
                registers[target] = self.at(value) if reference else _UNKNOWN
            elif kind in (ir.MIX, ir.SPLIT):
                registers[target] = _DERIVED[
                    max(registers[target].origin, registers[source].origin)
                ]
                if kind == ir.SPLIT:
                    registers[value] = registers[target]
                    prepared.discard(value)
            elif kind == ir.CHANGE:
                if (target, value) in slots:
                    slots[target, value] = _DERIVED[slots[target, value].origin]
                continue
            elif kind == ir.DERIVE:
                registers[target] = _DERIVED[registers[source].origin]
            elif kind == ir.STORE:
                stored = registers[source] if constant is None else Value(NUMBER, constant)
                if source == NONE and reference and target != NONE:
                    stored = self.at(reference)
                # In a global, only a call's result or an argument outranks GLOBAL.
                if registers[target] is _STK or (target == NONE and stored.origin > GLOBAL):
                    slots.pop((target, value), None)
                    slots[target, value] = stored
                    if len(slots) > _MAX_SLOTS:
                        del slots[next(iter(slots))]
                continue
            else:
                continue
            prepared.add(target)

    def _call(self, address: int, step: Step, state: _MachineState, sites: list[CallSite]) -> None:
        registers, slots, prepared = state
        callee = self._linker.callee(step)
        if step.target == ir.THROUGH_REGISTER and registers[step.source].origin == FUNCTION:
            callee = registers[step.source].content
        prepared.discard(step.source)
        arguments = [registers[register] for register in self._disassembler.arguments]
        count = max(
            (i + 1 for i, r in enumerate(self._disassembler.arguments) if r in prepared), default=0
        )
        if isinstance(callee, str):
            count = argument_count(callee, arguments, count)
        if callee != "__stack_chk_fail":
            given, others = tuple(arguments[:count]), tuple(arguments[count:])
            sites.append(CallSite(address, callee, given, step.kind, others))
        if step.kind == ir.CALL:
            for register in self._disassembler.scratch:
                registers[register] = _UNKNOWN
            registers[self._disassembler.result] = _RET
            prepared.clear()
            for argument in arguments[:count]:
                if argument is _STK:  # the callee may have written to the stack through it
                    for key in [key for key in slots if slots[key].origin < GLOBAL]:
                        del slots[key]
                    break


def argument_count(callee: str, registers: Sequence[Value], prepared: int) -> int:
    """By the prototype and format string, or else by how many registers were `prepared`."""
    if (kinds := prototypes().get(callee)) is None:
        return prepared
    fixed = len(kinds.rstrip("."))
    if not kinds.endswith("."):
        return fixed
    if "printf" in callee and fixed <= len(registers):
        origin, text = registers[fixed - 1]
        if origin == STRING and len(text := str(text)) < MAX_STRING and "$" not in text:
            conversions = _CONVERSION.findall(text)
            return fixed + sum(how.count("*") + (kind in "diouxXcspn") for how, kind in conversions)
    return max(fixed, prepared)
