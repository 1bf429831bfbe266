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

_WRITES = frozenset({ir.STORE, ir.CHANGE})
_ACCESSES = _WRITES | {ir.LOAD, ir.PUSH_LOADED}
_ALWAYS_FOLLOWED = frozenset({ir.ANCHOR, ir.PUSH, ir.PUSH_LOADED, ir.POP})
_LONGEST_STRIDE, _LOOK_BACK, _MOST_KNOWN = 16, 16, 128

# The anchors in registers, and in spills, which are a base and an offset. Under the stack
# pointer's own key is how far it has moved.
_Known = dict[int | tuple[int, int], int]


def resolve(
    processor: Processor, addresses: list[int], steps: list[Step], given: Mapping[int, int]
) -> None:
    """Rewrites `steps`. Some registers are `given` an anchor from the start."""
    stack, frame, scratch = processor.stack, processor.frame, processor.convention.scratch
    known: _Known = {stack: 0}
    known.update(given.items())
    lasting = known.copy()  # for code that no forward branch leads to: a case, or a handler
    at_switch: _Known = {}
    ahead: dict[int, _Known] = {}
    is_reached = True
    for number, step in enumerate(steps):
        kind, target, source, value, addend, _, _, _, _, _ = step
        if not is_reached and kind != ir.PADDING:
            known, is_reached = ahead.pop(addresses[number], lasting).copy(), True
        if kind < ir.CALL:
            is_involved = source in known or target in known or addend in known
            if is_involved or kind in _ALWAYS_FOLLOWED or source == frame or target == frame:
                _follow(processor, steps, number, known)
            continue
        if target == ir.THROUGH_MEMORY and source in known and source != stack:
            address = known[source] + value + known.get(addend, 0)
            steps[number] = _absolute(step, address, addend == NONE or addend in known)
        if kind == ir.CALL:
            known = {key: at for key, at in known.items() if key not in scratch}
            lasting = known | at_switch
        elif target == ir.DIRECT:
            if addresses[number] < value <= addresses[-1] and value not in ahead:
                ahead[value] = known.copy()
        elif kind == ir.JUMP:
            table = processor.image.global_table
            at_switch = {key: at for key, at in known.items() if key not in scratch or at == table}
            lasting = at_switch
        is_reached = kind <= ir.BRANCH


def _follow(processor: Processor, steps: list[Step], number: int, known: _Known) -> None:
    kind, target, source, value, addend, _, _, _, _, _ = step = steps[number]
    image, stack, found = processor.image, processor.stack, None
    base = target if kind in _WRITES else source
    if base not in known and addend in known and kind != ir.MIX:
        base, addend = addend, base
    if kind == ir.ANCHOR:
        found = value
    elif base == stack or (base == processor.frame and base not in known):
        spill = base, value + known.get(base, 0)
        if kind == ir.LOAD:
            found = known.get(spill)
        elif kind == ir.STORE and source in known and source != stack:
            known[spill] = known[source]
            if len(known) > _MOST_KNOWN:  # each branch takes a copy
                del known[next(key for key in known if isinstance(key, tuple))]
        elif kind == ir.STORE:
            known.pop(spill, None)
    elif kind == ir.COPY:
        found = known.get(source)
    elif base in known and addend != stack:
        address = (known[base] + value + known.get(addend, 0)) % (1 << 8 * image.word)
        is_whole = addend == NONE or addend in known
        if kind in _ACCESSES and image.region_of(address):
            steps[number] = _absolute(step, address, is_whole)
        elif kind in (ir.DERIVE, ir.MIX) and is_whole and image.region_of(address):
            found = _complete(processor, steps, number, address)

    if kind in (ir.PUSH, ir.PUSH_LOADED, ir.POP):
        known[stack] += image.word if kind == ir.POP else -image.word
    if kind in _WRITES or target == NONE:
        return
    if target == stack:
        known[stack] += value * (kind == ir.DERIVE and source == stack)
    elif found is None:
        known.pop(target, None)
    else:
        known[target] = found


def _complete(processor: Processor, steps: list[Step], number: int, address: int) -> int | None:
    """The step adds to an anchor, unless it is a loop's, which moves a pointer along."""
    _, register, source, offset = steps[number][:4]
    for index in range(number - 1, max(-1, number - _LOOK_BACK), -1) if register == source else ():
        earlier = steps[index]
        if earlier.kind == ir.ANCHOR and earlier.target == register:
            # gcc takes the start of a section first, which is no mention of what lies there.
            steps[index] = earlier._replace(reference=None)
            break
        if earlier.kind >= ir.CALL or register in (earlier.source, earlier.target):
            was_whole = earlier.reference is not None or earlier.kind in _ACCESSES
            if was_whole and 0 < abs(offset) <= _LONGEST_STRIDE:
                return None
            break
    reference = None if address == processor.image.global_table else address
    shape = crc32(b"lea%d" % register)
    steps[number] = Step(
        ir.ANCHOR, register, NONE, address, NONE, "mov", shape, reference=reference
    )
    return address


def _absolute(step: Step, address: int, is_whole: bool) -> Step:
    kind, target, source, _, _, mnemonic, shape, constant, _, _ = step
    target, source = (NONE, source) if kind in _WRITES else (target, NONE)
    value, addend = (address, NONE) if is_whole else (ir.SOMEWHERE, ir.SCALED)
    shape = shape and crc32(f"{mnemonic}{target}{source}".encode())
    return Step(kind, target, source, value, addend, mnemonic, shape, constant, None, address)
