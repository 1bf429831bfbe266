"""One head's attention as a picture, with its tokens along the sides."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterable
from typing import TYPE_CHECKING

from heedful.report.safe import printable

if TYPE_CHECKING:
    import numpy as np

_COLOUR, _LEVELS = bytes((224, 108, 0)), 32


def cell_size(keys: int) -> int:
    """In pixels."""
    return max(10, min(22, 480 // keys))


def axis(tokens: Iterable[str]) -> str:
    return "\n".join(printable(token).strip()[:14] or "␣" for token in tokens)


def png(weights: np.ndarray) -> bytes:
    """One pixel a weight, in one colour whose opacity suits light and dark pages."""
    levels = (weights.clip(0, 1) ** 0.6 * (_LEVELS - 1) + 0.5).astype("uint8")
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", *levels.shape[::-1], 8, 3, 0, 0, 0),
        b"PLTE": _COLOUR * _LEVELS,
        b"tRNS": bytes(255 * level // (_LEVELS - 1) for level in range(_LEVELS)),
        b"IDAT": zlib.compress(b"".join(b"\0" + row.tobytes() for row in levels)),
        b"IEND": b"",
    }
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))
        for name, body in chunks.items()
    )
