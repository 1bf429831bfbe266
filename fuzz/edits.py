"""An input chooses a program and changes fields of it: shifted bytes rarely pass the headers."""

from __future__ import annotations

import struct
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tests.binary.toolchains import Built, build_for

SOURCE = Path(__file__).parents[1] / "tests/binary/program.c"
EDIT = struct.Struct("<HBb")  # where, how, and by how much; zeros change nothing


@contextmanager
def built(platform: str, flags: str = "", compiler: str | None = None) -> Iterator[Built]:
    with tempfile.TemporaryDirectory() as folder:
        # Or `assert` would store the path, and no finding could be replayed elsewhere.
        flags += f" -ffile-prefix-map={SOURCE.parent}=."
        yield build_for(platform, SOURCE, flags, compiler, Path(folder))


def seeds(files: Sequence[object]) -> list[bytes]:
    return [bytes([number]) + bytes(32 * EDIT.size) for number in range(len(files))]


def choice(files: Sequence[object], data: bytes) -> int:
    return sum(data[:1]) % len(files)


def damaged(files: Sequence[bytes], data: bytes) -> bytes:
    content = bytearray(files[choice(files, data)])
    for at in range(1, len(data) - EDIT.size + 1, EDIT.size):
        place, how, amount = EDIT.unpack_from(data, at)
        size = 1 << how % 4
        field = slice(start := place * size % len(content), start + size)
        old, top = int.from_bytes(content[field], "little"), 1 << 8 * size
        new = (old + amount, amount, amount * top >> 8, old ^ 1 << amount % 64)[how // 4 % 4]
        content[field] = (new % top).to_bytes(size, "little")
    return bytes(content)
