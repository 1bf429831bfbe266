"""Keep the index of some paths up to date, reading only the files that changed."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from heedful.files.changes import version_of
from heedful.files.errors import HeedfulError, cause_of
from heedful.files.inputs import Input
from heedful.records import Error
from heedful.source.describing.describer import Describer
from heedful.source.describing.reader import DescriberInput, reading_functions
from heedful.source.finding.index import Index
from heedful.source.finding.lexicon import Lexicon
from heedful.source.finding.store import Entry, index_path, load_index, save_index
from heedful.source.reading.inputs import source_of
from heedful.workers.executor import executor_for
from heedful.workers.reading import in_chunks


@dataclass
class Indexed:
    index: Index
    entries: dict[str, Entry]  # by real path, in the order of the rows
    shown: list[str]  # each entry's path, as it was typed
    errors: list[Error]

    def paths_of(self, rows: Iterable[int]) -> list[str]:
        ends = [entry.end for entry in self.entries.values()]
        return [self.shown[bisect_right(ends, row)] for row in rows]

    def labels(self) -> list[str]:
        """Each function's `path:line:name`."""
        index, paths = self.index, enumerate(self.paths_of(range(self.index.size)))
        return [f"{path}:{index.lines[row, 0]}:{index.label(row)[2]}" for row, path in paths]


@dataclass
class Indexer:
    """It loads the describer only if a file has changed. A cluster is sent `load`."""

    lexicon: Lexicon
    load: Callable[[], Describer]
    jobs: int | None = None
    scheduler: str | None = None

    def index(self, inputs: Iterable[tuple[str, Input]], key: Sequence[object] = ()) -> Indexed:
        """Of inputs by their real paths. With a `key`, it is kept for the next run."""
        place = index_path([*key, self.lexicon.fingerprint])
        empty = Index.of([], [], self.lexicon.width)
        old, known = load_index(place) or (empty, {})

        files, changed, errors = {}, {}, []
        for real, item in inputs:
            before = known[real].version if real in known else None
            try:
                files[real] = item.path, (version := version_of(item, source_of, before))
            except (OSError, ValueError, HeedfulError) as error:
                errors.append(Error(path=item.path, message=cause_of(error)))
            else:
                if before is None or before.digest != version.digest:
                    changed[real] = item
        fresh = dict(zip(changed, self._read(list(changed.values())), strict=True))

        entries: dict[str, Entry] = {}
        size = 0
        for real, (_, version) in files.items():
            if isinstance(part := fresh.get(real), Error):
                errors.append(part)
            else:
                count = known[real].end - known[real].start if part is None else part.size
                entries[real] = Entry(version, size, size := size + count)
        index = old
        if entries != known:
            parts = [fresh.get(real) or old.rows(*known[real][1:]) for real in entries]
            index = Index.joined([empty, *(p for p in parts if isinstance(p, Index))])
            if key:
                save_index(place, index, entries)
        return Indexed(index, entries, [files[real][0] for real in entries], errors)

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
