"""C++'s run-time type information: the classes, their bases and their vtables."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from heedful.binary.demangling import declared, demangled
from heedful.binary.facts.fact import name_at, number_at
from heedful.binary.formats.image import Image

_MAX_BASES = 64
_ITANIUM_TYPE = re.compile(r"\*?([\dNSZ][\w$.]+)")
_ADDRESS_BITS = (1 << 63) - 1  # Apple's AArch64 marks a name that is not unique in the top bit


class Class(NamedTuple):
    name: str  # without template arguments; several classes may share it
    bases: tuple[int, ...]


class Vtable(NamedTuple):
    address: int  # of its first function, which is where an object points
    owner: int  # classes go by the address of their type information
    is_primary: bool  # or else it serves a second base
    is_msvc: bool
    functions: tuple[int | None, ...] = ()  # None for one that is imported or left out


def read_classes(
    image: Image, functions: Collection[int], mentioned: Collection[int]
) -> tuple[dict[int, Class], list[Vtable]]:
    """`mentioned` are the addresses that code refers to. Another object starts at each."""
    slots = defaultdict(list)
    for slot, target in image.pointers.items():
        slots[target].append(slot)
    classes = dict(_itanium_classes(image, slots))
    heads = [head for one in classes for head in _itanium_heads(image, one, slots[one])]
    if image.format == "pe":
        heads += _msvc_heads(image, functions, classes)

    def entries(slot: int) -> Iterator[int | None]:
        while True:
            if image.pointers.get(slot) in functions or slot in image.imports:
                yield None if slot in image.imports else image.pointers[slot]
            elif _is_left_out(image, slot, functions):
                yield None
            else:
                return
            if (slot := slot + image.word) in slots or slot in mentioned:
                return

    tables = (head._replace(functions=tuple(entries(head.address))) for head in heads)
    return classes, [table for table in tables if table.functions]


def _is_left_out(image: Image, slot: int, functions: Collection[int]) -> bool:
    """GCC leaves zeros for the two destructors of an abstract class."""
    ahead = (slot + image.word * step for step in (1, 2))
    is_zero = slot not in image.pointers and image.read(slot, image.word) == bytes(image.word)
    return is_zero and any(
        image.pointers.get(at) in functions or at in image.imports for at in ahead
    )


def _itanium_classes(image: Image, targets: Collection[int]) -> Iterator[tuple[int, Class]]:
    """A `type_info` has its own vtable, its name, and then one base or a counted list of them."""
    word, names = image.word, {}
    for at in targets:
        if at + word in image.pointers and (at in image.pointers or at in image.imports):
            match = _ITANIUM_TYPE.fullmatch(
                name_at(image, image.pointers[at + word] & _ADDRESS_BITS)
            )
            if match and (text := demangled(f"_ZTS{match[1]}")):
                names[at] = declared(text)
    for at, name in names.items():
        bases = [at + 2 * word]
        if (
            bases[0] not in image.pointers
            and (count := number_at(image, bases[0] + 4, 4)) <= _MAX_BASES
        ):
            bases = [bases[0] + 8 + 2 * word * index for index in range(count)]
        found = (image.pointers.get(slot, 0) for slot in bases)
        yield at, Class(name, tuple(base for base in found if base in names))


def _itanium_heads(image: Image, owner: int, slots: list[int]) -> Iterator[Vtable]:
    """Before the functions come the offset to the whole object, and the `type_info`."""
    for slot in slots:
        before = slot - image.word
        offset = number_at(image, before, image.word, signed=True)
        if (
            -(1 << 24) < offset <= 0
            and before not in image.pointers
            and before not in image.imports
        ):
            yield Vtable(slot + image.word, owner, not offset, is_msvc=False)


def _msvc_heads(
    image: Image, functions: Collection[int], classes: dict[int, Class]
) -> Iterator[Vtable]:
    """Before the functions comes a pointer to the "complete object locator". Adds to `classes`."""
    is_wide = image.word == 8

    def field(address: int, index: int) -> int:
        return number_at(image, address + 4 * index, 4) + image.base * is_wide

    for slot, locator in image.pointers.items():
        if image.pointers.get(slot + image.word) not in functions or locator in functions:
            continue
        descriptor, hierarchy = field(locator, 3), field(locator, 4)
        mangled = name_at(image, descriptor + 2 * image.word)
        if number_at(image, locator, 4) != is_wide or not mangled.startswith((".?AV", ".?AU")):
            continue
        if text := demangled(f"??_7{mangled[4:]}6B@"):
            # The list has the class itself, and then all its ancestors.
            count = min(number_at(image, hierarchy + 8, 4), _MAX_BASES)
            bases = (field(field(field(hierarchy, 3), index), 0) for index in range(1, count))
            classes[descriptor] = Class(declared(text.rpartition("::`vftable'")[0]), tuple(bases))
            yield Vtable(
                slot + image.word, descriptor, not number_at(image, locator + 4, 4), is_msvc=True
            )
