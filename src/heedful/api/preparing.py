"""`prepare`: read source files once, into shards that `train name` streams."""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import count, islice, takewhile
from pathlib import Path

from heedful.api.registry import MODEL_TYPES
from heedful.files.atomic import claimed
from heedful.files.errors import HeedfulError, first_causes
from heedful.files.inputs import Input, Paths
from heedful.pipeline.reading import Options, read_input
from heedful.pipeline.sources import Sources
from heedful.records import Error, Metrics
from heedful.source.preparing.rows import CorpusFunction
from heedful.source.reading.inputs import reading_with, source_of
from heedful.source.reading.languages import PATH_MODELS
from heedful.training import shards
from heedful.training.shards import Manifest, NewShard, Notes, shard_path
from heedful.workers.executor import executor_for

PREPARED_TYPES = ("namer", *PATH_MODELS)

_REMEMBER = "INSERT OR IGNORE INTO seen VALUES (?)"
_Rows = list[tuple[bytes, str]]  # a file's functions: each one's digest, and its JSON


def prepare(
    paths: Paths,
    *,
    out: str | os.PathLike[str],
    model_type: str = "namer",
    context: bool = True,
    exclude: Iterable[str] = (),
    encoding: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    watch: Callable[[int, int], None] | None = None,
) -> list[Metrics | Error]:
    """Extract the functions under `paths` into the folder `out`, each distinct one once.

    The same call goes on from where an interrupted one stopped. Returns an `Error` for each
    unreadable file, then the counts. `watch` is told how many files and functions are done.
    """
    if model_type not in PREPARED_TYPES:
        known = ", ".join(PREPARED_TYPES)
        raise HeedfulError(f"the model type is one of {known}, not {model_type!r}")
    out, sources = Path(out), Sources(paths, exclude, encoding=encoding)
    try:
        # A temporary file, so that memory does not grow with the digests.
        with closing(sqlite3.connect("")) as seen, claimed(out):
            manifest = _begin(out, Manifest(model_type, context))
            listing = _Listing(sources.inputs())
            writer = _Writer(out, seen)
            listing.skip(writer.notes, manifest.shards is not None, out)
            if manifest.shards is None:
                read = partial(_rows_of, options=Options(context).for_type(MODEL_TYPES[model_type]))
                with (
                    executor_for(jobs, scheduler) as executor,
                    reading_with(read, listing, executor) as files,
                ):
                    for path, rows in files:
                        writer.add(path, rows, listing.digests.popleft())
                        if watch:
                            watch(writer.notes.files, writer.functions)
                writer.finish(manifest)
    except sqlite3.Error as error:
        raise HeedfulError(f"cannot keep a temporary list of functions: {error}", out) from error
    figures = {
        "files": writer.notes.files - len(writer.errors),
        "functions": writer.functions,
        "duplicates": writer.notes.duplicates,
        "shards": writer.shards,
    }
    return [*writer.errors, Metrics(figures=figures)]


def _begin(out: Path, wanted: Manifest) -> Manifest:
    if shards.is_prepared(out):
        if replace(found := shards.read_manifest(out), shards=None) != wanted:
            raise HeedfulError("was prepared with other flags; delete it, or choose another", out)
        return found
    if any(file.name[0] != "." for file in out.iterdir()):
        raise HeedfulError("is neither empty nor a prepared corpus", out)
    shards.write_manifest(out, wanted)
    return wanted


def _rows_of(item: Input, options: Options) -> _Rows:
    functions = read_input(item._replace(content=source_of(item)), options)
    assert isinstance(functions, list)
    return [(one.digest, json.dumps(CorpusFunction.of(one).to_row())) for one in functions]


class _Listing:
    """The inputs. Each that is taken adds to `digests` one of all the inputs so far."""

    def __init__(self, inputs: Iterator[Input]) -> None:
        self._inputs, self._digest = inputs, hashlib.sha256()
        self.digests: deque[str] = deque()

    def __iter__(self) -> Iterator[Input]:
        for item in self._inputs:
            stamp = None
            with suppress(OSError, ValueError):
                status = Path(item.path).stat()
                stamp = status.st_size, status.st_mtime_ns
            identity = [os.path.abspath(item.path), stamp, *filter(None, [item.encoding])]  # noqa: PTH100
            self._digest.update(json.dumps(identity).encode())
            self.digests.append(self._digest.hexdigest()[:16])
            yield item

    def skip(self, done: Notes, is_all: bool, out: Path) -> None:
        digest = ""
        for _ in self if is_all else islice(self, done.files):
            digest = self.digests.pop()
        if digest != done.listing:
            message = "was prepared from other files or in another encoding, or they have changed"
            raise HeedfulError(f"{message}; delete it, or choose another", out)


class _Writer:
    """It starts after the shards that are already there."""

    def __init__(self, folder: Path, seen: sqlite3.Connection) -> None:
        self._folder, self._seen, self._shard = folder, seen, NewShard()
        seen.execute("PRAGMA journal_mode = OFF")
        seen.execute("CREATE TABLE seen (digest INTEGER PRIMARY KEY)")
        self.notes, self.shards, self.functions = Notes(), 0, 0
        self.errors: list[Error] = []
        for path in takewhile(Path.exists, map(partial(shard_path, folder), count())):
            self.notes, digests = shards.read_notes(path)
            seen.executemany(_REMEMBER, zip(digests.tolist()))
            self.errors += [Error(path=path, message=text) for path, text in self.notes.errors]
            self.shards, self.functions = self.shards + 1, self.functions + len(digests)
        self.notes.errors, self._files_written = [], self.notes.files

    def add(self, path: str, rows: _Rows | HeedfulError, listing: str) -> None:
        self.notes.files, self.notes.listing = self.notes.files + 1, listing
        if isinstance(rows, HeedfulError):
            self.errors.append(Error(path=path, message=rows.message))
            self.notes.errors.append((path, rows.message))
            return
        fresh = [row for row in rows if self._is_new(row[0])]
        self.functions += len(fresh)
        self.notes.duplicates += len(rows) - len(fresh)
        self._shard.add_file(fresh)
        if len(self._shard) >= shards.SHARD_ROWS:
            self._write()

    def finish(self, manifest: Manifest) -> None:
        if not self.functions:
            (self._folder / shards.MANIFEST).unlink()
            raise HeedfulError(f"there are no functions in these paths{first_causes(self.errors)}")
        if self.notes.files > self._files_written:
            self._write()
        shards.write_manifest(self._folder, replace(manifest, shards=self.shards))

    def _is_new(self, digest: bytes) -> bool:
        number = int.from_bytes(digest, "little", signed=True)
        return self._seen.execute(_REMEMBER, (number,)).rowcount == 1

    def _write(self) -> None:
        self._shard.write(shard_path(self._folder, self.shards), self.notes)
        self._shard, self.shards = NewShard(), self.shards + 1
        self.notes.errors, self._files_written = [], self.notes.files
