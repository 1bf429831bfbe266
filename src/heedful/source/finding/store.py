"""An index on disk: one safetensors file, with a version, a checksum and a list of source files."""

from __future__ import annotations

import hashlib
import json
import logging
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from heedful.files.atomic import make_folder, replacing
from heedful.files.cache import cache_folder, sweep
from heedful.files.changes import Version
from heedful.files.errors import HeedfulError
from heedful.runtime.folder import check_version
from heedful.source.finding.index import Index

FORMAT_VERSION = 2

_log = logging.getLogger("heedful")


class Entry(NamedTuple):
    """A source file as it was when it was read."""

    version: Version
    start: int  # its rows
    end: int

    @property
    def size(self) -> int:
        return self.end - self.start


def index_path(key: object) -> Path:
    digest = hashlib.sha256(json.dumps(key).encode()).hexdigest()
    return cache_folder() / f"index-{digest[:20]}.safetensors"


def load_index(path: Path) -> tuple[Index, dict[str, Entry]] | None:
    """With its entries by real path. None if there is no index, or a damaged one."""
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises if the folder is closed)
        return None
    with suppress(OSError):
        os.utime(path)  # so that it is not swept
    try:
        with safe_open(path, "np") as file:
            metadata = file.metadata()
            check_version(version := int(metadata["format_version"]), FORMAT_VERSION, path)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if _checksum(arrays) != metadata["checksum"]:
            raise ValueError
        if version == 1:  # another release wrote it, so its files are read again before use
            arrays["symbol_starts"] = np.zeros_like(arrays["label_starts"])
            arrays["symbols"] = np.zeros(0, np.uint16)
            arrays["kinds"] = np.zeros(len(arrays["lines"]), np.uint8)
        entries = json.loads(arrays.pop("entries").tobytes()).items()
        return Index(**arrays), {real: Entry(Version(*one[:2]), *one[2:]) for real, one in entries}
    except (OSError, SafetensorError, KeyError, TypeError, ValueError):
        _log.warning("warning: the index %a is damaged, so it is being rebuilt", str(path))
        return None


def save_index(path: Path, index: Index, entries: Mapping[str, Entry]) -> None:
    """A cache that cannot be written costs only time."""
    arrays = {name: np.ascontiguousarray(array) for name, array in index._asdict().items()}
    flat = {real: [*version, *rows] for real, (version, *rows) in entries.items()}
    arrays["entries"] = np.frombuffer(json.dumps(flat).encode(), np.uint8)
    metadata = {"format_version": str(FORMAT_VERSION), "checksum": _checksum(arrays)}
    try:
        make_folder(path.parent)
        sweep(path.parent, "index-*.safetensors")
        with replacing(path, mode=0o600) as file:  # it holds the names in private code
            file.write(safetensors.numpy.save(arrays, metadata))
    except HeedfulError as error:
        _log.warning("warning: the index is not kept: %a", str(error))


def _checksum(arrays: Mapping[str, np.ndarray]) -> str:
    total = 0
    for name, array in sorted(arrays.items()):
        total = crc32(
            array.ravel().data, crc32(f"{name}{array.dtype}{array.shape}".encode(), total)
        )
    return str(total)
