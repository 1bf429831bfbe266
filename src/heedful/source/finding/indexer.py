"""Keep the index of some paths up to date, reading only the files that changed."""

from __future__ import annotations

import hashlib
import os
import time
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from heedful.api.models import ModelLike, load_describer, load_lexicon, portable
from heedful.files.errors import HeedfulError, cause_of
from heedful.files.inputs import Input
from heedful.files.release import release_digest
from heedful.pipeline.sources import Sources
from heedful.records import Error
from heedful.source.describing.reader import reading_functions
from heedful.source.finding.index import Index
from heedful.source.finding.store import Entry, index_path, load_index, save_index
from heedful.source.reading.inputs import source_of
from heedful.workers.executor import executor_for
from heedful.workers.reading import in_chunks

if TYPE_CHECKING:
    from heedful.source.describing.describer import Describer
    from heedful.source.describing.reader import DescriberInput

# A file system may give two writes this close the same time.
_SAME_TIME_NS = 2 * 10**9


@dataclass
class Indexed:
    index: Index
    entries: dict[str, Entry]  # by real path, in the order of the rows
    shown: list[str]  # each entry's path, as it was typed
    errors: list[Error]

    def paths_of(self, rows: Iterable[int]) -> list[str]:
        ends = [entry.end for entry in self.entries.values()]
        return [self.shown[bisect_right(ends, row)] for row in rows]


class _File(NamedTuple):
    item: Input
    stamp: str
    digest: str


class Indexer:
    """It loads torch only if a file has changed."""

    def __init__(
        self, model: ModelLike | None, jobs: int | None, device: str, scheduler: str | None = None
    ) -> None:
        self._embed, self._jobs, self._scheduler = _Embedder(model, device), jobs, scheduler
        self.lexicon = load_lexicon(model)
        self._empty = Index.of([], [], self.lexicon.width)

    def index(self, sources: Sources, keep: bool = True) -> Indexed:
        place = index_path(
            [
                sorted(map(os.path.realpath, sources.paths)),
                sources.exclude,
                self.lexicon.fingerprint,
            ]
        )
        old, known = load_index(place) or (self._empty, {})

        files, errors = {}, []
        for real, item in sources.by_real_path():
            try:
                files[real] = _examine(item, known.get(real))
            except (OSError, ValueError, HeedfulError) as error:
                errors.append(Error(path=item.path, message=cause_of(error)))
        changed = [
            r for r, file in files.items() if r not in known or known[r].digest != file.digest
        ]
        fresh = dict(zip(changed, self._read([files[real].item for real in changed]), strict=True))

        entries: dict[str, Entry] = {}
        size = 0
        for real, (_, stamp, digest) in files.items():
            if isinstance(part := fresh.get(real), Error):
                errors.append(part)
            else:
                count = known[real].end - known[real].start if part is None else part.size
                entries[real] = Entry(stamp, digest, size, size := size + count)
        index = old
        if entries != known:
            parts = [fresh.get(real) or old.rows(*known[real][2:]) for real in entries]
            index = Index.joined([self._empty, *(p for p in parts if isinstance(p, Index))])
            if keep and (entries or known):
                save_index(place, index, entries)
        return Indexed(index, entries, [files[real].item.path for real in entries], errors)

    def _read(self, items: Sequence[Input]) -> Iterator[Index | Error]:
        if not items:
            return
        with (
            executor_for(self._jobs, self._scheduler) as executor,
            reading_functions(items, executor, searchable=True) as files,
        ):
            embed = self._embed
            if executor.is_remote:
                embed = _Embedder(portable(embed.model), embed.device)
            for chunk in executor.run(partial(embed, self.lexicon.width), in_chunks(files)):
                yield from chunk


@dataclass
class _Embedder:
    model: ModelLike | None
    device: str

    @cached_property
    def _describer(self) -> Describer:
        return load_describer(self.model, self.device)

    def __call__(
        self, width: int, files: list[tuple[str, list[DescriberInput] | HeedfulError]]
    ) -> list[Index | Error]:
        features = [s.features for _, found in files if isinstance(found, list) for s in found]
        embeddings = iter(self._describer.embed(features) if features else ())
        return [
            Error(path=path, message=found.message)
            if isinstance(found, HeedfulError)
            else Index.of(found, [next(embeddings) for _ in found], width)
            for path, found in files
        ]


def _examine(item: Input, known: Entry | None) -> _File:
    """Reads the file only if its size or times differ from the known ones."""
    # What a file gives also depends on the readers, and on how it is decoded.
    stamp, reader = "", f"{release_digest()[:8]} {item.encoding}"
    if item.content is None:
        status = os.stat(item.path)  # noqa: PTH116 (far faster)
        if time.time_ns() - status.st_ctime_ns > _SAME_TIME_NS:
            stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {reader}"
    if known and stamp and stamp == known.stamp:
        return _File(item, stamp, known.digest)
    return _File(item, stamp, f"{hashlib.sha256(source_of(item)).hexdigest()[:24]} {reader}")
