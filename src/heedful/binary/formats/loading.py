"""Any executable to its images. Call this in a worker: LIEF can crash on damaged files."""

from __future__ import annotations

import warnings
from collections.abc import Callable

import lief

from heedful.binary.formats import elf, macho, pe
from heedful.binary.formats.debug_files import DebugFiles, debug_files
from heedful.binary.formats.image import Image
from heedful.binary.formats.magic import format_of, other_format
from heedful.files.errors import HeedfulError

_LOADERS: dict[str, Callable[[bytes, DebugFiles], list[Image]]] = {
    "elf": elf.load,
    "pe": pe.load,
    "macho": macho.load,
}


def load(content: bytes, path: str | None = None, found: DebugFiles | None = None) -> list[Image]:
    """One image for each processor that the file holds code for.

    Debug files are sought beside `path`, unless they were `found` already.
    """
    if (name := format_of(content)) is None:
        raise HeedfulError(f"not supported: {other_format(content) or 'not an executable'}")
    lief.logging.disable()
    # LIEF warns of each value that it does not know, and a damaged file has thousands.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return _LOADERS[name](content, found or (debug_files(content, path) if path else {}))
