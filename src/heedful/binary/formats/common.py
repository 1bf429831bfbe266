"""The steps that the loaders share."""

from __future__ import annotations

import zlib
from collections.abc import Iterable

import lief
import numpy as np

from heedful.binary.formats import unwind
from heedful.binary.formats.image import Image, Names
from heedful.files.errors import HeedfulError

lief.disable_leak_warning()  # the command skips the last collection, which LIEF takes for a leak

_UPX = b"UPX!"


def text(name: str | bytes) -> str:
    """LIEF gives bytes for a name that is not UTF-8."""
    return name if isinstance(name, str) else name.decode(errors="replace")


def by_address(symbols: Iterable[tuple[int, str]]) -> Names:
    names: dict[int, dict[str, None]] = {}
    for address, name in symbols:
        if name:
            names.setdefault(address, {})[name] = None
    return {address: list(found) for address, found in names.items()}


def packed_with(packer: str) -> HeedfulError:
    remedy = "unpack it with `upx -d`" if packer == "UPX" else "unpack it first"
    return HeedfulError(f"not supported: packed with {packer}; {remedy}")


def refuse_overlap(sizes: Iterable[int], content: bytes) -> None:
    """Each region is a copy, so a small file could otherwise fill the memory."""
    if sum(sizes) > 2 * len(content):
        raise HeedfulError("damaged: its segments overlap")


def refuse_packed(image: Image, content: bytes) -> None:
    if _UPX in content[:1024] or _UPX in content[-64:]:
        raise packed_with("UPX")
    if not image.code:
        raise HeedfulError("it holds no machine code (only debug information or data, perhaps)")
    start, end = max(image.code, key=lambda span: span[1] - span[0])
    places = range(start, end, max(4096, (end - start) // 64))
    sample = b"".join(image.read(place, min(4096, end - place)) for place in places)
    # Machine code shrinks by half. What does not shrink is compressed or encrypted already.
    if len(sample) >= 4096 and len(zlib.compress(sample, 1)) > 0.9 * len(sample):
        raise HeedfulError("not supported: its code is packed or encrypted; unpack it first")


def word_at(image: Image, address: int) -> int:
    return int.from_bytes(image.read(address, image.word), "little")


def read_frames(image: Image, address: int, size: int) -> list[unwind.Range]:
    return list(unwind.function_ranges(image.read(address, size), address, image.word))


def add_frames(image: Image, ranges: list[unwind.Range]) -> None:
    image.unwind |= {start: end for start, end, _ in ranges if start < end and image.is_code(start)}
    image.framed |= {one.start for one in ranges if one.has_frame}


def find_plain_pointers(image: Image) -> None:
    """Without relocations, any aligned word that falls inside the program may be a pointer."""
    low = min(region.start for region in image.regions)
    high, size = min(max(region.end for region in image.regions), 1 << 63), image.word
    for start, _, data, _ in image.regions:
        skip = min(-start % size, len(data))
        words = np.frombuffer(data, f"<u{size}", (len(data) - skip) // size, skip).astype("u8")
        for index in np.flatnonzero((words >= low) & (words < high)).tolist():
            if not image.is_code(address := start + skip + size * index):
                image.pointers[address] = int(words[index])
