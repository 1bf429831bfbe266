"""Addresses that take several instructions to build.

AArch64 adds an offset to a page, 32-bit position-independent code to the program counter, and
MSVC to the image's base. The anchor is followed through registers and spills, and each use is
rewritten with its absolute address, so that the analysis sees all processors' code alike.
"""

from __future__ import annotations

from collections.abc import Mapping
from zlib import crc32

from heedful.binary.processors import instructions as ir
from heedful.binary.processors.instructions import NONE, Processor, Step

_READS = frozenset({ir.LOAD, ir.PUSH_LOADED, ir.NOTHING})
_WRITES = frozenset({ir.STORE, ir.CHANGE})
_LONGEST_STRIDE = 16
_DEPTH = -9  # the key of the stack pointer's offset, among those of registers and spills


def resolve(
    processor: Processor,
    addresses: list[int],
    steps: list[Step],
    given: Mapping[int, int],
) -> None:
    """Rewrites `steps`. Some registers are `given` an anchor from the start."""
    image, scratch = processor.image, processor.convention.scratch
    stack, frame = processor.stack, processor.frame
    known: dict[object, int] = {**given, _DEPTH: 0}
    lasting = known.copy()  # for code that no forward branch leads to: a case, or a handler
    ahead: dict[int, dict[object, int]] = {}
    completed: dict[int, int] = {}  # the step that last left a whole address in each register

    def spill(base: int, offset: int) -> tuple[int, int]:
        return base, offset + known[_DEPTH] * (base == stack)

    for number, step in enumerate(steps):
        kind, target, source, value, index = step[:5]
        if kind >= ir.CALL:
            if target == ir.THROUGH_MEMORY and source in known:
                address = known[source] + value + known.get(index, 0)
                steps[number] = _absolute(step, address, NONE if index in known else index)
            if kind == ir.CALL:
                for register in scratch:
                    known.pop(register, None)
                lasting = known.copy()
                continue
            if target == ir.DIRECT:
                ahead.setdefault(value, known.copy())
            elif kind == ir.JUMP:
                lasting = {
                    key: at
                    for key, at in known.items()
                    if key not in scratch or at == image.global_table
                }
            if kind != ir.BRANCH and number + 1 < len(steps):
                after = (n for n in range(number + 1, len(steps)) if steps[n].kind != ir.PADDING)
                known = ahead.pop(addresses[next(after, number)], None) or lasting.copy()
            continue

        base = target if kind in _WRITES else source
        if base not in known and index in known and kind != ir.MIX:
            base, index = index, base
        found = None
        if kind == ir.ANCHOR:
            found = value
            completed.pop(target, None)
        elif kind == ir.COPY:
            found = known.get(source)
        elif base in known and (kind in (ir.DERIVE, ir.MIX) or (kind, value) != (ir.NOTHING, 0)):
            address = (known[base] + value + known.get(index, 0)) % (1 << 8 * image.word)
            is_whole = index in known or (index == NONE and kind != ir.MIX)
            if kind in _READS or kind in _WRITES:
                if image.region_of(address):
                    steps[number] = _absolute(step, address, NONE if is_whole else ir.SCALED)
            elif kind in (ir.DERIVE, ir.MIX) and is_whole and image.region_of(address):
                earlier = completed.get(base) if base == target else None
                if earlier is not None and steps[earlier].value != known[base]:
                    earlier = None
                if earlier is None or abs(value) > _LONGEST_STRIDE or image.is_constant(address):
                    found, completed[target] = address, number
                    reference = None if address == image.global_table else address
                    steps[number] = _anchor(step, address, reference)
                if earlier is not None and found and not _is_read(steps, earlier, number):
                    steps[earlier] = steps[earlier]._replace(reference=None)  # a section's anchor
        elif kind == ir.LOAD and source in (stack, frame):
            found = known.get(spill(source, value))

        if kind == ir.STORE and target in (stack, frame):
            if source in known:
                known[spill(target, value)] = known[source]
            else:
                known.pop(spill(target, value), None)
        elif kind in (ir.PUSH, ir.PUSH_LOADED, ir.POP):
            known[_DEPTH] += image.word if kind == ir.POP else -image.word
            known.pop(target, None)
        elif target == stack:
            known[_DEPTH] += value * (kind == ir.DERIVE and source == stack)
        elif found is not None:
            known[target] = found
        elif kind not in _WRITES:
            known.pop(target, None)


def _is_read(steps: list[Step], written: int, now: int) -> bool:
    """Whether a register may have been used since that step: as a loop's pointer is, say."""
    register = steps[written].target
    between = steps[written + 1 : now]
    return len(between) > 16 or any(s.source == register or s.kind >= ir.CALL for s in between)


def _anchor(step: Step, address: int, reference: int | None) -> Step:
    shape = crc32(b"lea%d" % step.target)
    return Step(ir.ANCHOR, step.target, NONE, address, NONE, "mov", shape, None, None, reference)


def _absolute(step: Step, address: int, index: int) -> Step:
    kind, target, source = step[:3]
    target, source = (NONE, source) if kind in _WRITES else (target, NONE)
    value = address if index == NONE else ir.SOMEWHERE
    shape = step.shape and crc32(f"{step.mnemonic}{target}{source}".encode())
    return Step(
        kind, target, source, value, index, step.mnemonic, shape, step.constant, None, address
    )
