"""Go's `pclntab`: the runtime prints stack traces from it, so stripping leaves it."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from heedful.binary.facts.fact import name_at, number_at, pointer_at
from heedful.binary.formats.image import Image

# The first byte of the header tells the layout.
_GO_1_2, _GO_1_16, _GO_1_18, _GO_1_20 = 0xFB, 0xFA, 0xF0, 0xF1
_HEADER = re.compile(rb"[\xfb\xfa\xf0\xf1]\xff\xff\xff\0\0[\x01\x04][\x04\x08]")
_SECTIONS = (".gopclntab", ".data.rel.ro.gopclntab", "__gopclntab")
_TEXT_IN_MODULE = 22  # words into `runtime.moduledata`, which starts with a pointer to the table
_MAX_TABLES, _MAX_STEPS = 8, 2048
_STEP = re.compile(rb"([\x80-\xff]{0,4}[\0-\x7f])([\x80-\xff]{0,4}[\0-\x7f])")
# The linker's marks in the code, which are no functions.
_MARKS = re.compile(r"go[.:](buildid|textfips)|runtime\.e?text$")


class GoFunction(NamedTuple):
    start: int
    end: int
    name: str


def go_functions(image: Image) -> list[GoFunction]:
    for header in _headers(image):
        if found := _functions(image, header):
            return found
    return []


def _headers(image: Image) -> list[int]:
    """On Windows, or with an outside linker, the table has no section of its own."""
    own = [image.sections[name].start for name in _SECTIONS if name in image.sections]
    found = [
        region.start + at - 1
        for region in image.regions
        for at in _places(region.data, b"\xff\xff\xff\0\0")
        if _HEADER.match(region.data, at - 1)
    ]
    # Nothing points at the table of another program that this one only carries.
    targets = set(image.pointers.values()) if found else set()
    return [at for at in found if at in own or at in targets][:_MAX_TABLES]


def _places(data: bytes, mark: bytes) -> Iterator[int]:
    at = 0
    while (at := data.find(mark, at + 1)) > 0:
        yield at


def _functions(image: Image, header: int) -> list[GoFunction]:
    layout, *_, quantum, word = image.read(header, 8)
    count = number_at(image, header + 8, word)

    def part(index: int) -> int:
        return header + number_at(image, header + 8 + index * word, word)

    if layout == _GO_1_2:
        text, size, names, steps, records, table = (
            0,
            word,
            header,
            header,
            header,
            header + 8 + word,
        )
    elif layout == _GO_1_16:
        text, size, names, steps, records, table = 0, word, part(2), part(5), part(6), part(6)
    else:
        text = pointer_at(image, header + 8 + 2 * word) or _text_of_module(image, header)
        size, names, steps, records, table = 4, part(3), part(6), part(7), part(7)
    rows = image.read(table, 2 * size * (count + 1))
    if word != image.word or len(rows) < 2 * size * (count + 1):
        return []

    def entry(index: int) -> int:
        return (
            text + number_at(image, table + 8 * index, 4)
            if text
            else pointer_at(image, table + 2 * size * index)
        )

    found = []
    offsets = struct.iter_unpack("<4xI" if size == 4 else "<8xQ", rows)
    for (start, limit), (offset,) in zip(
        pairwise(map(entry, range(count + 1))), offsets, strict=False
    ):
        if start > limit or not image.is_code(start):
            return found if start == limit else []
        fields = records + offset + size  # its name, its arguments, one more, and its stack's steps
        name = name_at(image, names + number_at(image, fields, 4))
        if name and start < limit and not _MARKS.match(name):
            stack = number_at(image, fields + 12, 4)
            length = quantum * _length(image.read(steps + stack, _MAX_STEPS)) if stack else 0
            found.append(GoFunction(start, min(limit, start + length) if length else limit, name))
    return found


def _text_of_module(image: Image, header: int) -> int:
    module = next((slot for slot, target in image.pointers.items() if target == header), 0)
    return pointer_at(image, module + _TEXT_IN_MODULE * image.word)


def _length(steps: bytes) -> int:
    """Of the code that (change, distance) pairs cover: the function less its padding."""
    total = at = 0
    while not at or steps[at : at + 1] != b"\0":
        if not (step := _STEP.match(steps, at)):
            return 0
        total += sum((byte & 0x7F) << 7 * place for place, byte in enumerate(step[2]))
        at = step.end()
    return total
