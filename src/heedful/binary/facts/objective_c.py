"""Objective-C's method lists, from which its runtime dispatches every message."""

from __future__ import annotations

from collections.abc import Iterator

from heedful.binary.facts.fact import Fact, name_at, number_at
from heedful.binary.formats.image import Image

REASON = "method list"
_CONFIDENCE = 0.99
# Offsets in a 64-bit class, in its read-only part, and in a category.
_READ_ONLY, _NAME, _METHODS = 32, 24, 32
_CLASS, _INSTANCE_METHODS, _CLASS_METHODS = 8, 16, 24
_RELATIVE = 0x80000000


def facts(image: Image) -> Iterator[tuple[int, Fact]]:
    # Lists that overlap could otherwise give more methods than the file has room for.
    room = sum(len(region.data) for region in image.regions) // 12
    for methods, (sign, owner) in dict(_lists(image)).items():
        count = number_at(image, methods + 4, 4)
        if (room := room - count) < 0:
            return
        for selector, address in _methods(image, methods, count):
            if owner and selector:
                name = f"{sign}[{owner} {selector}]"
                yield address, Fact(name, _CONFIDENCE, REASON, f"{selector} of {owner}")


def _lists(image: Image) -> Iterator[tuple[int, tuple[str, str]]]:
    def at(slot: int) -> int:
        return image.pointers.get(slot, 0)

    def read_only(one: int) -> int:
        return at(one + _READ_ONLY) & ~7  # Swift keeps flags in the low bits

    for one in _listed(image, "__objc_classlist"):
        name = name_at(image, at(read_only(one) + _NAME))
        yield at(read_only(one) + _METHODS), ("-", name)
        yield at(read_only(at(one)) + _METHODS), ("+", name)  # its first word is its metaclass
    for one in _listed(image, "__objc_catlist"):
        imported = image.imports.get(one + _CLASS, "").removeprefix("OBJC_CLASS_$_")
        name = imported or name_at(image, at(read_only(at(one + _CLASS)) + _NAME))
        name += f"({name_at(image, at(one))})"
        yield at(one + _INSTANCE_METHODS), ("-", name)
        yield at(one + _CLASS_METHODS), ("+", name)


def _listed(image: Image, section: str) -> list[int]:
    span = image.sections.get(section, range(0))
    return [target for slot, target in image.pointers.items() if slot in span] if span else []


def _methods(image: Image, methods: int, count: int) -> Iterator[tuple[str, int]]:
    """A row has a selector, the types and the code: as pointers, or as offsets from each field."""
    is_relative = number_at(image, methods, 4) & _RELATIVE
    for index in range(count):
        if is_relative:
            row = methods + 8 + 12 * index
            selector, code = (at + number_at(image, at, 4, signed=True) for at in (row, row + 8))
        else:
            selector = methods + 8 + 24 * index
            code = image.pointers.get(selector + 16, 0)
        yield name_at(image, image.pointers.get(selector)), code
