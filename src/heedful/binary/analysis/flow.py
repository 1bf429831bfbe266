"""Where control goes within a function: jump tables and basic blocks."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from itertools import chain, count
from typing import NamedTuple

from heedful.binary.analysis.linking import Linker
from heedful.binary.analysis.returns import import_stops
from heedful.binary.formats.image import Image
from heedful.binary.processors import instructions as ir
from heedful.binary.processors.instructions import JumpTable, Processor, Step


def jump_tables(
    processor: Processor, addresses: list[int], steps: list[Step]
) -> dict[int, list[int]]:
    """For the index of each indirect jump, the index that each entry of its table leads to.

    Data counts as a table while its entries hit instructions of this code.
    """
    imports = processor.image.imports
    jumps = [
        index
        for index, step in enumerate(steps)
        if step.kind == ir.JUMP and step.target != ir.DIRECT and step.value not in imports
    ]
    if not jumps:
        return {}
    index_of = indexes_of(addresses)
    mentioned = {step.reference for step in steps if step.reference}
    tables: dict[int, list[int]] = {}
    for jump, ways in processor.tables(addresses, steps, jumps):
        for table in ways if ways[0].address not in index_of or processor.image.is_windows else ():
            if targets := list(_cases(processor.image, table, index_of, mentioned)):
                tables.setdefault(jump, []).extend(targets)
                break
    return tables


def indexes_of(addresses: list[int]) -> dict[int, int]:
    return dict(zip(addresses, count()))


def _cases(
    image: Image, table: JumpTable, index_of: dict[int, int], mentioned: set[int]
) -> Iterator[int]:
    start, layout, base, scale, entries = table
    size, misses = struct.calcsize(layout), 0
    for entry in range(start, start + size * min(entries, 4096), size):
        if (entry > start and entry in mentioned) or len(data := image.read(entry, size)) < size:
            return
        (value,) = struct.unpack(layout, data)
        target = image.pointers.get(entry, value) if base is None else base + scale * value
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
    index_of, first_control = indexes_of(addresses), ir.CALL
    tables = None
    exits: dict[int, list[int]] = {}  # from the last step of a block to the steps that may follow
    for index in [index for index, step in enumerate(steps) if step[0] >= first_control]:
        kind, how, _, value = (step := steps[index])[:4]
        if kind == ir.CALL:
            callee = linker.callee(step)
            if isinstance(callee, str) and import_stops(linker, callee, steps, index):
                exits[index] = []
        elif how == ir.DIRECT:
            exits[index] = [index + 1] if kind == ir.BRANCH else []
            if value in index_of:
                exits[index].append(index_of[value])
        elif kind == ir.JUMP:
            tables = jump_tables(linker.processor, addresses, steps) if tables is None else tables
            exits[index] = list(dict.fromkeys(tables.get(index, ())))
        else:
            exits[index] = []
    leaders = {0, *(index + 1 for index in exits), *chain.from_iterable(exits.values())}
    starts = sorted(leaders - {len(steps)})
    block_at = indexes_of(starts)
    return [
        Block(start, end, [block_at[i] for i in exits.get(end - 1, (end,)) if i in block_at])
        for start, end in zip(starts, [*starts[1:], len(steps)], strict=True)
    ]
