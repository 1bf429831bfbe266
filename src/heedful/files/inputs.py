"""A file that a run is to read."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeAlias

from heedful.files.decoding import MEGABYTE
from heedful.files.errors import HeedfulError

Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

ELF_MAGIC = b"\x7fELF"
MAX_PROGRAM_BYTES = 512 * MEGABYTE


class Input(NamedTuple):
    path: str
    content: bytes | HeedfulError | None = None  # None: read it from the path
    encoding: str | None = None

    @property
    def size(self) -> int:
        """About how many bytes a reader will get."""
        if self.content is None:
            with suppress(OSError, ValueError):
                return Path(self.path).stat().st_size * (8 if self.path.endswith(".gz") else 1)
        return len(self.content) if isinstance(self.content, bytes) else 0


def arguments_of(paths: Paths) -> list[str]:
    return [os.fspath(one) for one in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
