"""What is particular to 32-bit x86: its conventions, its padding, and how code finds its GOT."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import ClassVar

from iced_x86 import Decoder, Instruction, Mnemonic, Register

from heedful.binary.formats.image import Image
from heedful.binary.processors import instructions as ir
from heedful.binary.processors.conventions import Convention
from heedful.binary.processors.instructions import NONE, Step
from heedful.binary.processors.x86 import AX, BP, BX, CX, DI, DX, SI, SP, X86

_REGPARM, _FASTCALL = (AX, DX, CX), (CX, DX)
_CDECL = Convention((), (AX, CX, DX), (AX, BX, CX, DX, SI, DI, BP), float_places=2)
_LOSE_OPERANDS = frozenset({ir.NOTHING, ir.MIX, ir.DERIVE, ir.SPLIT})


class X86In32Bits(X86):
    stub_registers, signal_returns = (CX,), (119, 173)
    conventions: ClassVar = {
        "elf": _CDECL._replace(private=(_REGPARM,)),
        "macho": _CDECL,
        "pe": _CDECL._replace(private=(_FASTCALL, _REGPARM), callee_pops=True),
    }
    _prologue = re.compile(
        rb"\xf3\x0f\x1e\xfb[\x53\x55-\x57]|\x55(?:\x89\xe5|\x8b\xec)|\x8b\xff[\x53\x55-\x57]"
        rb"|\x55\x57\x56\x53|\x55\x53\x57\x56|\x8b.\x24\xc3"
    )
    # Assemblers pad with `lea` of a register to itself.
    _filler = frozenset(
        map(
            bytes.fromhex,
            """8d7600 8d742600 2e8d742600 8db600000000 8db42600000000 2e8db42600000000 8dbf00000000
            8dbc2700000000 89f6 8d4900 8d642400 8d9b00000000 8da42400000000""".split(),  # noqa: SIM905
        )
    )
    _finds_table = re.compile(rb"(?s)\xe8....\x5b?\x81\xc3....")  # call; add ebx, ...
    _reads_return_address = re.compile(rb"\x8b([\x04\x0c\x14\x1c\x2c\x34\x3c])\x24\xc3")

    def __init__(self, image: Image) -> None:
        super().__init__(image)
        if image.global_table and image.is_relocatable:
            image.global_table = next(self._tables_found(), image.global_table)
            self._given = {BX: image.global_table}  # as stubs and cold fragments expect

    def with_operands(self, addresses: list[int], steps: list[Step]) -> list[Step]:
        """Such as `add eax, [ebx + offset]`, where `ebx` has held the GOT."""
        table, steps = self.image.global_table, steps.copy()
        bases = {step.target for step in steps if step.kind == ir.ANCHOR and step.value == table}
        for index, step in enumerate(steps) if bases else ():
            if step.kind in _LOSE_OPERANDS and step.reference is None:
                instruction = Decoder(32, self.image.read(addresses[index], 15)).decode()
                offset = instruction.memory_displacement
                if instruction.memory_displ_size == 4 and offset:
                    base = instruction.memory_base - Register.EAX
                    # No structure has fields far before its start.
                    is_counted = base in bases or (offset >> 31 and base not in (SP, BP))
                    if is_counted and self.image.region_of(address := (table + offset) % (1 << 32)):
                        steps[index] = step._replace(reference=address, field=None)
        return steps

    def _tables_found(self) -> Iterator[int]:
        """What the code takes for the GOT. With mold, it is not what the file gives."""
        for start, end in self.image.code:
            for found in self._finds_table.finditer(self.image.read(start, end - start)):
                last = self.decode(start + found.start(), start + found.end())[1][-1]
                if last.kind == ir.ANCHOR:
                    yield last.value

    def _direct(self, instruction: Instruction, target: int) -> Step:
        """Position-independent code learns where it is by a call."""
        if instruction.mnemonic == Mnemonic.CALL and not self.image.is_windows:
            code = self.image.read(target, 4)
            if thunk := self._reads_return_address.match(code):
                return Step(ir.ANCHOR, thunk[1][0] >> 3, NONE, instruction.next_ip)
            if target == instruction.next_ip and b"\x58" <= code < b"\x60":
                return Step(ir.ANCHOR, code[0] & 7, NONE, target)
        return super()._direct(instruction, target)
