"""x86-64 with the System V calling convention, decoded by iced-x86."""

from __future__ import annotations

from collections.abc import Sequence
from zlib import crc32

import iced_x86
from iced_x86 import FlowControl, Instruction, Mnemonic, OpKind, Register, RegisterExt

from heedful.binary.formats.image import Image
from heedful.binary.processors import instructions as ir
from heedful.binary.processors.instructions import NONE, Step


def _names(enumeration: object) -> dict[int, str]:
    return {value: name.lower() for name, value in vars(enumeration).items() if name.isupper()}


_MNEMONICS = _names(Mnemonic)
# Every general register, of any width, by the number of the whole one: rax 0, rcx 1, ...
_GENERAL = {
    register: RegisterExt.full_register(register) - Register.RAX  # type: ignore[arg-type]
    for register in _names(Register)
    if RegisterExt.is_gpr(register)  # type: ignore[arg-type]
}
_RAX, _RCX, _RDX, _RSP, _RSI, _RDI = 0, 1, 2, 4, 6, 7
_IMMEDIATES = {kind for kind, name in _names(OpKind).items() if name.startswith("immediate")}
_MOVES = frozenset({"mov", "movzx", "movsx", "movsxd"})
_READ_ONLY = frozenset({"cmp", "test", "push", "bt"})
_CONTROL = {
    FlowControl.CALL: ir.CALL,
    FlowControl.INDIRECT_CALL: ir.CALL,
    FlowControl.CONDITIONAL_BRANCH: ir.BRANCH,
    FlowControl.UNCONDITIONAL_BRANCH: ir.JUMP,
    FlowControl.INDIRECT_BRANCH: ir.JUMP,
    FlowControl.RETURN: ir.STOP,
    FlowControl.EXCEPTION: ir.STOP,
}
_CACHE_SIZE = 200_000


class X86Disassembler:
    registers = 16
    arguments: tuple[int, ...] = (_RDI, _RSI, _RDX, _RCX, 8, 9)
    result, stack = _RAX, _RSP
    scratch: tuple[int, ...] = (*arguments, 10, 11)

    def __init__(self, image: Image) -> None:
        self._image = image
        # Most instructions recur, and mean the same wherever they stand.
        self._lowered: dict[bytes, Step] = {}
        starts, ends = zip(*((region.start, region.end) for region in image.regions), strict=True)
        self._addresses = range(0) if image.is_relocatable else range(min(starts), max(ends))

    def decode(self, start: int, end: int) -> tuple[list[int], list[Step]]:
        code, known = self._image.read(start, end - start), self._lowered
        addresses, steps, offset = [], [], 0
        for instruction in iced_x86.Decoder(64, code, ip=start % 2**64):
            addresses.append(start + offset)
            encoding = code[offset : (offset := offset + instruction.len)]
            if (step := known.get(encoding)) is None:
                step, is_relative = self._lower(instruction, encoding)
                if not is_relative and len(known) < _CACHE_SIZE:
                    known[encoding] = step
            steps.append(step)
        return addresses, steps

    def _lower(self, instruction: Instruction, encoding: bytes) -> tuple[Step, bool]:
        """The step, and whether it depends on the instruction's own address."""
        name = _MNEMONICS[instruction.mnemonic]
        control = _CONTROL.get(instruction.flow_control) if name != "syscall" else None
        if control and instruction.op0_kind == OpKind.NEAR_BRANCH64:
            return _control(control, ir.DIRECT, NONE, instruction.near_branch_target, name), True
        if name in ("nop", "int3") or not any(encoding):
            return Step(ir.PADDING, NONE, NONE, 0, "", 0, None, None, None), False
        if control == ir.STOP or name == "hlt":
            return _control(ir.STOP, NONE, NONE, 0, name), False

        kinds = [instruction.op_kind(operand) for operand in range(instruction.op_count)]
        base = offset = reference = field = constant = None
        is_relative = False
        if OpKind.MEMORY in kinds:
            base = _GENERAL.get(instruction.memory_base, NONE)
            offset = instruction.memory_displacement
            offset -= (offset >> 63) << 64
            is_relative = instruction.is_ip_rel_memory_operand
            if is_relative or offset in self._addresses:
                is_indexed = base != NONE or instruction.memory_index != Register.NONE
                reference, base = offset, NONE
                offset = ir.SOMEWHERE if is_indexed and name != "lea" else offset
            elif (
                base not in (NONE, _RSP)
                and offset > 0
                and instruction.memory_segment != Register.FS
            ):
                field = offset
        if kinds and kinds[-1] in _IMMEDIATES:
            constant = instruction.immediate(len(kinds) - 1)
            constant -= (constant >> 63) << 64
            if kinds[-1] == OpKind.IMMEDIATE32 and constant >= 0xFFFF0000:
                constant -= 1 << 32
        first, second = (
            _GENERAL.get(r, NONE) for r in (instruction.op0_register, instruction.op1_register)
        )

        if control:
            if base is None or offset is None:
                return _control(control, ir.THROUGH_REGISTER, first, 0, name), False
            step = _control(control, ir.THROUGH_MEMORY, base, offset, name)
            return step._replace(field=field, reference=reference), is_relative

        is_address = constant is not None and constant in self._addresses and name != "and"
        kind, target, source, value = _effect(name, first, second, kinds, base, offset, constant)
        if is_address:
            reference, constant = constant, None
            kind = ir.ADDRESS if kind == ir.NUMBER else kind
        if first == _RSP:
            constant = None  # the size of the frame is the compiler's choice
        if reference is None and instruction.memory_segment != Register.FS:
            shape = crc32(encoding)
        else:
            # A linker turns a load of an address into `lea`, or into `mov` of a number.
            name = "mov" if name == "lea" else name
            shape = crc32(f"{name}{first}{constant}".encode())
        return Step(
            kind, target, source, value, name, shape, constant, field, reference
        ), is_relative


def _control(kind: int, how: int, source: int, value: int, name: str) -> Step:
    return Step(kind, how, source, value, name, kind, None, None, None)


def _effect(
    name: str,
    first: int,
    second: int,
    kinds: Sequence[object],
    base: int | None,
    offset: int | None,
    constant: int | None,
) -> tuple[int, int, int, int]:
    """A step's kind, target, source and value."""
    if name == "syscall":
        return ir.DERIVE, _RAX, NONE, 0
    if name in ("div", "idiv", "mul") or (name == "imul" and len(kinds) == 1):
        return ir.SPLIT, _RAX, first, _RDX
    if name in _READ_ONLY or first == _RSP:
        return ir.NOTHING, NONE, first, 0
    if base is not None and offset is not None:
        if name in _MOVES and kinds[0] == OpKind.MEMORY:
            return ir.STORE, base, second, offset
        if kinds[0] == OpKind.MEMORY:
            return ir.CHANGE, base, NONE, offset
        if name in _MOVES and first != NONE:
            return ir.LOAD, first, base, offset
        if name == "lea":
            return (
                (ir.ADDRESS, first, NONE, offset) if base == NONE else (ir.DERIVE, first, base, 0)
            )
    if first == NONE:
        return ir.NOTHING, NONE, NONE, 0
    if name in _MOVES:
        return (
            (ir.COPY, first, second, 0) if constant is None else (ir.NUMBER, first, NONE, constant)
        )
    if name in ("xor", "sub") and first == second:
        return ir.NUMBER, first, NONE, 0
    if name == "or" and constant == -1:
        return ir.NUMBER, first, NONE, -1
    if name.startswith("cmov") and second != NONE:
        return ir.COPY, first, second, 0  # one of the two paths
    if name == "pop" or name.startswith(("set", "cvt", "mov")):
        return ir.DERIVE, first, NONE, 0
    return ir.MIX, first, second, 0
