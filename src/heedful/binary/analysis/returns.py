"""Calls that do not return: always, or for the argument that they are given."""

from __future__ import annotations

from functools import cache
from importlib.resources import files

from heedful.binary.analysis.linking import Callee, Linker
from heedful.binary.processors import instructions as ir
from heedful.binary.processors.instructions import Step

_EXIT_UNLESS_ZERO = ("error", "error_at_line")
_LOOK_BACK = 12
# A function counts as returning if the search for its return would go further than this.
_WINDOW, _MAX_WINDOWS, _MAX_DEPTH = 128, 40, 6


@cache
def _never_returning() -> frozenset[str]:
    lines = files("heedful.binary.analysis").joinpath("noreturn.txt").read_text().splitlines()
    return frozenset(name for line in lines if not line.startswith("#") for name in line.split())


def import_stops(linker: Linker, callee: Callee, steps: list[Step], index: int) -> bool:
    """Whether the call at `index` is the last step on its path, by the name of its `callee`."""
    if callee in _EXIT_UNLESS_ZERO:
        return bool(_first_argument(linker, steps[max(0, index - _LOOK_BACK) : index]))
    return isinstance(callee, str) and (callee in _never_returning() or "__throw_" in callee)


def _first_argument(linker: Linker, before: list[Step]) -> int | None:
    registers = linker.processor.convention.arguments
    for step in reversed(before):
        if step.kind >= ir.CALL:
            break
        if step.target == registers[0] if registers else step.kind in (ir.PUSH, ir.PUSH_LOADED):
            return step.constant if step.kind in (ir.NUMBER, ir.PUSH) else None
    return None


class Returns:
    """Also knows the program's own functions, by looking in each for a way to a return."""

    def __init__(self, linker: Linker) -> None:
        self._linker = linker
        self._freed: dict[int, int | None] = {}

    def stops(self, steps: list[Step], index: int, depth: int = 0) -> bool:
        if isinstance(callee := self._linker.callee(steps[index]), int):
            return self.freed_by(callee, depth) is None
        return import_stops(self._linker, callee, steps, index)

    def ends_signal(self, steps: list[Step], index: int) -> bool:
        """Whether a system call is `sigreturn`, after which a C library has no instruction."""
        processor = self._linker.processor
        return processor.image.format == "elf" and any(
            (step.kind, step.target) == (ir.NUMBER, processor.convention.system_call[0])
            and step.value in processor.signal_returns
            for step in steps[index - 1 : index]
        )

    def freed_by(self, function: int, depth: int = 0) -> int | None:
        """The bytes of arguments that it frees as it returns, or None if it never does."""
        if function not in self._freed:
            if depth > _MAX_DEPTH:
                return 0
            self._freed[function] = 0  # as its recursive calls see it
            self._freed[function] = self._search(function, depth + 1)
        return self._freed[function]

    def _search(self, start: int, depth: int) -> int | None:
        linker, pending, seen = self._linker, [start], set[int]()
        for _ in range(_MAX_WINDOWS):
            while pending and pending[-1] in seen:
                pending.pop()
            if not pending:
                return None
            addresses, steps, following = linker.disassembly.glance(pending.pop(), _WINDOW)
            if not steps:
                return 0
            for index, (address, step) in enumerate(zip(addresses, steps, strict=True)):
                if address in seen:
                    break
                seen.add(address)
                if step.kind < ir.CALL:
                    continue
                if step.kind == ir.STOP:
                    if step.mnemonic == ir.RETURN:
                        return step.value
                    break
                if step.kind == ir.CALL or not isinstance(linker.callee(step), int):
                    if not self.stops(steps, index, depth):
                        if step.kind != ir.CALL:
                            return 0
                    elif step.kind != ir.BRANCH:
                        break
                elif step.target == ir.DIRECT:
                    pending.append(linker.thunks.get(step.value, step.value))
                    if step.kind == ir.JUMP:
                        break
                else:
                    return 0
            else:
                pending.append(following)
        return 0
