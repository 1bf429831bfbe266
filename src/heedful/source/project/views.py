"""Each file's view of one project: from the last run if no file has changed, or else skimmed."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import PurePath
from typing import Any

from heedful.files.cache import ResultCache
from heedful.files.changes import version_of
from heedful.files.decoding import MEGABYTE
from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input
from heedful.source.project.index import ProjectIndex, rows_of
from heedful.source.project.skimming import Skim
from heedful.source.reading.containers import code_in
from heedful.source.reading.groups import Groups
from heedful.source.reading.inputs import source_of
from heedful.source.reading.parsing import normalised
from heedful.workers.pool import available_cores, chunks_of, in_pool

# Less is skimmed here sooner than workers could start.
WORTH_WORKERS = 3 * MEGABYTE
_FILES_A_TASK, _FILES_AN_ENTRY, _SECONDS_A_TASK = 4, 64, 120
_UNREADABLE = (OSError, ValueError, HeedfulError)  # its reader will report that


def absolute(path: str) -> PurePath:
    """With a stand-in for any byte that is not text, which the database would refuse."""
    return PurePath(os.path.abspath(path).encode(errors="replace").decode())  # noqa: PTH100


def views_of(
    files: Sequence[Input], family: str, groups: Groups, jobs: int | None, cache: bool
) -> Generator[bytes, None, None]:
    store, digest = ResultCache("projects", sorted(groups)), _digest(files) if cache else ""
    index = None
    with ExitStack() as opened:
        for some in chunks_of(enumerate(files), _FILES_AN_ENTRY):
            place = store.place(str(absolute(some[0][1].path)).encode())
            if cache and (kept := store.get(place)) and kept[0] == digest:
                yield from map(bytes.fromhex, kept[1:])
                continue
            if index is None:
                index = opened.enter_context(closing(ProjectIndex(family, groups)))
                index.fill(_skimmed(files, family, groups, jobs))
                cache = cache and digest == _digest(files)  # none was edited meanwhile
            views = [index.view(number, absolute(item.path)) for number, item in some]
            if cache:
                store.put(place, [digest, *(view.hex() for view in views)])
            yield from views


def _digest(files: Iterable[Input]) -> str:
    whole = hashlib.sha256()
    for item in files:
        whole.update(f"{absolute(item.path)}\0".encode())
        with suppress(*_UNREADABLE):
            whole.update(version_of(item, source_of).digest.encode())
    return whole.hexdigest()


def _skimmed(
    files: Sequence[Input], family: str, groups: Groups, jobs: int | None
) -> Iterator[tuple[str, list[Any]]]:
    skim, tasks = partial(_skim, family, groups), chunks_of(enumerate(files), _FILES_A_TASK)
    if (jobs or available_cores()) == 1 or sum(item.size for item in files) < WORTH_WORKERS:
        for some in tasks:
            yield from skim(some)
        return
    with in_pool(skim, tasks, lambda _: _SECONDS_A_TASK, jobs) as results:
        for _, found in results:
            yield from () if isinstance(found, HeedfulError) else found


def _skim(
    family: str, groups: Groups, files: list[tuple[int, Input]]
) -> list[tuple[str, list[Any]]]:
    found: list[tuple[str, list[Any]]] = []
    for number, item in files:
        path = absolute(item.path)
        with suppress(*_UNREADABLE):
            text = normalised(code_in(item.path, source_of(item), item.encoding).text)
            found += rows_of(number, path, Skim(text, path, family), groups).items()
    return found
