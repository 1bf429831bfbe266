"""A file that a run is to read."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeAlias

from heedful.files.decoding import MEGABYTE
from heedful.files.errors import HeedfulError

Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

PROGRAM_STARTS = {
    "elf": re.compile(rb"\x7fELF"),
    "pe": re.compile(rb"(?s)MZ.{0,61}\0"),  # text may begin with these letters too
    # Where a universal file counts its slices, a Java class has its version, which is at least 45.
    "macho": re.compile(
        rb"[\xce\xcf]\xfa\xed\xfe|\xfe\xed\xfa[\xce\xcf]|\xca\xfe\xba[\xbe\xbf]\0\0\0[\x01-\x2c]"
    ),
}
MAX_PROGRAM_BYTES = 512 * MEGABYTE


class Input(NamedTuple):
    path: str
    content: bytes | HeedfulError | None = None  # None: read it from the path
    encoding: str | None = None
    debug_files: tuple[tuple[str, bytes], ...] | None = None  # by path, for another machine
    project: bytes = b""  # what the other files of its project say about it

    @property
    def size(self) -> int:
        """About how many bytes a reader will get."""
        if self.content is None:
            with suppress(OSError, ValueError):
                return Path(self.path).stat().st_size * (8 if self.path.endswith(".gz") else 1)
        return len(self.content) if isinstance(self.content, bytes) else 0


def is_machine_code(start: bytes) -> bool:
    return any(magic.match(start) for magic in PROGRAM_STARTS.values())


def arguments_of(paths: Paths) -> list[str]:
    return [os.fspath(one) for one in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
