"""All that the analysis knows of a processor: it lowers its instructions to these steps."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import ClassVar, NamedTuple

from heedful.binary.formats.image import Image
from heedful.binary.processors.conventions import Convention

# What an instruction does to the values that calls are given.
(
    NOTHING,
    PADDING,
    COPY,  # target = source
    NUMBER,  # target = value
    ADDRESS,  # target = the address `value`
    ANCHOR,  # target = value, which later steps may count addresses from
    MIX,  # target = something made from target and source
    DERIVE,  # target = source + value + addend
    LOAD,  # target = memory[source + value + addend]
    STORE,  # memory[target + value + addend] = source, or the step's constant
    CHANGE,  # memory[target + value + addend] = something made from itself
    SPLIT,  # target and the register `value` = something made from target and source
    PUSH,  # source, or the step's constant
    PUSH_LOADED,  # memory[source + value + addend]
    POP,  # into target
    SYSTEM_CALL,
    # What it does to control. The destination is `value`, or else it is read as by LOAD or COPY.
    CALL,
    BRANCH,
    JUMP,
    STOP,  # a return, which also frees `value` bytes of arguments, or a trap
) = range(20)
DIRECT, THROUGH_MEMORY, THROUGH_REGISTER = range(3)  # the `target` of a call or jump
# As a register, NONE is zero, so that a base of NONE makes `value` an absolute address.
NONE = -1
SCALED = -2  # as an addend: a multiple of some register, or any other unknown amount
SOMEWHERE = -1  # as an absolute address: an entry of a table, chosen at run time

# Every processor calls its operations by x86's names, which stored models have learned.
RETURN, LANDING, INVALID = "ret", "endbr64", "invalid"


class Step(NamedTuple):
    """An instruction that does several things has further steps, without a mnemonic."""

    kind: int
    target: int = NONE
    source: int = NONE
    value: int = 0
    addend: int = NONE  # a register
    # The rest serves recognition.
    mnemonic: str = ""
    shape: int = 0  # a hash of the instruction, less the addresses that a linker fills in
    constant: int | None = None
    field: int | None = None  # its offset into a structure
    reference: int | None = None  # the absolute address that it mentions


def control(kind: int, how: int, source: int, value: int, mnemonic: str) -> Step:
    shape = kind - CALL + 11  # as memories have it
    # A quarter of all instructions come here, and this is twice as fast as calling the class.
    return tuple.__new__(Step, (kind, how, source, value, NONE, mnemonic, shape, None, None, None))


class JumpTable(NamedTuple):
    """A case begins at `base + scale * entry`, or without a base, where its entry points."""

    address: int
    layout: str  # of an entry, for `struct`
    base: int | None
    scale: int = 1
    entries: int = 4096  # at most


class Processor(ABC):
    """The instruction set of one image."""

    registers: ClassVar[int]
    stack: ClassVar[int]
    frame: ClassVar[int]
    result: ClassVar[int]
    stub_registers: ClassVar[tuple[int, ...]]  # that a linker's stubs may overwrite
    pushes_return_address: ClassVar[bool]
    signal_returns: ClassVar[tuple[int, ...]]  # the numbers of Linux's `sigreturn` calls
    conventions: ClassVar[Mapping[str, Convention]]  # by format, or by a language that has its own

    def __init__(self, image: Image) -> None:
        self.image = image
        self.convention = self.conventions.get(image.written_in) or self.conventions[image.format]

    @abstractmethod
    def decode(self, start: int, end: int) -> tuple[list[int], list[Step]]:
        """The addresses and steps of the instructions in a range."""

    @abstractmethod
    def tables(
        self, addresses: list[int], steps: list[Step], jumps: list[int]
    ) -> Iterator[tuple[int, list[JumpTable]]]:
        """The indexes of some of these indirect `jumps`, each with ways to read a table."""

    @abstractmethod
    def is_prologue(self, address: int) -> bool:
        """Whether the code there is such as only the start of a function has."""

    @abstractmethod
    def without_address(self, encoding: bytes, step: Step, end: int) -> bytes:
        """What stays of an instruction that holds an address, wherever a linker puts things."""

    def with_operands(self, addresses: list[int], steps: list[Step]) -> list[Step]:
        """With a `reference` also where an operand in memory has no part in a step's effect."""
        return steps

    def data_in_code(self) -> dict[int, int]:
        """The ends, by start, of the tables that lie among the instructions."""
        return {}
