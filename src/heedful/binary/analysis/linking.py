"""Sees through stubs, thunks and slots, so that every style of call gives the same callee."""

from __future__ import annotations

from collections.abc import Mapping

from heedful.binary.analysis.disassembly import Disassembly
from heedful.binary.processors import instructions as ir
from heedful.binary.processors.instructions import NONE, Processor, Step

# An import's name, a function's address, or None where only running the program would tell.
Callee = str | int | None

_STUB_BYTES, _STUB_HOPS = 32, 3
_FEWEST_THUNKS, _THUNK_BYTES = 8, 1 << 20
_MAY_PREPARE = frozenset({ir.LOAD, ir.ANCHOR, ir.ADDRESS, ir.NUMBER, ir.DERIVE, ir.COPY})


class Linker:
    def __init__(self, processor: Processor) -> None:
        self.processor, self.image = processor, processor.image
        self.disassembly = Disassembly(processor)
        # Ends by starts. A function that only jumps to an import is no stub.
        self.functions: Mapping[int, int] = {}
        self.loads: dict[int, list[Step]] = {}  # of arguments, by a stub: Objective-C's selector
        self._callees: dict[int, Callee] = {}
        self._followed: dict[int, Step | None] = {}
        self._busy = {*processor.convention.arguments, processor.stack}
        self.thunks: dict[int, int] = {}  # of an incremental link, each with its function
        if self.image.is_windows and self.image.code:
            self._find_thunks(*self.image.code[0])

    def destination(self, step: Step) -> Step:
        """The call or jump, as it would be without any stub on its way."""
        return (step.target == ir.DIRECT and self.follow(step.value)) or step

    def callee(self, step: Step) -> Callee:
        if step.target != ir.DIRECT:
            return self._callee(self.destination(step))
        if step.value not in self._callees:
            self._callees[step.value] = self._callee(self.destination(step))
        return self._callees[step.value]

    def at(self, address: int) -> Callee:
        jump = self.follow(address)
        return (jump and self._callee(jump)) or address

    def follow(self, address: int) -> Step | None:
        """The jump that code ends in, if it does nothing that a caller could notice."""
        if address not in self._followed:
            is_long = self.functions.get(address, 0) > address + _STUB_BYTES
            jump = None if is_long else self._run(address)
            if jump and jump.target == ir.THROUGH_MEMORY:
                is_kept = address in self.functions or self._callee(jump) is None
                jump = None if is_kept else jump
            elif jump and jump.target == ir.DIRECT and address not in self.thunks:
                jump = None if self.image.is_code(address) else jump
            self._followed[address] = jump
        return self._followed[address]

    def _callee(self, step: Step) -> Callee:
        if step.target == ir.DIRECT:
            return step.value
        if step.target == ir.THROUGH_MEMORY and step.source == NONE:
            return self.image.imports.get(step.value) or self._held(step.value)
        return None

    def _held(self, slot: int) -> int | None:
        target = self.image.pointers.get(slot)
        if target and self.image.is_code(target) and self.image.is_constant(slot):
            return self.thunks.get(target, target)
        return None

    def _run(self, address: int) -> Step | None:
        if address in self.thunks:
            return self.follow(self.thunks[address]) or _jump(ir.DIRECT, NONE, self.thunks[address])
        is_outside = not self.image.is_code(address)  # where the format keeps its stubs
        held: dict[int, Step] = {}
        returns_to = None
        for _ in range(_STUB_HOPS):
            for step in self.disassembly.glance(address, _STUB_BYTES + 16)[1]:
                kind, target, source, value = step[:4]
                if kind >= ir.CALL:
                    break
                if is_outside and kind == ir.LOAD and step.reference in self.image.imports:
                    return _jump(ir.THROUGH_MEMORY, NONE, value)
                if kind == ir.STORE and (target, value) == (self.processor.stack, 0):
                    returns_to = held.get(source, _jump(ir.THROUGH_REGISTER, source, 0))
                elif kind in _MAY_PREPARE and (
                    is_outside or target in self.processor.stub_registers
                ):
                    if kind == ir.LOAD:
                        held[target] = _jump(ir.THROUGH_MEMORY, source, value)
                        if target in self.processor.convention.arguments and source == NONE:
                            self.loads.setdefault(address, []).append(step)
                    elif kind == ir.ANCHOR:
                        held[target] = _jump(ir.DIRECT, NONE, value)
                    else:
                        held[target] = _jump(ir.THROUGH_MEMORY, target, 0)
                elif not (is_outside or kind == ir.PADDING or step.mnemonic == ir.LANDING):
                    return None
            else:
                return None
            if kind == ir.STOP:  # a retpoline returns to what it put in its caller's place
                return returns_to
            if kind == ir.JUMP and target == ir.THROUGH_REGISTER:
                return held.get(source, None if source in self._busy else step)
            if kind == ir.JUMP and target == ir.THROUGH_MEMORY:
                return step
            is_retpoline = kind == ir.CALL and (is_outside or 0 < value - address < _STUB_BYTES)
            has_slot = any(jump.source == NONE for jump in held.values())
            if target != ir.DIRECT or not (is_retpoline or (kind == ir.JUMP and has_slot)):
                return None
            address = value
        return None

    def _find_thunks(self, start: int, end: int) -> None:
        """MSVC's linker begins the code with a jump to each function, and nothing between them."""
        for size in (512, _THUNK_BYTES):
            addresses, steps = self.processor.decode(start, min(end, start + size))
            found: dict[int, int] = {}
            first = held = None
            for address, step in zip(addresses, steps, strict=True):
                if step.kind == ir.PADDING and not found:
                    continue
                first = first or address
                if step.kind == ir.ANCHOR:
                    held = step.value
                elif step.kind == ir.JUMP and (step.target == ir.DIRECT or held):
                    found[first], first, held = held or step.value, None, None
                else:
                    break
            if len(found) < _FEWEST_THUNKS:
                return
        self.thunks = {thunk: target for thunk, target in found.items() if target not in found}
        self.image.interior[start] = address


def _jump(how: int, source: int, value: int) -> Step:
    return ir.control(ir.JUMP, how, source, value, "jmp")
