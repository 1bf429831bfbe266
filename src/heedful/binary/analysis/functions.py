"""Where a stripped program's functions start and end."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise

from heedful.binary.analysis.flow import Linker, jump_tables
from heedful.binary.formats.image import Image
from heedful.binary.processors import instructions as ir
from heedful.binary.processors.instructions import Disassembler, Step

# Long stretches are decoded a piece at a time, to bound memory.
_PIECE = 1 << 20
_TRAPS = ("hlt", "ud2")


class Survey:
    """The addresses that a program calls, and those that it takes."""

    def __init__(self, image: Image) -> None:
        self.called = {image.entry, *image.initialisers, *image.exports}
        self.taken = set(image.pointers.values())

    def note(self, addresses: list[int], steps: list[Step]) -> None:
        for address, step in zip(addresses, steps, strict=True):
            if step.kind == ir.CALL and step.target == ir.DIRECT:
                if step.value != address + 5:  # a call to the next instruction reads its address
                    self.called.add(step.value)
            elif step.reference:
                self.taken.add(step.reference)


def unwound_functions(image: Image, disassembler: Disassembler) -> dict[int, int]:
    """The ends, by start, of the functions that the unwind tables list."""
    ends, reached = {}, 0
    for start, end in sorted(image.unwind.items()):
        limit = next(limit for first, limit in image.code if first <= start < limit)
        if start >= reached and end <= limit:
            first_steps = disassembler.decode(start, min(end, start + 32))[1]
            if (end - start) % 8 or not _is_stubs(first_steps):
                ends[start], reached = end, end
    return ends


def other_functions(
    linker: Linker, disassembler: Disassembler, known: dict[int, int], survey: Survey
) -> dict[int, int]:
    """Those in the code that the tables leave out. `survey` has seen the `known` functions."""
    image = linker.image
    gaps = list(_gaps(image))
    for start, end in gaps:
        for piece in range(start, end, _PIECE):
            survey.note(*disassembler.decode(piece, min(end, piece + _PIECE)))
    called = sorted(filter(image.is_code, survey.called))
    starts = {*known, *called}
    # Optimising compilers align functions, which tells them from unreachable code inside one.
    alignment = 16 if sum(start % 16 == 0 for start in starts) > 0.6 * len(starts) else 1

    ends = {}
    for start, end in gaps:
        cuts = [start, *called[bisect_right(called, start) : bisect_left(called, end)], end]
        for first, last in pairwise(cuts):
            for piece in range(first, last, _PIECE):
                addresses, steps = disassembler.decode(piece, limit := min(last, piece + _PIECE))
                addresses.append(limit)
                for low, high in _carve(linker, addresses, steps, survey, alignment):
                    # A stub is padded to eight bytes, and a function that only jumps, to sixteen.
                    is_alone = low + 1 == high < len(steps) and steps[high].kind == ir.PADDING
                    is_wrapper = is_alone and addresses[high + 1] - addresses[low] > 8
                    if is_wrapper or not _is_stubs(steps[low : min(high, low + 4)]):
                        ends[addresses[low]] = addresses[high]
    return ends


def _gaps(image: Image) -> Iterator[tuple[int, int]]:
    covered = sorted(image.unwind.items())
    for position, limit in image.code:
        for start, end in covered[bisect_left(covered, (position, 0)) :]:
            if start >= limit:
                break
            if start > position:
                yield position, start
            position = max(position, end)
        if position < limit:
            yield position, limit


def _carve(
    linker: Linker, addresses: list[int], steps: list[Step], survey: Survey, alignment: int
) -> Iterator[tuple[int, int]]:
    """Split a stretch that nothing calls into, as ranges of indexes.

    A function starts where control cannot fall in, and no jump within a function passes over.
    """
    real = [index for index, step in enumerate(steps) if step.kind != ir.PADDING]
    if not real:
        return
    last_before = {}  # for each possible start, the instruction before its padding
    for previous, index in pairwise(real):
        step = steps[previous]
        # In aligned code, padding after a call suggests that the callee does not return.
        is_padded = alignment > 1 and index > previous + 1
        stops = step.kind == ir.CALL and (is_padded or linker.never_returns(step))
        if (step.kind >= ir.JUMP or stops) and steps[index].mnemonic not in _TRAPS:
            last_before[index] = previous

    index_of = {address: index for index, address in enumerate(addresses[:-1])}
    edges = [
        (jump, target)
        for jump, targets in jump_tables(linker.image, addresses[:-1], steps).items()
        for target in targets
    ]
    direct = [
        (index, index_of[step.value], step.kind)
        for index, step in enumerate(steps)
        if step.kind in (ir.BRANCH, ir.JUMP) and step.target == ir.DIRECT and step.value in index_of
    ]
    edges += [(index, target) for index, target, kind in direct if kind == ir.BRANCH]
    # A plain jump to a possible start may be a tail call, unless something also branches there.
    inner = {target for _, target in edges}
    edges += [
        (index, target)
        for index, target, _ in direct
        if target != real[0] and (target not in last_before or target in inner)
    ]
    changes = [0] * (len(steps) + 1)
    for source, target in edges:
        changes[min(source, target) + 1] += 1
        changes[max(source, target) + 1] -= 1
    crossings = list(accumulate(changes))

    # What a function of one jump leads to is a function too, aligned or not.
    forwarded = {
        addresses[target]
        for index, target, kind in direct
        if kind == ir.JUMP
        and addresses[index - (steps[index - 1].mnemonic == "endbr64")] in survey.taken
    }
    start = 0 if addresses[0] in survey.called else real[0]  # some functions begin with padding
    for index, previous in last_before.items():
        address = addresses[index]
        is_likely = address % alignment == 0 or address in survey.taken or address in forwarded
        if is_likely and not crossings[index]:
            yield start, previous + 1
            start = index
    yield start, real[-1] + 1


def _is_stubs(steps: list[Step]) -> bool:
    """Whether code begins like an entry of a procedure linkage table."""
    steps = [step for step in steps if step.mnemonic != "endbr64"]
    pushes = bool(steps) and steps[0].mnemonic == "push" and steps[0].source == ir.NONE
    if len(steps) <= pushes or (jump := steps[pushes]).kind != ir.JUMP:
        return False
    return pushes or (jump.target == ir.THROUGH_MEMORY and jump.source == ir.NONE)
