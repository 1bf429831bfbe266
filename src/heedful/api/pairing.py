"""`diff`."""

from __future__ import annotations

import os

from heedful.pipeline.pairing import diff_files
from heedful.records import FunctionPair


def diff(
    old: str | os.PathLike[str], new: str | os.PathLike[str], *, jobs: int | None = None
) -> list[FunctionPair]:
    """Pair the functions of two builds of an executable, one to one. Neither needs symbols.

    The changed ones come first, the most telling at the top; then those that were added, those that
    were removed, and those that are the same. `write_symbols(new, pairs, out)` carries names over.
    """
    return diff_files(os.fspath(old), os.fspath(new), jobs)
