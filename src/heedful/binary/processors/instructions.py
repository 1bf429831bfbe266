"""All that the analysis knows of a processor: a disassembler that lowers code to these steps."""

from __future__ import annotations

from typing import NamedTuple, Protocol

# What an instruction does to the values that calls are given.
(
    NOTHING,
    PADDING,
    COPY,  # target = source
    NUMBER,  # target = value
    ADDRESS,  # target = the address `value`
    MIX,  # target = something made from target and source
    DERIVE,  # target = something made from source
    LOAD,  # target = memory[source + value]
    STORE,  # memory[target + value] = source, or the step's constant
    CHANGE,  # memory[target + value] = something made from itself
    SPLIT,  # target and the register `value` = something made from target and source
    # What it does to control. The destination is `value`, or else it is read as by LOAD or COPY.
    CALL,
    BRANCH,
    JUMP,
    STOP,
) = range(15)
DIRECT, THROUGH_MEMORY, THROUGH_REGISTER = range(3)  # the `target` of a call or jump
# As a register, NONE is a base of zero, which makes `value` an absolute address.
NONE = -1
SOMEWHERE = -1  # as an absolute address: an entry of a table, chosen at run time


class Step(NamedTuple):
    kind: int
    target: int
    source: int
    value: int
    # The rest serves recognition.
    mnemonic: str
    shape: int  # a hash of the instruction, less the addresses that a linker fills in
    constant: int | None
    field: int | None  # its offset into a structure
    reference: int | None  # the absolute address that it mentions


class Disassembler(Protocol):
    registers: int
    arguments: tuple[int, ...]  # the registers that carry them, in order
    result: int
    stack: int
    scratch: tuple[int, ...]  # the registers that a call may overwrite

    def decode(self, start: int, end: int) -> tuple[list[int], list[Step]]:
        """The addresses and steps of the instructions in a range."""
