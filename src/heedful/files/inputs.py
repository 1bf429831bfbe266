"""A file that a run is to read."""

from __future__ import annotations

import os
from collections.abc import Iterable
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


def arguments_of(paths: Paths) -> list[str]:
    return [os.fspath(one) for one in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
