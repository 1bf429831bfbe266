"""Rust's panic locations, which tell the file that a function was written in."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

from heedful.binary.facts.fact import number_at
from heedful.binary.formats.image import Image
from heedful.binary.program import Routine

_MAX_PATH = 1024
# As rustup's builds have them, and those of distributions, which unpack a release's source.
_STANDARD = re.compile(
    r"/rustc/|/rust/deps/|library/|src/lib(core|std|alloc)/|.*/rustlib/src/"
    r"|(.*/)?rustc-[\w.+-]+/(library|vendor|src/lib\w+)/"
)


def is_standard(file: str) -> bool:
    """Whether it is the standard library's, or one of the crates that come with that."""
    return bool(_STANDARD.match(file.replace("\\", "/")))


def source_files(image: Image, routines: Sequence[Routine]) -> dict[int, str]:
    """Such as `src/main.rs:12`. The standard library is inlined everywhere, so it comes last."""

    @cache
    def location(address: int) -> tuple[str, int] | None:
        address = image.pointers.get(address, 0) if address in image.loader_slots else address
        length = number_at(image, address + image.word, image.word)
        if address not in image.pointers or length > _MAX_PATH:
            return None
        path = image.read(image.pointers[address], length).decode(errors="replace").rstrip("\0")
        line = number_at(image, address + 2 * image.word, 4)
        return (path, line) if path.endswith(".rs") and path.isprintable() and line else None

    files = {}
    for routine in routines:
        if found := list(filter(None, map(location, routine.data))):
            own = [one for one in found if not is_standard(one[0])] or found
            path = Counter(path for path, _ in own).most_common(1)[0][0]
            files[routine.address] = f"{path}:{min(line for p, line in own if p == path)}"
    return files
