"""Where control goes: call targets, jump tables, basic blocks and paths."""

from __future__ import annotations

import struct
from bisect import bisect_left
from collections.abc import Container, Iterator
from typing import NamedTuple

from heedful.binary.formats.image import Image
from heedful.binary.processors import instructions as ir
from heedful.binary.processors.instructions import Disassembler, Step

# An import's name, a function's address, or None where only running the program would tell.
Callee = str | int | None

MAX_TABLE_ENTRIES = 4096
_NEVER_RETURN = frozenset(
    """abort exit _exit _Exit quick_exit err errx verr verrx longjmp _longjmp siglongjmp
    __longjmp_chk pthread_exit __assert_fail __stack_chk_fail __chk_fail __libc_start_main
    __cxa_throw __cxa_rethrow _Unwind_Resume""".split()  # noqa: SIM905
)


class Linker:
    """Sees through the PLT and the GOT, so that every style of call gives the same callee."""

    def __init__(self, image: Image, disassembler: Disassembler) -> None:
        self.image, self._disassembler = image, disassembler
        self.functions: Container[int] = ()  # a function that only jumps to an import is no stub
        self._stubs: dict[int, Callee] = {}

    def callee(self, step: Step) -> Callee:
        if step.target == ir.DIRECT:
            return self.at(step.value)
        if step.target == ir.THROUGH_MEMORY and step.source == ir.NONE:
            return self.in_slot(step.value)
        return None

    def at(self, address: int) -> Callee:
        if address in self.functions:
            return address
        if address not in self._stubs:
            self._stubs[address] = address
            for step in self._disassembler.decode(address, address + 16)[1][:2]:
                if step.kind == ir.JUMP and step.target != ir.DIRECT:
                    self._stubs[address] = self.callee(step) or address
                if step.mnemonic != "endbr64":
                    break
        return self._stubs[address]

    def in_slot(self, slot: int) -> Callee:
        target = self.image.pointers.get(slot)
        is_function = target and self.image.is_code(target) and self.image.is_constant(slot)
        return self.image.imports.get(slot) or (target if is_function else None)

    def never_returns(self, step: Step) -> bool:
        callee = self.callee(step)
        return isinstance(callee, str) and (callee in _NEVER_RETURN or "__throw_" in callee)


def jump_tables(image: Image, addresses: list[int], steps: list[Step]) -> dict[int, list[int]]:
    """For the index of each indirect jump, the indexes that its table leads to.

    Data counts as a table while its entries, read as offsets from itself or as addresses, hit
    instructions of this code. It belongs to the next indirect jump after the mention.
    """
    jumps = [i for i, step in enumerate(steps) if step.kind == ir.JUMP and step.target != ir.DIRECT]
    if not jumps:
        return {}
    index_of = {address: index for index, address in enumerate(addresses)}
    mentions = [(index, step.reference) for index, step in enumerate(steps) if step.reference]
    mentioned = {address for _, address in mentions}
    tables: dict[int, list[int]] = {}
    uses = ((jumps[min(bisect_left(jumps, i), len(jumps) - 1)], table) for i, table in mentions)
    for jump, table in dict.fromkeys(uses):
        if table in image.imports or image.is_code(table):
            continue
        for size in (4, 8):
            if targets := list(_entries(image, table, size, index_of, mentioned)):
                tables[jump] = list(dict.fromkeys([*tables.get(jump, ()), *targets]))
                break
    return tables


def _entries(
    image: Image, table: int, size: int, index_of: dict[int, int], mentioned: set[int]
) -> Iterator[int]:
    misses = 0
    for entry in range(table, table + size * MAX_TABLE_ENTRIES, size):
        if (entry > table and entry in mentioned) or len(data := image.read(entry, size)) < size:
            return
        target = image.pointers.get(entry, 0) if size == 8 else table + struct.unpack("<i", data)[0]
        if index_of.get(target):  # not index 0: a pointer to the function itself is no case
            misses = 0
            yield index_of[target]
        elif (misses := misses + 1) > 8 or not image.is_code(target):
            return  # a few cases may lead to a cold part of the function, which lies elsewhere


class Block(NamedTuple):
    start: int  # indexes of steps
    end: int
    successors: list[int]  # indexes of blocks


def basic_blocks(linker: Linker, addresses: list[int], steps: list[Step]) -> list[Block]:
    """The control-flow graph. Block 0 is the entry."""
    index_of = {address: index for index, address in enumerate(addresses)}
    tables = jump_tables(linker.image, addresses, steps)
    exits: dict[int, list[int]] = {}  # from the last step of a block to the steps that may follow
    for index, step in enumerate(steps):
        if step.kind > ir.CALL:
            exits[index] = [index + 1] if step.kind == ir.BRANCH else [*tables.get(index, ())]
            if step.target == ir.DIRECT and step.value in index_of:
                exits[index].append(index_of[step.value])
        elif step.kind == ir.CALL and linker.never_returns(step):
            exits[index] = []
    leaders = {0, *(i + 1 for i in exits), *(i for following in exits.values() for i in following)}
    starts = sorted(leaders - {len(steps)})
    block_at = {start: number for number, start in enumerate(starts)}
    return [
        Block(start, end, [block_at[i] for i in exits.get(end - 1, (end,)) if i in block_at])
        for start, end in zip(starts, [*starts[1:], len(steps)], strict=True)
    ]
