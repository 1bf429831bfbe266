"""Tell whether a file has changed: by its size and times if they can, or else by its content."""

from __future__ import annotations

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from heedful.files.inputs import Input
from heedful.files.release import release_digest

# A file system may give two writes this close the same time.
_SAME_TIME_NS = 2 * 10**9


class Version(NamedTuple):
    """A file has not changed if its digest has not."""

    stamp: str  # its size and times; empty if it was too fresh for them to show a change
    digest: str  # of its content, and of how that is read


def version_of(
    item: Input, content_of: Callable[[Input], bytes], known: Version | None = None
) -> Version:
    """Reads the file only if its size or times differ from the known ones."""
    # What a file gives also depends on the readers, and on how it is decoded.
    stamp, reader = "", f"{release_digest()[:8]} {item.encoding}"
    if item.content is None:
        status = os.stat(item.path)  # noqa: PTH116 (far faster)
        if time.time_ns() - status.st_ctime_ns > _SAME_TIME_NS:
            stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {reader}"
    if known and stamp and stamp == known.stamp:
        return known
    return Version(stamp, f"{hashlib.sha256(content_of(item)).hexdigest()[:24]} {reader}")


def with_running_digests(inputs: Iterable[Input]) -> Iterator[tuple[Input, str]]:
    """Each input, with one digest of its path, size and time and of all those before it.

    It reads no file, for a corpus may be huge. Prepared corpora store these digests.
    """
    digest = hashlib.sha256()
    for item in inputs:
        stamp = None
        with suppress(OSError, ValueError):
            status = os.stat(item.path)  # noqa: PTH116
            stamp = status.st_size, status.st_mtime_ns
        identity = [os.path.abspath(item.path), stamp, *filter(None, [item.encoding])]  # noqa: PTH100
        digest.update(json.dumps(identity).encode())
        yield item, digest.hexdigest()[:16]
