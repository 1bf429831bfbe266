"""Nero's enriched call sites: each argument traced to a number, a string, or where it came from.

Nero slices backwards from each argument along one path. Running that path forwards once gives the
same leaves for all its calls together.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import chain, takewhile
from typing import NamedTuple

from heedful.binary.analysis.flow import Block
from heedful.binary.analysis.linking import Callee, Linker
from heedful.binary.analysis.prototypes import arguments_of, prototype_of
from heedful.binary.analysis.returns import Returns
from heedful.binary.analysis.strings import Strings
from heedful.binary.analysis.values import (
    ARG,
    FUNCTION,
    GLOBAL,
    NUMBER,
    RET,
    STK,
    STRING,
    UNKNOWN,
    CallSite,
    Value,
)
from heedful.binary.processors import instructions as ir
from heedful.binary.processors.instructions import NONE, Step

_MAX_SLOTS, _MAX_ARGUMENTS, _FEWEST_KEPT = 48, 16, 7
_UNKNOWN, _STK, _GLOBAL, _ARG, _RET = (Value(o) for o in (UNKNOWN, STK, GLOBAL, ARG, RET))
_SAVED = Value(UNKNOWN)  # the caller's own, which is pushed only to be restored
# What is left of a value after arithmetic, or after a read through it. Constants are offsets.
_DERIVED = (_UNKNOWN, _STK, _UNKNOWN, _GLOBAL, _GLOBAL, _GLOBAL, _ARG, _RET)
# A place on the stack is a Value(STK, offset from the stack pointer at the entry). When the
# pointer moves by an unknown amount, it goes on this far from all the places before.
_ELSEWHERE = -1 << 24
_CALLS = re.compile(b"[%c%c]" % (ir.CALL, ir.SYSTEM_CALL))


class _MachineState(NamedTuple):
    registers: list[Value]  # the last one is NONE's
    slots: dict[tuple[int, int], Value]  # what was stored on the stack or in globals
    # Written since the last call and not read since, so likely meant for the next call.
    prepared: set[int]  # registers
    stacked: dict[int, bool]  # places on the stack, and whether each was pushed

    def fork(self) -> _MachineState:
        registers, slots, prepared, stacked = self
        return _MachineState(registers.copy(), slots.copy(), prepared.copy(), stacked.copy())


class Calls(NamedTuple):
    sites: list[CallSite]
    system: list[tuple[Value, ...]]  # system calls: the number, then the arguments
    installs: list[int]  # the steps that store an address where a parameter points


def _paths_to_calls(
    addresses: list[int], steps: list[Step], blocks: list[Block]
) -> Iterator[dict[int, list[int]]]:
    """Trees of shortest paths, without the blocks that lead to no call. The root comes last."""
    reached = [False] * len(blocks)
    kinds = bytes([step[0] for step in steps])
    first, last = addresses[0], addresses[-1]
    for root in range(len(blocks)):  # exception handlers have no way in from the entry
        if reached[root]:
            continue
        order, children, reached[root] = [root], [], True
        for block in order:
            children.append([one for one in blocks[block].successors if not reached[one]])
            for one in children[-1]:
                reached[one] = True
            order += children[-1]
        tree: dict[int, list[int]] = {}
        for block, following in zip(reversed(order), reversed(children), strict=True):
            start, end, successors = blocks[block]
            kind, how, _, value = steps[end - 1][:4]
            leaves = not first <= value <= last if how == ir.DIRECT else not successors
            following = [one for one in dict.fromkeys(following) if one in tree]
            if (
                following
                or not block  # a constructor may call nothing
                or (leaves and ir.CALL < kind < ir.STOP)
                or _CALLS.search(kinds, start, end)
            ):
                tree[block] = following
        if tree:
            yield tree


class Slicer:
    def __init__(self, linker: Linker, returns: Returns, strings: Strings) -> None:
        self._linker, self._returns, self._strings = linker, returns, strings
        self._image, self._processor = linker.image, linker.processor
        self._convention, self._word = linker.processor.convention, linker.image.word
        self._return_address = self._word * linker.processor.pushes_return_address
        self._values: dict[int, Value] = {}

    def calls(self, addresses: list[int], steps: list[Step], blocks: list[Block]) -> Calls:
        """Every call, in address order, with its arguments on one path that reaches it."""
        found = Calls([], [], [])
        for tree in _paths_to_calls(addresses, steps, blocks):
            pending = [(root := next(reversed(tree)), self._start(is_entry=not root))]
            for block, state in pending:
                self._run(addresses, steps, blocks[block], state, found)
                for place, following in enumerate(tree[block]):
                    pending.append((following, state.fork() if place else state))
        found.sites.sort(key=lambda site: site.address)
        return found

    def along(
        self, addresses: list[int], steps: list[Step], path: Sequence[Block]
    ) -> list[CallSite]:
        found, state = Calls([], [], []), self._start(is_entry=True)
        for block in path:
            self._run(addresses, steps, block, state, found)
        return found.sites

    def at(self, address: int, lengths: Sequence[int] = ()) -> Value:
        """The value of an address: a string, a function or some global."""
        if (value := self._values.get(address)) is None:
            self._values[address] = value = self._value_of(address, lengths)
        return value

    def measure(self, address: int, lengths: Sequence[int]) -> None:
        """Before a function is read: the numbers near its mentions of an address."""
        if address not in self._values or address in self._strings.may_be_empty:
            self._values[address] = self._value_of(address, lengths)

    def _value_of(self, address: int, lengths: Sequence[int]) -> Value:
        image = self._image
        is_other = address in self._linker.functions or address in image.pointers
        if not is_other and (text := self._strings.at(address, lengths)):
            return Value(STRING, text)
        if image.imports.get(address) == "__CFConstantStringClassReference":
            text = self._strings.at(image.pointers.get(address + 2 * self._word, 0))
            return Value(STRING, text) if text else _GLOBAL
        if (callee := self._linker.at(address)) != address or image.is_code(address):
            return Value(FUNCTION, callee)
        return _GLOBAL

    def stored_at(self, address: int) -> Value:
        if address in self._image.imports:
            return Value(FUNCTION, self._image.imports[address])
        if (target := self._image.pointers.get(address)) is None:
            return _GLOBAL
        if self._strings.have_lengths:
            read = self._value_of if target in self._strings.may_be_empty else self.at
            return read(target, [self._strings.length_after(address)])
        return self.at(target)

    def _start(self, is_entry: bool) -> _MachineState:
        registers = [_SAVED if is_entry else _UNKNOWN] * self._processor.registers + [_UNKNOWN]
        registers[self._processor.stack] = Value(STK, 0 if is_entry else _ELSEWHERE)
        carriers = chain(self._convention.arguments, *self._convention.private)
        for register in carriers if is_entry else ():
            registers[register] = _ARG
        return _MachineState(registers, {}, set(), {})

    def _run(
        self,
        addresses: list[int],
        steps: list[Step],
        block: Block,
        state: _MachineState,
        found: Calls,
    ) -> None:
        registers, _, prepared, _ = state
        stack = self._processor.stack
        for number in range(block.start, block.end):
            kind, target, source, value, addend, _, _, constant, _, reference = step = steps[number]
            if kind >= ir.CALL:
                stays = target == ir.DIRECT and addresses[0] <= value <= addresses[-1]
                leaves = not stays and (target == ir.DIRECT or not block.successors)
                if kind == ir.CALL or (kind != ir.STOP and leaves):
                    self._call(
                        addresses[number], step, state, found.sites, steps[number + 1 : number + 2]
                    )
                if kind == ir.BRANCH:
                    prepared.discard(source)
                continue
            prepared.discard(source)
            if addend >= 0:
                prepared.discard(addend)
            if kind <= ir.PADDING:
                continue
            if kind == ir.COPY:
                result = registers[source]
            elif kind == ir.LOAD:
                result = self._load(step, state)
            elif kind == ir.DERIVE:
                origin, place = registers[source]
                if origin == STK and addend == NONE and isinstance(place, int):
                    result = Value(STK, place + value)
                elif place == 0 and addend == NONE and target != source and self._image.is_windows:
                    result = Value(NUMBER, value)  # MSVC's short way to load one
                elif origin in (UNKNOWN, NUMBER) and addend >= 0:
                    result = _DERIVED[registers[addend].origin]
                else:
                    result = _DERIVED[origin]
            elif kind == ir.NUMBER:
                result = Value(NUMBER, value)
            elif kind in (ir.ADDRESS, ir.ANCHOR):
                result = _UNKNOWN if constant is None else Value(NUMBER, constant)
                result = self.at(reference) if reference else result
            elif kind in (ir.MIX, ir.SPLIT):
                result = _DERIVED[max(registers[target].origin, registers[source].origin)]
                if kind == ir.SPLIT:
                    registers[value] = result
                    prepared.discard(value)
            elif kind == ir.POP:
                self._pop(target, state)
                continue
            elif kind == ir.SYSTEM_CALL:
                found.system.append(tuple(registers[one] for one in self._convention.system_call))
                target, result = self._processor.result, _UNKNOWN
            else:
                if kind == ir.STORE and (registers[target], value, addend) == (_ARG, 0, NONE):
                    is_address = reference if source == NONE else registers[source] is _GLOBAL
                    found.installs.extend([number] * bool(is_address))
                self._store(step, state)
                continue
            if target == stack and (result.origin != STK or result.content is None):
                self._move_stack(state, _ELSEWHERE)
            elif target != NONE:
                registers[target] = result
                prepared.add(target)

    def _pop(self, target: int, state: _MachineState) -> None:
        place = self._move_stack(state, self._word) - self._word
        if target not in (self._processor.stack, NONE):
            state.registers[target] = value = state.slots.get((STK, place), _UNKNOWN)
            # The shortest way to load a small number, and also to free the last call's argument.
            if value.origin == NUMBER and (place in state.stacked or self._convention.arguments):
                state.prepared.add(target)

    def _move_stack(self, state: _MachineState, distance: int) -> int:
        place = state.registers[self._processor.stack].content
        assert isinstance(place, int)
        state.registers[self._processor.stack] = Value(STK, place + distance)
        return place + distance

    def _load(self, step: Step, state: _MachineState) -> Value:
        _, _, source, value, addend = step[:5]
        if source == NONE:
            if stored := state.slots.get((GLOBAL, value)):
                return stored
            if value in self._image.imports or self._image.is_constant(value):
                return self.stored_at(value)
            return _GLOBAL if step.reference else _UNKNOWN
        origin, place = state.registers[source]
        if origin == STK and addend == NONE and isinstance(place, int):
            state.stacked.pop(place + value, None)
            return self._on_stack(state, place + value, _STK)
        return _DERIVED[origin]

    def _on_stack(self, state: _MachineState, place: int, otherwise: Value) -> Value:
        is_parameter = place >= self._return_address + self._convention.shadow
        return state.slots.get((STK, place), _ARG if is_parameter else otherwise)

    def _store(self, step: Step, state: _MachineState) -> None:
        kind, target, source, value, addend, _, _, constant, _, reference = step
        registers, slots, _, stacked = state
        if kind == ir.PUSH_LOADED:
            stored = self._load(step, state)
        elif source == NONE and reference and (target != NONE or kind == ir.PUSH):
            stored = self.at(reference)
        else:
            stored = registers[source] if constant is None else Value(NUMBER, constant)
        origin, place = registers[target]
        if kind in (ir.PUSH, ir.PUSH_LOADED):
            key = STK, self._move_stack(state, -self._word)
        elif origin == STK and addend == NONE and isinstance(place, int):
            key = STK, place + value
        elif target == NONE and (stored.origin > GLOBAL or kind == ir.CHANGE):
            key = GLOBAL, value  # there, only a call's result or an argument outranks GLOBAL
        else:
            return
        if kind == ir.CHANGE:
            if key in slots:
                slots[key] = _DERIVED[slots[key].origin]
            return
        is_spill = kind == ir.STORE and self._convention.is_pushed
        if key[0] == STK and stored is not _SAVED and not is_spill:
            stacked[key[1]] = kind != ir.STORE
        slots.pop(key, None)
        slots[key] = stored
        if len(slots) > _MAX_SLOTS:
            del slots[next(iter(slots))]

    def _call(
        self,
        address: int,
        step: Step,
        state: _MachineState,
        sites: list[CallSite],
        following: list[Step],
    ) -> None:
        registers, slots, prepared, stacked = state
        way = self._linker.destination(step)
        callee = self._linker.callee(way)
        if way.target == ir.THROUGH_REGISTER and registers[way.source].origin == FUNCTION:
            callee = registers[way.source].content
        prepared.discard(way.source)
        for load in self._linker.loads.get(step.value, ()) if step.target == ir.DIRECT else ():
            registers[load.target] = self._load(load, state)
            prepared.add(load.target)
        is_windows = self._image.is_windows
        kinds = prototype_of(callee, is_windows) if isinstance(callee, str) else None
        values, count, in_registers = self._candidates(step, state, callee, kinds)
        given = arguments_of(str(callee), kinds, values, count, self._convention.float_places)
        if callee not in ("__stack_chk_fail", "__stack_chk_fail_local"):
            others = tuple(values[len(given) : _FEWEST_KEPT])
            sites.append(CallSite(address, callee, tuple(given), step.kind, others))
        if step.kind != ir.CALL:
            return
        if self._convention.callee_pops:
            pushed = count - in_registers if kinds is None else len(given)
            self._move_stack(state, self._freed(callee, kinds, pushed, following))
        for register in self._convention.scratch:
            registers[register] = _UNKNOWN
        registers[self._processor.result] = _RET
        prepared.clear()
        stacked.clear()
        if _STK in given:  # the callee may have written to the stack through it
            for key in [key for key in slots if slots[key].origin < GLOBAL]:
                del slots[key]

    def _candidates(
        self, step: Step, state: _MachineState, callee: Callee, kinds: str | None
    ) -> tuple[list[Value], int, int]:
        """What the arguments would be; how many seem to be meant; how many are in registers."""
        convention, (registers, _, prepared, stacked) = self._convention, state
        carriers = convention.arguments
        if convention.private and kinds is None and self._may_be_private(callee):
            carriers = next((order for order in convention.private if order[0] in prepared), ())
        count = len(carriers)
        while count and carriers[count - 1] not in prepared:
            count -= 1
        if not convention.arguments:
            carriers = carriers[:count]
        elif convention.stacks_variadic and kinds and kinds.endswith("."):
            carriers = carriers[: len(kinds) - 1]
            count = len(carriers)
        values = [registers[register] for register in carriers]

        top = registers[self._processor.stack].content
        assert isinstance(top, int)
        first = top + convention.shadow + self._return_address * (step.kind != ir.CALL)
        places = range(first, first + self._word * (_MAX_ARGUMENTS - len(values)), self._word)
        is_pushed = stacked.get(first, False)  # then what was stored above is a local variable
        run = len([*takewhile(lambda place: stacked.get(place) is is_pushed, places)])
        if run and (count == len(carriers) or convention.shadow):
            count = len(carriers) + run
        wanted = max(run, max(_FEWEST_KEPT, len(kinds or "")) - len(values))
        values += [self._on_stack(state, place, _UNKNOWN) for place in places[:wanted]]
        return [_STK if value[0] == STK else value for value in values], count, len(carriers)

    def _may_be_private(self, callee: Callee) -> bool:
        """Of imports, only Windows' methods and kernel functions take registers. C's never do."""
        return not isinstance(callee, str) or (self._image.is_windows and not callee.islower())

    def _freed(self, callee: Callee, kinds: str | None, pushed: int, following: list[Step]) -> int:
        """How many bytes of its arguments the callee takes off the stack."""
        if isinstance(callee, int):
            return self._returns.freed_by(callee) or 0
        for step in following:
            if step.kind == ir.DERIVE and step.target == self._processor.stack:
                return max(0, -step.value)  # the caller frees them, or makes the room again
        is_c = isinstance(callee, str) and kinds is not None and callee.islower()
        return 0 if is_c else self._word * pushed
