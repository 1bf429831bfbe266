"""Funclets: the `catch` blocks, cleanups and filters that Windows' compilers move out of functions.

They have unwind entries as functions do. Only the tables of their parent's handler tell them apart.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress

from heedful.binary.formats.image import Image

_MOST = 4096  # entries in one table
_FUNCTION_INFO = range(0x19930520, 0x19930523)
# On x86-64 it gets its parent's frame in rdx. The tables also list functions, such as `terminate`.
_TAKES_FRAME = re.compile(rb"(?s)\x48\x89\x54\x24\x10|.{0,20}?\x48(?:\x8b\xea|\x8d[\x6a\xaa])")
# One that only passes an object in that frame to its destructor has no unwind entry.
_LEAF = re.compile(
    rb"(?s)\xcc*(\x48[\x8b\x8d](?:\x4a.|\x8a....)(?:\x48\x83\xc1.|\x48\x81\xc1....)?\xe9....)"
)


def move_to_interior(image: Image, handler_data: Iterable[int]) -> None:
    """`handler_data` has the address of what each function's exception handler is given."""
    for start in sorted({start for at in set(handler_data) for start in _listed(image, at)}):
        is_x64 = image.processor == "x86-64"
        if start in image.unwind and (not is_x64 or _TAKES_FRAME.match(image.read(start, 32))):
            image.interior[start] = image.unwind.pop(start)
        if is_x64 and image.is_code(start):
            _mark_leaves(image, image.interior.get(start, start))


def _mark_leaves(image: Image, at: int) -> None:
    """They lie in runs, and the newer tables leave out those that they can do without."""
    while (leaf := _LEAF.match(image.read(at, 48))) and at + leaf.start(1) not in image.interior:
        image.interior[at + leaf.start(1)] = at + leaf.end()
        at += leaf.end()


class _Cursor:
    def __init__(self, image: Image, offset: int) -> None:
        self.image, self.at = image, image.base + offset

    def fields(self, layout: str) -> tuple[int, ...]:
        self.at += (size := struct.calcsize(layout))
        return struct.unpack(layout, self.image.read(self.at - size, size))

    def offset(self) -> int:
        return self.fields("<I")[0]

    def compressed(self) -> int:
        """Its lowest bits count its bytes, in unary."""
        (first,) = self.fields("B")
        if (size := (~first & first + 1).bit_length()) > 4:
            return self.offset()
        return int.from_bytes([first, *self.fields(f"{size - 1}B")], "little") >> size


def _listed(image: Image, at: int) -> list[int]:
    """The handler is a stub or nameless, so which one it is shows only in the shape of its data."""
    with suppress(struct.error):
        first = (cursor := _Cursor(image, at - image.base)).offset()
        if first < _MOST:
            found = _scopes(cursor, first)
        elif image.is_code(image.base + first) and ".rdata" in image.sections:
            return []
        elif _Cursor(image, first).offset() & 0x1FFFFFFF in _FUNCTION_INFO:
            found = _version_3(_Cursor(image, first + 4))
        else:
            found = _version_4(_Cursor(image, first))
        return [image.base + offset for offset in found]
    return []


def _count(number: int) -> range:
    return range(number if number < _MOST else 0)


def _scopes(table: _Cursor, count: int) -> Iterator[int]:
    """Of `__C_specific_handler`."""
    for _ in range(count):
        start, end, handler, _ = table.fields("<4I")
        if not (start < end and table.image.is_code(table.image.base + start)):
            return
        yield handler


def _version_3(info: _Cursor) -> Iterator[int]:
    """Of `__CxxFrameHandler3`."""
    states, cleanups_at, blocks, blocks_at = info.fields("<4I")
    cleanups, tries = _Cursor(info.image, cleanups_at), _Cursor(info.image, blocks_at)
    yield from (cleanups.fields("<4xI")[0] for _ in _count(states))
    for _ in _count(blocks):
        count, catches_at = tries.fields("<12xII")
        catches = _Cursor(info.image, catches_at)
        yield from (catches.fields("<12xI4x")[0] for _ in _count(count))


def _version_4(info: _Cursor) -> Iterator[int]:
    """Of `__CxxFrameHandler4`, in which flags say which fields are there."""
    (flags,) = info.fields("B")
    if flags & 0x4:
        info.compressed()
    if flags & 0x8:
        cleanups = _Cursor(info.image, info.offset())
        for _ in _count(cleanups.compressed()):
            if (kind := cleanups.compressed() & 3) == 3:
                yield cleanups.offset()
            elif kind:  # a destructor, and its object
                cleanups.offset(), cleanups.compressed()
    if flags & 0x10:
        tries = _Cursor(info.image, info.offset())
        for _ in _count(tries.compressed()):
            tries.compressed(), tries.compressed(), tries.compressed()
            yield from _catches(_Cursor(info.image, tries.offset()))


def _catches(table: _Cursor) -> Iterator[int]:
    for _ in _count(table.compressed()):
        (flags,) = table.fields("B")
        for flag, skip in (1, table.compressed), (2, table.offset), (4, table.compressed):
            if flags & flag:
                skip()
        yield table.offset()
        for _ in range(flags >> 4 & 3):  # where it returns to
            (table.offset if flags & 8 else table.compressed)()
