"""Go's `pclntab`: the runtime prints stack traces from it, so stripping leaves it."""

from __future__ import annotations

import re
from collections.abc import Iterator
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
_BUILD_INFO, _INLINE = b"\xff Go buildinf:", 2
_MODULES = re.compile(rb"\xe6\xd6\x18\xe6(path\t[^\xf9\0]*)")  # after the end of a fixed mark


class GoFunction(NamedTuple):
    start: int
    end: int
    name: str


def go_functions(image: Image) -> list[GoFunction]:
    for header in _headers(image):
        if found := _functions(image, header):
            return found
    return []


def build_info(image: Image) -> tuple[str, dict[str, str | None]]:
    """Go's release, and each module's version, as `go version -m` prints them."""
    release = b""
    for region in image.regions:
        for at in _places(b"\0" + region.data, _BUILD_INFO) if region.writable else ():
            header = region.start + at - 1
            if number_at(image, header + 15, 1) & _INLINE:  # from Go 1.18 on
                start, size = header + 33, number_at(image, header + 32, 1)
            else:
                string = pointer_at(image, header + 16)
                start, size = pointer_at(image, string), number_at(image, string + image.word, 1)
            release = release or image.read(start, size)
    listed = next(filter(None, (_MODULES.search(one.data) for one in image.regions)), [b"", b""])
    rows = (line.split("\t") for line in listed[1].decode(errors="replace").splitlines())
    modules: dict[str, str | None] = {}
    module = ""
    for kind, path, version, *_ in (row for row in rows if len(row) > 2):
        if kind in ("mod", "dep", "=>"):  # the last replaces the one before, perhaps by a folder
            module = module if kind == "=>" else path
            modules[module] = None if kind == "mod" or version in ("", "(devel)") else version
    return (match[1].decode() if (match := re.match(rb"go(1[\w.]+)", release)) else ""), modules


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

    # Where its parts start: the names, the steps, the functions' records and the list of those.
    if layout == _GO_1_2:
        names = steps = records = header
        table = header + 8 + word
    elif layout == _GO_1_16:
        names, steps, records, table = part(2), part(5), part(6), part(6)
    else:
        names, steps, records, table = part(3), part(6), part(7), part(7)
    # From Go 1.18 on, a function's start is a 32-bit offset in the code, and no longer a pointer.
    is_relative = layout in (_GO_1_18, _GO_1_20)
    size = 4 if is_relative else word
    length = 2 * size * (count + 1)
    if word != image.word or len(image.read(table, length)) < length:
        return []
    rows = range(table, table + length, 2 * size)
    if is_relative:
        text = pointer_at(image, header + 8 + 2 * word) or _text_of_module(image, header)
        starts = [text + number_at(image, row, size) for row in rows]
    else:
        starts = [pointer_at(image, row) for row in rows]

    found: list[GoFunction] = []
    for row, start, limit in zip(rows, starts, starts[1:], strict=False):
        if start > limit or (start < limit and not image.is_code(start)):
            return []
        # After its start come its name, its arguments, one more field, and its stack's steps.
        fields = records + number_at(image, row + size, size) + size
        name = name_at(image, names + number_at(image, fields, 4))
        if name and start < limit and not _MARKS.match(name):
            stack = number_at(image, fields + 12, 4)
            used = quantum * _length(image.read(steps + stack, _MAX_STEPS)) if stack else 0
            found.append(GoFunction(start, min(limit, start + used) if used else limit, name))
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
