"""Where a stripped program's functions start and end."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise

from heedful.binary.analysis.flow import jump_tables
from heedful.binary.analysis.linking import Linker
from heedful.binary.analysis.returns import Returns
from heedful.binary.formats.image import Image
from heedful.binary.processors import instructions as ir
from heedful.binary.processors.instructions import Step

# Long stretches are decoded a piece at a time, to bound memory.
_PIECE = 1 << 20
_STUB_BYTES = 32
_HANDLER_DATA = re.compile(rb"[\x20-\x22]\x05\x93\x19")  # that MSVC's thunk for a `try` passes on


class Survey:
    """The addresses that a program calls, and those that it takes."""

    def __init__(self, image: Image) -> None:
        self.called = {image.entry, *image.initialisers, *image.exports, *image.starts}
        self.called |= image.symbols.keys() | {image.main or 0}
        self.taken = set(image.pointers.values())
        self.branched: set[int] = set()
        self.read: set[int] = set()  # and so are data, even among the code

    def note(self, addresses: list[int], steps: list[Step]) -> None:
        for address, step in zip(addresses, steps, strict=True):
            if step.kind == ir.CALL and step.target == ir.DIRECT:
                if step.value != address + 5:  # a call to the next instruction reads its address
                    self.called.add(step.value)
            elif step.kind == ir.BRANCH:
                self.branched.add(step.value)
            elif step.reference:
                self.taken.add(step.reference)
                if step.kind == ir.LOAD:
                    self.read.add(step.reference)

    def sweep(self, linker: Linker, start: int, end: int) -> None:
        for piece in range(start, end, _PIECE):
            self.note(*linker.decode(piece, min(end, piece + _PIECE)))

    def everything(self, linker: Linker) -> set[int]:
        """All the addresses that are taken."""
        for start, end in linker.image.code:
            self.sweep(linker, start, end)
        return self.taken


def listed_functions(linker: Linker) -> dict[int, int]:
    """The ends, by start, of the functions whose ends the file gives."""
    image, ends, reached = linker.image, {}, 0
    for start, end in sorted(image.unwind.items()):
        limit = next((limit for first, limit in image.code if first <= start < limit), 0)
        while image.format == "pe" and end < image.interior.get(end, 0) <= limit:
            end = image.interior[end]
        if start >= reached and end <= limit:
            first_steps = linker.decode(start, min(end, start + _STUB_BYTES))[1]
            is_table = not (end - start) % 8 and image.format == "elf" and not image.sections
            if first_steps and not (is_table and _is_stub(linker, start, first_steps)):
                ends[start], reached = end, end
    return ends


def other_functions(
    linker: Linker, returns: Returns, known: dict[int, int], survey: Survey
) -> dict[int, int]:
    """Those in the code that the tables leave out. `survey` has seen the `known` functions."""
    image = linker.image
    gaps = list(_gaps(image, image.unwind | image.interior))
    for start, end in gaps:
        survey.sweep(linker, start, end)
    survey.called |= {*linker.thunks.values()}
    called = sorted(filter(image.is_code, survey.called))
    starts = {*known, *called}
    # Optimising compilers align functions, which tells them from unreachable code inside one.
    alignment = 16 if sum(start % 16 == 0 for start in starts) > 0.6 * len(starts) else 1

    ends: dict[int, int] = {}
    is_windows = image.format == "pe"
    for start, end in gaps:
        cuts = [start, *called[bisect_right(called, start) : bisect_left(called, end)], end]
        owner, reached, is_fallen_into = None, start, False
        for addresses, steps in _stretches(linker, cuts):
            for low, high in _carve(linker, returns, addresses, steps, survey, alignment):
                address, is_adjacent = addresses[low], addresses[low] == reached
                is_part = is_fallen_into or _uses_anothers_frame(linker, steps[low : low + 4])
                if address not in survey.called and address not in survey.taken:
                    # Windows' tables may cover only the part of a function that has a frame.
                    is_part |= address == start and address in survey.branched and is_windows
                    is_part |= is_adjacent and high == low + 1 and steps[low].kind == ir.STOP
                if is_part and address not in linker.image.symbols:
                    owner = owner if is_adjacent else None
                elif address in survey.read or not _is_function(
                    linker, addresses, steps, low, high
                ):
                    owner = None
                else:
                    owner = address
                reached = addresses[high]
                is_fallen_into = is_part and high == len(steps) and steps[-1].kind < ir.CALL
                if owner is not None:
                    ends[owner] = reached
    return ends


def _stretches(linker: Linker, cuts: list[int]) -> Iterator[tuple[list[int], list[Step]]]:
    """The code between the cuts, each with the address of its end."""
    for first, last in pairwise(cuts):
        for piece in range(first, last, _PIECE):
            addresses, steps = linker.decode(piece, limit := min(last, piece + _PIECE))
            yield [*addresses, limit], steps


def _uses_anothers_frame(linker: Linker, steps: list[Step]) -> bool:
    """As an exception's handler does, and any other part of a function."""
    frame = linker.processor.frame
    for step in steps:
        if step.kind >= ir.CALL:
            break
        if step.kind in (ir.STORE, ir.CHANGE):
            if step.target == frame:
                return True
        elif step.source == frame:
            return step.kind in (ir.LOAD, ir.DERIVE, ir.PUSH_LOADED)
        elif step.target == frame:
            break
    return False


def _is_function(
    linker: Linker, addresses: list[int], steps: list[Step], low: int, high: int
) -> bool:
    """It may be a stub, or data that reads as instructions, or what a compiler adds to one."""
    image, own = linker.image, steps[low : min(high, low + 64)]
    if any(step.mnemonic == ir.INVALID for step in own):
        return False
    if image.format == "pe":
        if len(own) > 1 and _HANDLER_DATA.match(image.read(own[-2].reference or 0, 4)):
            return False
        is_wrapper = len(own) == 1 and addresses[high] - addresses[low] > 6  # a longer `jmp`
    else:
        # A stub is padded to eight bytes, and a function that only jumps, to sixteen.
        is_alone = low + 1 == high < len(steps) and steps[high].kind == ir.PADDING
        is_wrapper = bool(image.sections) or (is_alone and addresses[high + 1] - addresses[low] > 8)
    return is_wrapper or not _is_stub(linker, addresses[low], own)


def _gaps(image: Image, taken: dict[int, int]) -> Iterator[tuple[int, int]]:
    covered = sorted(taken.items())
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
    linker: Linker,
    returns: Returns,
    addresses: list[int],
    steps: list[Step],
    survey: Survey,
    alignment: int,
) -> Iterator[tuple[int, int]]:
    """Split a stretch that nothing calls into, as ranges of indexes.

    A function starts where control cannot fall in, and no jump within a function passes over.
    """
    real = [index for index, step in enumerate(steps) if step.kind != ir.PADDING]
    if not real:
        return
    if linker.image.format == "macho" and linker.image.starts:  # which lists every function
        yield from [(0, real[-1] + 1)] * (addresses[0] in linker.image.starts)
        return
    last_before = {}  # for each possible start, the instruction before its padding
    for previous, index in pairwise(real):
        if (kind := steps[previous].kind) == ir.CALL:
            # In aligned code, padding after a call suggests that the callee does not return.
            is_padded = (alignment > 1 or linker.image.format == "pe") and index > previous + 1
            is_start = addresses[index] in survey.taken or linker.processor.is_prologue(
                addresses[index]
            )
            is_possible = is_start or addresses[index] % alignment == 0
            if not (is_padded or is_start or (is_possible and returns.stops(steps, previous))):
                continue
        is_trap = steps[index].kind == ir.STOP and steps[index].mnemonic != ir.RETURN
        if (kind >= ir.JUMP or kind == ir.CALL) and not is_trap:
            last_before[index] = previous

    index_of = {address: index for index, address in enumerate(addresses[:-1])}
    edges = [
        (jump, target)
        for jump, targets in jump_tables(linker.processor, addresses[:-1], steps).items()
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
        and addresses[index - (steps[index - 1].mnemonic == ir.LANDING)] in survey.taken
    }
    start = 0 if addresses[0] in survey.called else real[0]  # some functions begin with padding
    for index, previous in last_before.items():
        address = addresses[index]
        is_likely = address % alignment == 0 or address in survey.taken or address in forwarded
        if not crossings[index] and (is_likely or linker.processor.is_prologue(address)):
            yield start, previous + 1
            start = index
    yield start, real[-1] + 1


def _is_stub(linker: Linker, address: int, steps: list[Step]) -> bool:
    """Whether code leads to an import, or is the part of a linkage table that binds one."""
    jump = linker.follow(address)
    if jump and jump.target == ir.THROUGH_MEMORY:
        return True
    end = next((index for index, step in enumerate(steps) if step.kind >= ir.CALL), None)
    if end is None or steps[end].kind != ir.JUMP or linker.image.format == "pe":
        return False
    table, word = linker.image.global_table, linker.image.word
    binds = any(step.reference == table + 2 * word for step in steps[: end + 1])
    pushes = [step.kind for step in steps[:end] if step.mnemonic != ir.LANDING] == [ir.PUSH]
    if binds or linker.image.sections:
        return binds
    return (pushes and steps[end - 1].source == ir.NONE) or bool(not end and steps[0].reference)
