"""Where a stripped program's functions start and end."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from heedful.binary.analysis.carving import Carver
from heedful.binary.analysis.linking import Linker
from heedful.binary.analysis.returns import Returns
from heedful.binary.analysis.survey import Survey, stretches
from heedful.binary.formats.image import Image
from heedful.binary.processors import instructions as ir
from heedful.binary.processors.instructions import Step

_STUB_BYTES = 32
_HANDLER_DATA = re.compile(rb"[\x20-\x22]\x05\x93\x19")  # that MSVC's thunk for a `try` passes on


def listed_functions(linker: Linker) -> dict[int, int]:
    """The ends, by start, of the functions whose ends the file gives."""
    image, ends, reached = linker.image, {}, 0
    for start, end in sorted(image.unwind.items()):
        limit = next((limit for first, limit in image.code if first <= start < limit), 0)
        while image.is_windows and end < image.interior.get(end, 0) <= limit:
            end = image.interior[end]
        if reached <= start < end <= limit:
            may_be_stubs = not image.sections and not (end - start) % 8
            first_steps = linker.disassembly.glance(start, _STUB_BYTES)[1] if may_be_stubs else []
            if not (first_steps and _is_stub(linker, start, first_steps)):
                ends[start], reached = end, end
    return ends


def other_functions(
    linker: Linker, returns: Returns, known: dict[int, int], survey: Survey
) -> dict[int, int]:
    """Those in the code that the tables leave out. `survey` has seen the `known` functions."""
    image = linker.image
    for cuts in _gaps(image, sorted(survey.called)):
        survey.sweep(cuts)
    called = sorted(filter(image.is_code, survey.called))
    carver, ends = Carver(linker, returns, survey, {*known, *called}), {}
    for cuts in _gaps(image, called):
        owner, reached, is_fallen_into = None, cuts[0], False
        for addresses, steps, end in stretches(linker, cuts):
            edges = [*addresses, end]
            for low, high in carver.carve(addresses, steps):
                start, own = edges[low], steps[low:high]
                is_part = is_fallen_into or _uses_anothers_frame(linker, own)
                if start == reached and start not in survey.called and start not in survey.taken:
                    # MSVC's functions go on after a `finally`, and past what its tables cover.
                    is_part |= image.is_windows and start in survey.branched
                    is_part |= own[0].kind == ir.STOP
                if is_part and start not in image.symbols and not image.lists_every_start:
                    owner = owner if start == reached else None
                else:
                    is_padded = high < len(steps) and steps[high].kind == ir.PADDING
                    sizes = edges[high] - start, edges[high + is_padded] - start
                    is_code = start not in survey.read and _is_function(linker, start, own, *sizes)
                    owner = start if is_code else None
                reached = edges[high]
                is_fallen_into = is_part and reached == end and own[-1].kind < ir.CALL
                if owner is not None:
                    ends[owner] = reached
    return ends


def _gaps(image: Image, starts: list[int]) -> Iterator[list[int]]:
    """Each range that the tables leave out: its start, the `starts` inside it, and its end."""

    def cut(start: int, end: int) -> list[int]:
        return [start, *starts[bisect_right(starts, start) : bisect_left(starts, end)], end]

    covered = sorted((image.unwind | image.interior).items())
    for position, limit in image.code:
        for start, end in covered[bisect_left(covered, (position, 0)) :]:
            if start >= limit:
                break
            if start > position:
                yield cut(position, start)
            position = max(position, end)
        if position < limit:
            yield cut(position, limit)


def _uses_anothers_frame(linker: Linker, steps: list[Step]) -> bool:
    """As an exception's handler does, and any other part of a function."""
    frame = linker.processor.frame
    for step in steps[:4]:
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


def _is_function(linker: Linker, start: int, steps: list[Step], size: int, padded: int) -> bool:
    """It may be a stub, or data that reads as instructions, or what a compiler adds to one."""
    image = linker.image
    if any(step.mnemonic == ir.INVALID for step in steps[:64]):
        return start in image.symbols
    if not image.is_windows:
        # A stub is padded to eight bytes, and a function that only jumps, to sixteen.
        is_wrapper = bool(image.sections) or (len(steps) == 1 and padded > 8)
    elif len(steps) > 1 and _HANDLER_DATA.match(image.read(steps[-2].reference or 0, 4)):
        return False
    else:
        is_wrapper = len(steps) == 1 and size > 6  # the compiler's jump has a prefix
    return is_wrapper or not _is_stub(linker, start, steps[:8])


def _is_stub(linker: Linker, address: int, steps: list[Step]) -> bool:
    """Whether code leads to an import, or is the part of a linkage table that binds one."""
    if (jump := linker.follow(address)) and jump.target == ir.THROUGH_MEMORY:
        return True
    steps = [step for step in steps if step.mnemonic != ir.LANDING]
    end = next((index for index, step in enumerate(steps) if step.kind >= ir.CALL), None)
    if end is None or steps[end].kind != ir.JUMP or linker.image.is_windows:
        return False
    resolver = linker.image.global_table + 2 * linker.image.word
    if any(step.reference == resolver for step in steps[: end + 1]):
        return True
    pushes_index = end == 1 and steps[0].kind == ir.PUSH and steps[0].source == ir.NONE
    return pushes_index or (not end and bool(steps[0].reference))
