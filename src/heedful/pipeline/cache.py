"""Keep each file's named functions, so that the next run reads only the files that changed."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import tee
from pathlib import Path, PurePath
from typing import Any

import msgspec

from heedful.binary.formats.debug_files import debug_files
from heedful.files.cache import ResultCache
from heedful.files.changes import version_of
from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input
from heedful.pipeline.naming import FileRecords, Named
from heedful.pipeline.reading import content_of


def remembered(
    inputs: Iterable[Input],
    name: Callable[[Iterable[Input]], Generator[Named, None, None]],
    cache: ResultCache,
) -> Iterator[Named]:
    """What `name(inputs)` gives. If every file is known, `name` never starts."""
    places = ((item, place_of(item, cache)) for item in inputs)
    ahead, behind = tee((item, at, at is not None and os.path.exists(at)) for item, at in places)  # noqa: PTH110
    with closing(name(item for item, _, is_known in ahead if not is_known)) as named:
        for item, place, is_known in behind:
            if place and is_known and (known := _restored(cache.get(place), item.path)) is not None:
                yield known
                continue
            (found,) = name([item]) if is_known else [next(named)]  # a known one was damaged
            if (
                place and isinstance(found, FileRecords) and place == place_of(item, cache)
            ):  # unchanged
                cache.put(place, msgspec.to_builtins(found))
            yield found


def place_of(item: Input, cache: ResultCache) -> Path | None:
    """Of its folder, a file's results depend only on its debug files or its project."""
    with suppress(OSError, ValueError, HeedfulError):  # its reader will report that
        content = content_of(item)
        digest = version_of(item, lambda _: content).digest
        beside = (hashlib.sha256(one).digest() for one in debug_files(content, item.path).values())
        name = os.fsencode(PurePath(item.path).name)
        return cache.place(name, digest.encode(), item.project, *beside)
    return None


def _restored(stored: Any, path: str) -> FileRecords | None:
    try:
        unparsed, functions, judged = msgspec.convert(stored, FileRecords)
    except msgspec.ValidationError:
        return None
    unparsed = [replace(one, path=path) for one in unparsed]
    return FileRecords(unparsed, [replace(one, path=path) for one in functions], judged)
