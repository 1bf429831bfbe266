"""Results kept between runs. A cache that is damaged or cannot be written costs only time."""

from __future__ import annotations

import hashlib
import json
import logging
import os
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from heedful.files.atomic import make_folder, replacing
from heedful.files.errors import HeedfulError

UNUSED_DAYS = 30

_log = logging.getLogger("heedful")
_warned_of: set[Path] = set()  # one run has several caches in the same folder


def cache_folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(os.environ.get("HEEDFUL_CACHE") or Path(home, "heedful"))


def sweep(folder: Path, pattern: str = "*") -> None:
    """Where a run writes, it also deletes what has not been used for long."""
    oldest = time.time() - UNUSED_DAYS * 24 * 3600
    with suppress(OSError):  # another run may be sweeping too
        for file in folder.glob(pattern):
            if file.stat().st_mtime < oldest:
                file.unlink()


class ResultCache:
    """JSON values in a file each, so that runs can share them without locks.

    `settings` is whatever a value depends on besides the parts of its key.
    """

    def __init__(self, name: str, settings: object) -> None:
        self._folder, self._settings = cache_folder() / name, json.dumps(settings).encode()
        self._swept: set[Path] = set()
        self._is_writable = True

    def place(self, *parts: bytes) -> Path:
        key = hashlib.sha256(b"\0".join([self._settings, *parts])).hexdigest()
        return self._folder / key[:2] / key[2:40]

    def get(self, place: Path) -> Any:
        """None if it is missing or damaged."""
        with suppress(ValueError):
            return json.loads(self.read(place))

    def put(self, place: Path, value: object) -> None:
        self.write(place, json.dumps(value).encode())

    def read(self, place: Path) -> bytes:
        """Empty if it is missing or damaged."""
        with suppress(OSError):
            os.utime(place)
        with suppress(OSError, zlib.error):
            return zlib.decompress(place.read_bytes())
        return b""

    def write(self, place: Path, content: bytes, level: int = 1) -> None:
        if not self._is_writable:
            return
        try:
            if place.parent not in self._swept:
                self._swept.add(place.parent)
                make_folder(place.parent)
                sweep(place.parent)
            # Private, as it holds the names in private code. Its checksum stands in for a sync.
            with replacing(place, mode=0o600, durable=False) as file:
                file.write(zlib.compress(content, level))
        except HeedfulError as error:
            self._is_writable = False
            if (root := self._folder.parent.absolute()) not in _warned_of:
                _warned_of.add(root)
                _log.warning("warning: results are not kept for the next run: %a", str(error))
