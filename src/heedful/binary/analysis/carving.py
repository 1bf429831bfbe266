"""Splitting a stretch of code that nothing calls into.

A function starts where control cannot fall in, and no jump within a function passes over.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import accumulate, pairwise

from heedful.binary.analysis.flow import indexes_of, jump_tables
from heedful.binary.analysis.linking import Linker
from heedful.binary.analysis.returns import Returns
from heedful.binary.analysis.survey import Survey
from heedful.binary.processors import instructions as ir
from heedful.binary.processors.instructions import Step

_ALIGNMENT = 16


class Carver:
    def __init__(
        self, linker: Linker, returns: Returns, survey: Survey, starts: Collection[int]
    ) -> None:
        """`starts` are those of the functions that are known already."""
        self._linker, self._returns, self._survey = linker, returns, survey
        # Optimising compilers align functions, which tells them from unreachable code inside one.
        # For AArch64, gcc does not if that would take three instructions.
        counts = Counter(start % _ALIGNMENT for start in starts)
        self._is_aligned = counts[0] > 0.6 * len(starts)
        usual = {0, *(rest for rest, count in counts.items() if count > 0.08 * len(starts))}
        self._remainders = usual if self._is_aligned else range(_ALIGNMENT)

    def carve(self, addresses: list[int], steps: list[Step]) -> Iterator[tuple[int, int]]:
        """The functions, as ranges of indexes."""
        image, survey = self._linker.image, self._survey
        real = [index for index, step in enumerate(steps) if step.kind != ir.PADDING]
        if not real:
            return
        if image.lists_every_start:
            yield from [(0, real[-1] + 1)] * (addresses[0] in survey.called)
            return
        last_before = {  # for each possible start, the instruction before its padding
            index: previous
            for previous, index in pairwise(real)
            if steps[previous].kind >= ir.SYSTEM_CALL
            and self._may_start(addresses, steps, previous, index)
        }
        index_of = indexes_of(addresses)
        direct = [
            (index, index_of[step.value], step.kind)
            for index, step in enumerate(steps)
            if step.kind > ir.CALL and step.target == ir.DIRECT and step.value in index_of
        ]
        tables = jump_tables(self._linker.processor, addresses, steps)
        edges = [(jump, target) for jump, targets in tables.items() for target in targets]
        edges += [(index, target) for index, target, kind in direct if kind == ir.BRANCH]
        # A plain jump to a possible start may be a tail call, unless something also branches there.
        inner = {target for _, target in edges}
        edges += [
            (index, target)
            for index, target, _ in direct
            if target != real[0] and (target not in last_before or target in inner)
        ]
        crossings = _crossings(edges, len(steps))

        # What a function of one jump leads to is a function too, aligned or not.
        forwarded = {
            target
            for index, target, kind in direct
            if kind == ir.JUMP
            and addresses[index - (steps[index - 1].mnemonic == ir.LANDING)] in survey.taken
        }
        start = 0 if addresses[0] in survey.called else real[0]  # some begin with padding
        for index, previous in last_before.items():
            is_usual = addresses[index] % _ALIGNMENT in self._remainders or index in forwarded
            is_usual |= steps[previous].kind == ir.SYSTEM_CALL
            if not crossings[index] and (is_usual or self._is_marked(addresses[index])):
                yield start, previous + 1
                start = index
        yield start, real[-1] + 1

    def _is_marked(self, address: int) -> bool:
        is_known = address in self._survey.taken or address in self._linker.disassembly.data_ends
        return is_known or self._linker.processor.is_prologue(address)

    def _may_start(self, addresses: list[int], steps: list[Step], last: int, index: int) -> bool:
        """Whether control may stop at the step `last`, before the one at `index`."""
        is_padded, step = index > last + 1, steps[index]
        if step.kind == ir.STOP and step.mnemonic != ir.RETURN and not is_padded:
            return False  # a trap after a call that must not return
        if step.kind == ir.POP or step.mnemonic == "leave":
            return False  # an epilogue
        if steps[last].kind == ir.SYSTEM_CALL:
            return self._returns.ends_signal(steps, last)
        if steps[last].kind != ir.CALL:
            return steps[last].kind != ir.BRANCH
        # Padding after a call suggests that the callee does not return.
        if is_padded and (self._is_aligned or self._linker.image.is_windows):
            return True
        is_usual = addresses[index] % _ALIGNMENT in self._remainders
        return self._is_marked(addresses[index]) or (is_usual and self._returns.stops(steps, last))


def _crossings(edges: list[tuple[int, int]], steps: int) -> list[int]:
    """For each step, how many edges lead over the boundary before it."""
    changes = [0] * (steps + 1)
    for source, target in edges:
        changes[min(source, target) + 1] += 1
        changes[max(source, target) + 1] -= 1
    return list(accumulate(changes))
