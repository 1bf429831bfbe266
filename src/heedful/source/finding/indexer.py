"""Keep the index of some paths up to date, reading only the files that changed."""

from __future__ import annotations

import time
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from heedful.files.changes import version_of
from heedful.files.errors import HeedfulError, cause_of
from heedful.files.inputs import Input
from heedful.records import Error
from heedful.source.describing.describer import Describer
from heedful.source.describing.reader import DescriberInput, reading_functions
from heedful.source.finding.index import Index
from heedful.source.finding.kinds import Kind, holds_tests
from heedful.source.finding.lexicon import Lexicon
from heedful.source.finding.store import Entry, index_path, load_index, save_index
from heedful.source.reading.inputs import source_of
from heedful.workers.executor import executor_for
from heedful.workers.reading import in_chunks

# A run that is killed saves nothing, so a long one saves as it goes, ever more rarely.
FIRST_SAVE_SECONDS = 10.0


@dataclass
class Indexed:
    index: Index
    entries: dict[str, Entry]  # by real path, in the order of the rows
    inputs: list[Input]  # of each entry, with its path as it was typed
    errors: list[Error]

    @property
    def shown(self) -> list[str]:
        return [item.path for item in self.inputs]

    def inputs_of(self, rows: Iterable[int]) -> list[Input]:
        ends = [entry.end for entry in self.entries.values()]
        return [self.inputs[bisect_right(ends, row)] for row in rows]

    def paths_of(self, rows: Iterable[int]) -> list[str]:
        return [item.path for item in self.inputs_of(rows)]

    def function_vectors(self) -> tuple[list[str], np.ndarray]:
        """The `path:line:name` and the vector of each function that `name` lists."""
        index, rows = self.index, np.flatnonzero(~self.index.has(Kind.MEMBER)).tolist()
        places = zip(rows, self.paths_of(rows), strict=True)
        labels = [f"{path}:{index.lines[row, 0]}:{index.label(row)[2]}" for row, path in places]
        return labels, index.vectors[rows]


@dataclass
class Indexer:
    """It loads the describer only if a file has changed. A cluster is sent `load`."""

    lexicon: Lexicon
    load: Callable[[], Describer]
    jobs: int | None = None
    scheduler: str | None = None

    def index(
        self,
        inputs: Iterable[tuple[str, Input]],
        searched: Sequence[str] = (),
        exclude: Sequence[object] = (),
    ) -> Indexed:
        """Of inputs by their real paths. Given the real paths that were `searched`, it is kept."""
        place = index_path([searched, exclude, self.lexicon.fingerprint])
        old, known = load_index(place) or (Index.of([], [], self.lexicon.width), {})

        files, versions, changed, errors = {}, {}, {}, []
        for real, item in inputs:
            before = known[real].version if real in known else None
            try:
                versions[real] = version = version_of(item, source_of, before)
            except (OSError, ValueError, HeedfulError) as error:
                errors.append(Error(path=item.path, message=cause_of(error)))
            else:
                files[real] = item
                if before is None or before.digest != version.digest:
                    changed[real] = item
        fresh: dict[str, Index] = {}

        def keep() -> tuple[Index, dict[str, Entry]]:
            """All that is up to date so far."""
            entries, size = {}, 0
            for real, version in versions.items():
                if real in fresh or real not in changed:
                    count = fresh[real].size if real in fresh else known[real].size
                    entries[real] = Entry(version, size, size := size + count)
            if entries == known:
                return old, known
            parts = (fresh.get(real) or old.rows(*known[real][1:]) for real in entries)
            index = Index.joined([old.rows(0, 0), *parts])
            if searched:
                save_index(place, index, entries)
            return index, entries

        started, wait = time.monotonic(), FIRST_SAVE_SECONDS
        try:
            for real, part in zip(changed, self._read(list(changed.values())), strict=True):
                if isinstance(part, Error):
                    errors.append(part)
                    continue
                flag = int(Kind.TEST) * holds_tests(real, searched)
                fresh[real] = part._replace(kinds=part.kinds | flag)
                if (spent := time.monotonic() - started) > wait:
                    keep()
                    wait = spent + max(FIRST_SAVE_SECONDS, spent / 4)
        finally:
            index, entries = keep()
        return Indexed(index, entries, [files[real] for real in entries], errors)

    def _read(self, items: Sequence[Input]) -> Iterator[Index | Error]:
        if not items:
            return
        with (
            executor_for(self.jobs, self.scheduler) as executor,
            reading_functions(items, executor, searchable=True) as files,
        ):
            for chunk in executor.run(_Embedder(self.load, self.lexicon.width), in_chunks(files)):
                yield from chunk


@dataclass
class _Embedder:
    load: Callable[[], Describer]
    width: int

    @cached_property
    def _describer(self) -> Describer:
        return self.load()

    def __call__(
        self, files: list[tuple[str, list[DescriberInput] | HeedfulError]]
    ) -> list[Index | Error]:
        features = [s.features for _, found in files if isinstance(found, list) for s in found]
        embeddings = iter(self._describer.embed(features) if features else ())
        return [
            Error(path=path, message=found.message)
            if isinstance(found, HeedfulError)
            else Index.of(found, [next(embeddings) for _ in found], self.width)
            for path, found in files
        ]
