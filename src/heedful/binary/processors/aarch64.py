"""AArch64, whose instructions are all one word, and are told apart by masks."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import ClassVar
from zlib import crc32

from heedful.binary.formats.image import Image
from heedful.binary.processors import instructions as ir
from heedful.binary.processors.anchors import resolve
from heedful.binary.processors.conventions import Convention
from heedful.binary.processors.instructions import NONE, SCALED, JumpTable, Processor, Step, control

_FRAME, _SP = 29, 31
_NOP = 0xD503201F
_CONDITIONS = "e ne ae b s ns o no a be ge l g le mp mp".split()  # noqa: SIM905
_TWO_SOURCES = {2: "div", 3: "idiv", 8: "shl", 9: "shr", 10: "sar", 11: "ror"}
_ONE_SOURCE = {0: "tzcnt", 1: "rol", 2: "bswap", 3: "bswap", 4: "bsr"}
_FLOAT_ARITHMETIC = ("mul", "div", "add", "sub", "max", "min", "max", "min", "mul")
_CACHE_SIZE = 200_000
_LOOK_BACK = 16
_STANDARD = Convention(tuple(range(8)), (*range(19), 30), system_call=(8, *range(6)))


class AArch64(Processor):
    registers, stack, frame, result, pushes_return_address = 32, _SP, _FRAME, 0, False
    stub_registers, signal_returns = (16, 17), (139,)
    conventions: ClassVar = {
        "elf": _STANDARD,
        "macho": _STANDARD._replace(
            system_call=(16, *range(6)), stacks_variadic=True, float_places=1
        ),
        "pe": _STANDARD._replace(float_places=1),
    }

    def __init__(self, image: Image) -> None:
        super().__init__(image)
        self._lowered: dict[int, tuple[Step, ...]] = {}

    def decode(self, start: int, end: int) -> tuple[list[int], list[Step]]:
        start += -start % 4
        code, known = self.image.read(start, max(0, end - start)), self._lowered
        addresses: list[int] = []
        steps: list[Step] = []
        address = start
        for word in struct.unpack_from(f"<{len(code) // 4}I", code):
            if (lowered := known.get(word)) is None:
                if step := _relative(word, address):
                    lowered = (step,)
                    if (
                        step.kind == ir.ANCHOR
                        and step.reference
                        and self._word(address - 4) == _NOP
                    ):
                        steps[-1:] = [Step(ir.NOTHING)] * bool(steps)  # a linker shortened it
                elif word & 0x7F800000 == 0x72800000:
                    lowered = (_keep_and_move(word, steps),)
                else:
                    lowered = _lower(word)
                    if len(known) < _CACHE_SIZE:
                        known[word] = lowered
            steps += lowered
            addresses += range(address, address + len(lowered))
            address += 4
        resolve(self, addresses, steps, {})
        return addresses, steps

    def tables(
        self, addresses: list[int], steps: list[Step], jumps: list[int]
    ) -> Iterator[tuple[int, list[JumpTable]]]:
        """A load of an entry, then an `add` that extends and scales it, then the jump."""
        for jump in jumps:
            before = range(jump - 1, max(-1, jump - _LOOK_BACK), -1)
            loads = (i for i in before if steps[i].kind == ir.LOAD and steps[i].addend != NONE)
            if (load := next(loads, None)) is None or not (table := steps[load].reference):
                continue
            checks = (steps[i].constant for i in before if i < load and steps[i].mnemonic == "cmp")
            entries = 1 + (next(checks, None) or 31)
            read = self._word(addresses[load])
            size, is_signed = read >> 30, bool(read >> 23 & 1)
            adds = (self._word(addresses[i]) for i in before if i > load)
            if (add := next((word for word in adds if word >> 24 == 0x8B), None)) is None:
                yield jump, [JumpTable(table, "<Q", None, 1, entries)]
                continue
            is_extended = add >> 21 & 1
            is_signed = is_signed or bool(is_extended and add >> 15 & 1)
            anchors = (steps[i] for i in before if steps[i].kind == ir.ANCHOR)
            base = next((step.value for step in anchors if step.target == add >> 5 & 31), table)
            layout = "<" + ("bhiq" if is_signed else "BHIQ")[size]
            yield jump, [JumpTable(table, layout, base, 1 << (add >> 10 & 7), entries)]

    def is_prologue(self, address: int) -> bool:
        word = self._word(address)
        makes_frame = word & 0xFFE003E0 == 0xA9A003E0 or word & 0xFFF00FE0 == 0xF8100FE0
        return makes_frame or word & 0xFF8003FF == 0xD10003FF or word & ~0x40 == 0xD503233F

    def without_address(self, encoding: bytes, step: Step, end: int) -> bytes:
        word = int.from_bytes(encoding, "little")
        if step.kind == ir.BRANCH:  # the bit that it tests, or the width of the register
            return (word & (0xFFF80000 if word >> 25 & 1 else 0xFF000000)).to_bytes(4, "little")
        return encoding[3:4] if step.kind in (ir.LOAD, ir.STORE) else b""

    def _word(self, address: int) -> int:
        return int.from_bytes(self.image.read(address, 4), "little")


def _signed(value: int, bits: int) -> int:
    value &= (1 << bits) - 1
    return value - (value >> bits - 1 << bits)


def _or_zero(register: int) -> int:
    """Register 31 is the stack pointer to some instructions, and zero to the rest."""
    return NONE if (register := register & 31) == 31 else register


def _relative(word: int, address: int) -> Step | None:
    """The step of an instruction that counts from its own address."""
    if word & 0x7C000000 == 0x14000000:
        kind, name = (ir.CALL, "call") if word >> 31 else (ir.JUMP, "jmp")
        return control(kind, ir.DIRECT, NONE, address + 4 * _signed(word, 26), name)
    if word & 0x1F000000 == 0x10000000:
        offset, target = _signed(word >> 5, 19) << 2 | word >> 29 & 3, _or_zero(word)
        if word >> 31:  # a page, which a later instruction completes
            return Step(ir.ANCHOR, target, NONE, (address & ~0xFFF) + (offset << 12))
        shape, at = crc32(b"lea%d" % target), address + offset
        return Step(ir.ANCHOR, target, NONE, at, NONE, "mov", shape, reference=at)
    if word & 0x7C000000 == 0x34000000:  # on a register's value, or on one of its bits
        offset = _signed(word >> 5, 14 if word >> 25 & 1 else 19)
        name = "jne" if word >> 24 & 1 else "je"
        return control(ir.BRANCH, ir.DIRECT, _or_zero(word), address + 4 * offset, name)
    at = address + 4 * _signed(word >> 5, 19)
    if word >> 24 == 0x54:
        return control(ir.BRANCH, ir.DIRECT, NONE, at, f"j{_CONDITIONS[word & 15]}")
    if word & 0x3B000000 == 0x18000000:
        target = NONE if word >> 26 & 1 else _or_zero(word)
        return Step(ir.LOAD, target, NONE, at, NONE, "mov", 1, reference=at)
    return None


def _keep_and_move(word: int, earlier: list[Step]) -> Step:
    """`movk` adds 16 bits to a number, which then counts once and whole, as x86 has it."""
    target, shift = _or_zero(word), 16 * (word >> 21 & 3)
    for index in range(len(earlier) - 1, max(-1, len(earlier) - _LOOK_BACK), -1):
        if (step := earlier[index]).kind == ir.NUMBER and step.target == target:
            earlier[index] = step._replace(constant=None)
            value = step.value & ~(0xFFFF << shift) | (word >> 5 & 0xFFFF) << shift
            return _number(word, target, value)._replace(shape=word)
    return Step(ir.MIX, target, NONE, 0, SCALED, "mov", word)


def _number(word: int, target: int, value: int) -> Step:
    value = _constant(value, word >> 31)
    return Step(ir.NUMBER, target, NONE, value, NONE, "mov", constant=value)


def _constant(value: int, is_wide: int) -> int:
    if is_wide:
        return _signed(value, 64)
    return _signed(value, 32) if value & 0xFFFF0000 == 0xFFFF0000 else value & 0xFFFFFFFF


def _lower(word: int) -> tuple[Step, ...]:
    group = word >> 25 & 15
    if group & 5 == 4:
        first, *others = _load_or_store(word)
        return first._replace(shape=word), *(step._replace(mnemonic="") for step in others)
    if group >> 1 == 4:
        step = _with_immediate(word)
    elif group >> 1 == 5:
        step = _control_or_system(word)
    elif group & 7 == 5:
        step = _on_registers(word)
    elif group & 7 == 7 and word >> 28 != 15:
        step = _floating(word)
    elif group == 2:
        step = Step(ir.NOTHING, mnemonic="vpaddd")  # scalable vectors
    else:
        step = control(ir.STOP, NONE, NONE, 0, ir.INVALID) if word else Step(ir.PADDING)
    return (step if step.kind >= ir.CALL or not step.mnemonic else step._replace(shape=word),)


def _made(name: str, target: int, source: int, constant: int | None = None) -> Step:
    kind = ir.NOTHING if target == NONE else ir.DERIVE
    return Step(kind, target, source, 0, SCALED, name, constant=constant)


def _combined(name: str, target: int, first: int, second: int) -> Step:
    return _made(name, target, first)._replace(addend=SCALED if second == NONE else second)


def _with_immediate(word: int) -> Step:
    operation, variant, is_wide = word >> 23 & 7, word >> 29 & 3, word >> 31
    target, source = word & 31, word >> 5 & 31
    if operation == 2:
        amount, subtracts = (word >> 10 & 0xFFF) << 12 * (word >> 22 & 1), variant >> 1
        if variant & 1 and target == 31:
            return _made("cmp", NONE, source, amount if subtracts else -amount)
        constant = None if _SP in (target, source) or source == _FRAME else amount
        name = "sub" if subtracts else "add" if amount else "mov"
        return Step(
            ir.DERIVE, target, source, -amount if subtracts else amount, NONE, name, 0, constant
        )
    if operation == 4:
        mask = _constant(_bit_mask(word), is_wide)
        if variant == 1 and source == 31:
            return _number(word, target, mask)
        if variant == 3 and target == 31:
            return _made("test", NONE, _or_zero(source), mask)
        return _made(("and", "or", "xor", "and")[variant], target, _or_zero(source), mask)
    if operation == 5:
        value = (word >> 5 & 0xFFFF) << 16 * (word >> 21 & 3)
        return _number(word, _or_zero(target), value if variant else ~value)
    rotation, last, top = word >> 16 & 63, word >> 10 & 63, 63 if is_wide else 31
    target, source = _or_zero(target), _or_zero(source)
    if operation == 7:
        return _made("rol", target, source, top + 1 - last)
    if variant != 1 and not rotation and last in (7, 15, 31):
        name = "movzx" if variant else "movsxd" if last == 31 else "movsx"
        return Step(ir.COPY, target, source, mnemonic=name)
    if last < rotation:
        return _made("shl", target, source, top + 1 - rotation)
    return _made("shr" if variant else "sar", target, source, rotation)


def _bit_mask(word: int) -> int:
    """A run of ones, rotated within an element that then repeats."""
    ones, rotation = word >> 10 & 63, word >> 16 & 63
    size = 1 << max(0, ((word >> 22 & 1) << 6 | ~ones & 63).bit_length() - 1)
    run, rotation, element = (2 << ones % size) - 1, rotation % size, (1 << size) - 1
    return ((run >> rotation | run << size - rotation) & element) * ((1 << 64) - 1) // element


def _on_registers(word: int) -> Step:
    target, first, second = _or_zero(word), _or_zero(word >> 5), _or_zero(word >> 16)
    variant, operation, amount = word >> 29 & 3, word >> 21 & 15, word >> 10 & 63
    if not word >> 28 & 1:
        if operation < 8:
            if variant == 1 and first == NONE and not amount and not operation & 1:
                if second == NONE:
                    return Step(ir.NUMBER, target, mnemonic="xor")
                return Step(ir.COPY, target, second, mnemonic="mov")
            name = "not" if first == NONE else ("and", "or", "xor", "and")[variant]
            return _combined("test" if target == NONE else name, target, first, second)
        if operation & 1:  # the form that may use the stack pointer
            target, first = target if variant & 1 else word & 31, word >> 5 & 31
        name = (
            "cmp" if target == NONE else "neg" if first == NONE else "sub" if variant & 2 else "add"
        )
        return _combined(name, target, first, second)
    if operation == 4:
        condition = word >> 12 & 15
        if first == second == NONE:
            return _made(f"set{_CONDITIONS[condition ^ 1]}", target, NONE)
        kind, source = ir.COPY if target != NONE else ir.NOTHING, second if first == NONE else first
        return Step(kind, target, source, 0, second, f"cmov{_CONDITIONS[condition]}")
    if operation == 2:
        return _made("cmp", NONE, first, word >> 16 & 31 if word >> 11 & 1 else None)
    if operation == 6:
        names = _ONE_SOURCE if variant & 2 else _TWO_SOURCES
        return _combined(names.get(amount, "crc32"), target, first, NONE if variant & 2 else second)
    name = "imul" if operation >= 8 else "sbb" if variant & 2 else "adc"
    return _combined("mul" if operation == 14 else name, target, first, second)


def _load_or_store(word: int) -> Iterator[Step]:
    form, is_vector, size = word >> 27 & 7, word >> 26 & 1, word >> 30
    base, registers = word >> 5 & 31, [word]
    index, before, after = NONE, 0, 0
    if form == 5:  # a pair
        width = 4 << (size if is_vector else size >> 1)
        loads, offset, mode = word >> 22 & 1, width * _signed(word >> 15, 7), word >> 23 & 3
        registers.append(word >> 10)
    elif form == 7:
        width = 16 if is_vector and word >> 23 & 1 else 1 << size
        loads, mode = word >> 22 & (1 if is_vector else 3), 0
        if word >> 24 & 1:
            offset = width * (word >> 10 & 0xFFF)
        elif not word >> 21 & 1:
            offset, mode = _signed(word >> 12, 9), word >> 10 & 3
        elif word >> 10 & 3 == 2:
            offset, index = 0, SCALED if word >> 12 & 1 else word >> 16 & 31
        else:
            yield _made("xadd", _or_zero(word), base)
            return
        if not is_vector and size == 3 and loads == 2:
            yield Step(ir.NOTHING, mnemonic="prefetcht0")
            return
    else:  # exclusive and ordered accesses, and vectors of structures
        width, loads, offset, mode = 1 << size, word >> 22 & 1, 0, 0
    if mode & 1:
        before, after, offset = (offset, 0, 0) if mode == 3 else (0, offset, 0)

    if is_vector:
        name = {4: "movss", 8: "movsd"}.get(width, "movups")
    elif loads > 1:
        name = "movsxd" if width == 4 else "movsx"
    else:
        name = "movzx" if loads and width < 4 else "mov"
    if before:
        yield Step(ir.DERIVE, base, base, before, NONE, "push" if base == _SP else name)
    moves = []
    for place, register in enumerate(registers):
        at, moved = offset + place * width, NONE if is_vector else _or_zero(register)
        field = at if at > 0 and base not in (_SP, _FRAME) else None
        if loads:
            moves.append(Step(ir.LOAD, moved, base, at, index, name, field=field))
        else:
            zero = 0 if moved == NONE and not is_vector else None
            moves.append(Step(ir.STORE, base, moved, at, index, name, 0, zero, field))
    yield from reversed(moves) if loads and moves[0].target == base else moves
    if after:
        yield Step(ir.DERIVE, base, base, after)


def _control_or_system(word: int) -> Step:
    if word >> 25 == 0x6B:
        operation, register = word >> 21 & 7, _or_zero(word >> 5)
        if operation > 1:
            return control(ir.STOP, NONE, NONE, 0, ir.RETURN)
        kind, name = (ir.CALL, "call") if operation else (ir.JUMP, "jmp")
        return control(kind, ir.THROUGH_REGISTER, register, 0, name)
    if word & 0xFFE0001F == 0xD4000001:
        return Step(ir.SYSTEM_CALL, mnemonic="syscall")
    if word >> 24 == 0xD4:
        return control(ir.STOP, NONE, NONE, 0, "ud2")
    if word == _NOP:
        return Step(ir.PADDING)
    if word & 0xFFFFF01F == 0xD503201F:  # landing pads, and the signing of return addresses
        return Step(ir.NOTHING, mnemonic=ir.LANDING)
    if word >> 20 == 0xD53:
        return _made("mov", _or_zero(word), NONE)
    return Step(ir.NOTHING, mnemonic="mfence" if word >> 24 == 0xD5 else ir.INVALID)


def _floating(word: int) -> Step:
    """Only what moves to a general register is followed."""
    precision = "sd" if word >> 22 & 1 else "ss"
    if word & 0x5F20FC00 == 0x1E200000:
        operation = word >> 16 & 7
        if operation in (2, 3, 7):
            return _made(
                "movq" if operation == 7 else f"cvtsi2{precision}", NONE, _or_zero(word >> 5)
            )
        return _made("movq" if operation == 6 else f"cvtt{precision}2si", _or_zero(word), NONE)
    if word & 0xBFE0EC00 == 0x0E002C00:
        return _made("movd", _or_zero(word), NONE)
    if word >> 24 & 0x5F == 0x1F:
        name = f"mul{precision}"
    elif word >> 24 & 0x5F != 0x1E:
        name = "pxor" if word & 0x9FF80400 == 0x0F000400 else "paddd"
    elif word >> 10 & 3 == 2:
        name = _FLOAT_ARITHMETIC[min(word >> 12 & 15, 8)] + precision
    elif word >> 10 & 15 == 8:
        name = f"comi{precision}"
    else:
        name = f"sqrt{precision}" if word >> 10 & 0x7FF == 0x70 else "movapd"
    return Step(ir.NOTHING, mnemonic=name)
