"""The addresses that a program's code and data mention, by what they do with them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

from heedful.binary.analysis.linking import Linker
from heedful.binary.formats.image import RUST
from heedful.binary.processors import instructions as ir
from heedful.binary.processors.instructions import Step

# Long stretches are decoded a piece at a time, to bound memory.
_PIECE = 1 << 20
# Where a string's length may be set, from its mention, the likeliest first.
_NEARBY = (1, 2, 3, 4, -1, -2, -3, 5, 6)


class Survey:
    def __init__(self, linker: Linker) -> None:
        self._linker, image = linker, linker.image
        self.called = {image.entry, image.main or 0, *image.initialisers, *linker.thunks.values()}
        self.called.update(image.exports, image.symbols, image.starts)
        self.taken = set(image.pointers.values())
        self.branched: set[int] = set()
        self.read: set[int] = set()  # and so are data, even among the code
        self.emptied: set[int] = set()  # that Rust's code gives a length of zero

    def note(self, addresses: list[int], steps: list[Step]) -> None:
        for address, step in zip(addresses, steps, strict=True):
            if step.reference:
                self.taken.add(step.reference)
                if step.kind == ir.LOAD:
                    self.read.add(step.reference)
            elif step.target == ir.DIRECT and step.kind >= ir.CALL:
                if step.kind == ir.BRANCH:
                    self.branched.add(step.value)
                elif step.kind == ir.CALL and step.value != address + 5:  # which reads its address
                    self.called.add(step.value)

    def sweep(self, cuts: Sequence[int]) -> None:
        for addresses, steps, _ in stretches(self._linker, cuts):
            self.note(addresses, steps)
            for index, step in enumerate(steps) if self._linker.image.written_in == RUST else ():
                if step.reference and next(numbers_near(steps, index), None) == 0:
                    self.emptied.add(step.reference)


def numbers_near(steps: list[Step], index: int) -> Iterator[int]:
    for step in (steps[index + n] for n in _NEARBY if 0 <= index + n < len(steps)):
        if step.kind in (ir.NUMBER, ir.STORE, ir.PUSH) and step.constant is not None:
            yield step.constant
        elif step.kind == ir.NUMBER and not step.value:  # a register is cleared without a constant
            yield 0


def stretches(linker: Linker, cuts: Sequence[int]) -> Iterator[tuple[list[int], list[Step], int]]:
    """The code from each cut to the next, and where it ends."""
    for first, last in pairwise(cuts):
        for piece in range(first, last, _PIECE):
            yield *linker.disassembly.keep(piece, end := min(last, piece + _PIECE)), end
