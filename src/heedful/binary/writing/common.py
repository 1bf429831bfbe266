"""What the writers share."""

from __future__ import annotations

import hashlib
from typing import NamedTuple


class Layout(NamedTuple):
    """Where the file's bytes are loaded."""

    base: int
    parts: list[tuple[int, bytes]]  # each with its address

    def index_of(self, address: int) -> int | None:
        holders = (i for i, (at, data) in enumerate(self.parts) if 0 <= address - at < len(data))
        return next(holders, None)

    def read(self, address: int, size: int) -> bytes:
        if (index := self.index_of(address)) is None:
            return b""
        start, data = self.parts[index]
        return data[address - start : address - start + size]


class NamedCopy(NamedTuple):
    content: bytes
    warning: str | None = None  # of what became of its signature


def append(strings: bytearray, text: str) -> int:
    if not strings.endswith(b"\0"):  # a table may be empty, but offset 0 means no name
        strings.append(0)
    offset = len(strings)
    strings += text.encode() + b"\0"
    return offset


def stamp(original: bytes) -> str:
    """Left among a copy's strings. Only this tells it from the program before it was stripped."""
    return f"heedful's copy of {hashlib.sha256(original).hexdigest()[:32]}"
