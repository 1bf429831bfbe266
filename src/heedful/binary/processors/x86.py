"""x86-64, and all that 32-bit x86 shares with it, decoded by iced-x86."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import ClassVar
from zlib import crc32

import iced_x86
from iced_x86 import FlowControl, Instruction, Mnemonic, OpKind, Register, RegisterExt

from heedful.binary.formats.image import GO, Image
from heedful.binary.processors import instructions as ir
from heedful.binary.processors.anchors import resolve
from heedful.binary.processors.conventions import Convention
from heedful.binary.processors.instructions import NONE, JumpTable, Processor, Step, control
from heedful.binary.processors.x86_tables import tables_in_code


def _names(enumeration: object) -> dict[int, str]:
    return {value: name.lower() for name, value in vars(enumeration).items() if name.isupper()}


_MNEMONICS = _names(Mnemonic) | {Mnemonic.ENDBR32: ir.LANDING}
# Every general register, of any width, by the number of the whole one: rax 0, rcx 1, ...
_GENERAL = {
    register: RegisterExt.full_register(register) - Register.RAX  # type: ignore[arg-type]
    for register in _names(Register)
    if RegisterExt.is_gpr(register)  # type: ignore[arg-type]
}
AX, CX, DX, BX, SP, BP, SI, DI = range(8)
_IMMEDIATES = {kind for kind, name in _names(OpKind).items() if name.startswith("immediate")}
_MOVES = frozenset({"mov", "movzx", "movsx", "movsxd"})
_READ_ONLY = frozenset({"cmp", "test", "bt"})
_CONTROL = {
    FlowControl.CALL: ir.CALL,
    FlowControl.INDIRECT_CALL: ir.CALL,
    FlowControl.CONDITIONAL_BRANCH: ir.BRANCH,
    FlowControl.UNCONDITIONAL_BRANCH: ir.JUMP,
    FlowControl.INDIRECT_BRANCH: ir.JUMP,
    FlowControl.RETURN: ir.STOP,
    FlowControl.EXCEPTION: ir.STOP,
}
_DIRECT = {"call": ir.CALL, "jmp": ir.JUMP}
# syscall, sysenter, int 0x80, and the call through the thread's block that 32-bit glibc makes.
_SYSTEM_CALLS = frozenset({b"\x0f\x05", b"\x0f\x34", b"\xcd\x80", b"\x65\xff\x15\x10\0\0\0"})
_FAST_FAIL = b"\xcd\x29"
_CACHE_SIZE = 200_000
_KERNEL = (AX, DI, SI, DX, 10, 8, 9)
_SYSTEM_V = Convention(
    (DI, SI, DX, CX, 8, 9), (DI, SI, DX, CX, 8, 9, 10, 11), _KERNEL, is_pushed=True
)


class X86(Processor):
    registers, stack, frame, result, pushes_return_address = 16, SP, BP, AX, True
    stub_registers: ClassVar[tuple[int, ...]] = (11,)
    signal_returns: ClassVar[tuple[int, ...]] = (15,)
    conventions: ClassVar = {
        "elf": _SYSTEM_V,
        "macho": _SYSTEM_V,
        "pe": Convention((CX, DX, 8, 9), (CX, DX, 8, 9, 10, 11), (AX,), shadow=32, float_places=1),
        GO: Convention((AX, BX, CX, DI, SI, 8, 9, 10, 11), (1, 2, 3, *range(6, 14)), _KERNEL),
    }
    _prologue = re.compile(
        rb"\xf3\x0f\x1e\xfa[\x41\x53\x55]|\x55\x48\x89\xe5|(?:\x41[\x54-\x57]){2}|\x41\x54\x55"
        rb"|\x55\x53|\x55\x41[\x54-\x57]|\x48\x89\x5c\x24\x08|\x40[\x53\x55-\x57]"
    )
    _filler: frozenset[bytes] = frozenset()

    def __init__(self, image: Image) -> None:
        super().__init__(image)
        # Most instructions recur, and mean the same wherever they stand.
        self._lowered: dict[bytes, Step] = {}
        starts, ends = zip(*((region.start, region.end) for region in image.regions), strict=True)
        self._base, self._bits = image.base, 8 * image.word
        self._addresses = range(0) if image.is_relocatable else range(min(starts), max(ends))
        self._given: dict[int, int] = {}

    def decode(self, start: int, end: int) -> tuple[list[int], list[Step]]:
        code, known = self.image.read(start, end - start), self._lowered
        addresses, steps, offset = [], [], 0
        decoder = iced_x86.Decoder(self._bits, code, ip=start % (1 << self._bits))
        has_anchors = bool(self._given)
        for instruction in decoder:
            addresses.append(start + offset)
            encoding = code[offset : (offset := offset + instruction.len)]
            if (step := known.get(encoding)) is None:
                if target := instruction.near_branch_target:
                    step, is_relative = self._direct(instruction, target), True
                else:
                    step, is_relative = self._lower(instruction, encoding)
                if step.kind == ir.ANCHOR:
                    has_anchors = True
                    if encoding == b"\xe8\0\0\0\0":
                        offset += decoder.decode().len  # the `pop` that completes it
                elif not is_relative and len(known) < _CACHE_SIZE:
                    known[encoding] = step
            steps.append(step)
        if has_anchors:
            resolve(self, addresses, steps, self._given)
        return addresses, steps

    def tables(
        self, addresses: list[int], steps: list[Step], jumps: list[int]
    ) -> Iterator[tuple[int, list[JumpTable]]]:
        """Any data may be a table, of the next indirect jump after its mention."""
        anchor, seen = self.image.global_table, set()
        for index, step in enumerate(steps):
            if step.kind == ir.ANCHOR and step.constant is None and not step.reference:
                anchor = step.value
            elif (table := step.reference) and table not in self.image.imports:
                jump = jumps[min(bisect_left(jumps, index), len(jumps) - 1)]
                if (jump, table) not in seen:
                    seen.add((jump, table))
                    bases = (table, anchor) if step.addend != NONE else (table,)
                    ways = [JumpTable(table, "<i", base) for base in bases]
                    if step.addend != NONE and self._bits == 64 and self.image.is_relocatable:
                        ways.insert(0, JumpTable(table, "<q", table))  # the large code model's
                    yield jump, [*ways, JumpTable(table, "<Q" if self._bits == 64 else "<I", None)]

    def is_prologue(self, address: int) -> bool:
        return bool(self._prologue.match(self.image.read(address, 8)))

    def without_address(self, encoding: bytes, step: Step, end: int) -> bytes:
        for origin in (end, 0, self.image.global_table, self._base) if step.reference else ():
            offset = (((step.reference or 0) - origin) % (1 << 32)).to_bytes(4, "little")
            if offset in encoding:
                return encoding[: encoding.index(offset)]
        return b""

    def data_in_code(self) -> dict[int, int]:
        found: dict[int, int] = {}
        for start, end in self.image.code if self.image.is_windows else ():
            code = self.image.read(start, end - start)
            tables = tables_in_code(code, start - self._base * (self._bits == 64), self._bits)
            found |= {start + first: start + last for first, last in tables.items()}
        return found

    def _lower(self, instruction: Instruction, encoding: bytes) -> tuple[Step, bool]:
        """The step, and whether it depends on the instruction's own address."""
        name, flow = _MNEMONICS[instruction.mnemonic], _CONTROL.get(instruction.flow_control)
        if encoding in _SYSTEM_CALLS:
            return Step(ir.SYSTEM_CALL, mnemonic="syscall", shape=crc32(encoding)), False
        if name in ("nop", "int3") or not any(encoding) or encoding in self._filler:
            return Step(ir.PADDING), False
        if flow == ir.STOP or name == "hlt" or encoding == _FAST_FAIL:
            freed = instruction.immediate16 if encoding[0] == 0xC2 else 0
            return control(ir.STOP, NONE, NONE, freed, name), False

        kinds = [instruction.op_kind(operand) for operand in range(instruction.op_count)]
        base = offset = reference = field = constant = None
        index, is_relative, is_local = NONE, False, instruction.memory_segment == Register.FS
        if OpKind.MEMORY in kinds:
            base, offset = (
                _GENERAL.get(instruction.memory_base, NONE),
                instruction.memory_displacement,
            )
            if (scaled := instruction.memory_index) != Register.NONE:
                is_plain = instruction.memory_index_scale == 1
                index = _GENERAL.get(scaled, ir.SCALED) if is_plain else ir.SCALED
            is_relative = instruction.is_ip_rel_memory_operand
            if is_relative or offset in self._addresses:
                index = NONE if base == index == NONE else ir.SCALED
                reference, base = offset, NONE
                offset = ir.SOMEWHERE if index != NONE and name != "lea" else offset
            else:
                offset -= (offset >> self._bits - 1) << self._bits
                is_stack = base == SP or (base == BP and self._bits == 32)
                field = None if base == NONE or is_stack or offset <= 0 or is_local else offset
        if kinds and kinds[-1] in _IMMEDIATES:
            constant = instruction.immediate(len(kinds) - 1)
            constant -= (constant >> 63) << 64
            if kinds[-1] == OpKind.IMMEDIATE32 and constant >= 0xFFFF0000:
                constant -= 1 << 32
        first = _GENERAL.get(instruction.op0_register, NONE)
        second = _GENERAL.get(instruction.op1_register, NONE)

        if flow:
            if base is None or offset is None:
                return control(flow, ir.THROUGH_REGISTER, first, 0, name), False
            step = control(flow, ir.THROUGH_MEMORY, base, offset, name)
            return step._replace(addend=index, field=field, reference=reference), is_relative

        if base is None or offset is None:
            effect = _on_registers(name, first, second, len(kinds), constant)
        else:
            effect = _with_memory(name, first, second, kinds, base, offset, index)
        if instruction.has_rep_prefix and instruction.is_string_instruction:
            effect = ir.SPLIT, NONE, NONE, CX, NONE  # it uses up its count
        kind, target, source, value, index = effect
        if constant is not None and constant in self._addresses and name != "and":
            reference, constant = constant, None
            kind = ir.ADDRESS if kind == ir.NUMBER else kind
        elif kinds[-1:] == [OpKind.IMMEDIATE64] and self.image.is_relocatable:
            kind = ir.ANCHOR  # the large code model's offsets
        if first == SP:
            constant = None  # the size of the frame is the compiler's choice
        if reference is None and not is_local:
            shape = crc32(encoding)
        else:
            # A linker turns a load of an address into `lea`, or into `mov` of a number.
            name = "mov" if name == "lea" else name
            shape = crc32(f"{name}{first}{constant}".encode())
        if kind == ir.ADDRESS and is_relative:
            if value == self._base and self.image.is_windows:
                kind, reference = ir.ANCHOR, None
            elif 0 <= instruction.ip - value < 64:  # the large code model's own place
                kind = ir.ANCHOR
        step = Step(kind, target, source, value, index, name, shape, constant, field, reference)
        return step, is_relative

    def _direct(self, instruction: Instruction, target: int) -> Step:
        name = _MNEMONICS[instruction.mnemonic]
        return control(_DIRECT.get(name, ir.BRANCH), ir.DIRECT, NONE, target, name)


_Effect = tuple[int, int, int, int, int]  # a step's kind, target, source, value and index


def _with_memory(
    name: str, first: int, second: int, kinds: Sequence[object], base: int, offset: int, index: int
) -> _Effect:
    if name == "push":
        return ir.PUSH_LOADED, NONE, base, offset, index
    if name in ("div", "idiv", "mul") or (name == "imul" and len(kinds) == 1):
        return ir.SPLIT, AX, NONE, DX, NONE
    if name in _READ_ONLY:
        return ir.NOTHING, NONE, first, 0, NONE
    if kinds[0] == OpKind.MEMORY:
        kind, source = (ir.STORE, second) if name in _MOVES else (ir.CHANGE, NONE)
        return kind, base, source, offset, index
    if first == NONE:
        return ir.NOTHING, NONE, NONE, 0, NONE
    if name == "lea":
        return ir.ADDRESS if base == NONE else ir.DERIVE, first, base, offset, index
    if name in _MOVES or (name == "add" and index == ir.SCALED and base != NONE):
        return ir.LOAD, first, base, offset, index  # the latter, of a table of offsets
    return _on_registers(name, first, NONE, len(kinds), None)


def _on_registers(name: str, first: int, second: int, count: int, constant: int | None) -> _Effect:
    if name == "push":
        return ir.PUSH, NONE, first, 0, NONE
    if name == "pop":
        return ir.POP, first, NONE, 0, NONE
    if name in ("div", "idiv", "mul") or (name == "imul" and count == 1):
        return ir.SPLIT, AX, first, DX, NONE
    if name in _READ_ONLY or first == NONE:
        return ir.NOTHING, NONE, first, 0, NONE
    if name in _MOVES and constant is not None:
        return ir.NUMBER, first, NONE, constant, NONE
    if name in _MOVES or (name.startswith("cmov") and second != NONE):
        return ir.COPY, first, second, 0, NONE  # of a conditional move, one of the two paths
    if name in ("xor", "sub") and first == second:
        return ir.NUMBER, first, NONE, 0, NONE
    if name == "or" and constant == -1:
        return ir.NUMBER, first, NONE, -1, NONE
    if name in ("add", "sub") and constant is not None:
        return ir.DERIVE, first, first, constant if name == "add" else -constant, NONE
    if name.startswith(("set", "cvt", "mov")):
        return ir.DERIVE, first, NONE, 0, ir.SCALED
    return ir.MIX, first, second, 0, first if name == "add" else ir.SCALED
