"""Read source files once into the shards of a corpus, or go on where that stopped."""

from __future__ import annotations

import sqlite3
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import count, islice, takewhile, tee
from pathlib import Path
from typing import Any

from heedful.files.atomic import claimed
from heedful.files.changes import with_running_digests
from heedful.files.errors import HeedfulError, first_causes
from heedful.files.inputs import Input
from heedful.records import Error, Metrics
from heedful.source.preparing.rows import Rows, rows_of
from heedful.source.reading.inputs import reading_with
from heedful.training import shards
from heedful.training.shards import Manifest, NewShard, Notes, shard_path
from heedful.workers.executor import executor_for

_REMEMBER = "INSERT OR IGNORE INTO seen VALUES (?)"


def write_corpus(
    inputs: Iterable[Input],
    read: Callable[[Input], Any],
    out: Path,
    wanted: Manifest,
    jobs: int | None,
    scheduler: str | None,
    watch: Callable[[int, int], None] | None,
) -> list[Metrics | Error]:
    """In the workers, `read` gives a file's functions as the `wanted` type of model takes them."""
    try:
        # A temporary file, so that memory does not grow with the digests.
        with closing(sqlite3.connect("")) as seen, claimed(out):
            manifest = _begin(out, wanted)
            writer, listed = _Writer(out, seen), with_running_digests(inputs)
            done = islice(listed, writer.notes.files) if manifest.shards is None else listed
            _check_unchanged(done, writer.notes, out)
            if manifest.shards is None:
                ahead, behind = tee(listed)  # the workers read ahead
                rest = (item for item, _ in ahead)
                with (
                    executor_for(jobs, scheduler) as executor,
                    reading_with(partial(rows_of, read), rest, executor) as files,
                ):
                    for (path, rows), (_, digest) in zip(files, behind, strict=True):
                        writer.add(path, rows, digest)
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


def _check_unchanged(done: Iterable[tuple[Input, str]], notes: Notes, out: Path) -> None:
    last = deque((digest for _, digest in done), maxlen=1)
    if "".join(last) != notes.listing:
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

    def add(self, path: str, rows: Rows | HeedfulError, listing: str) -> None:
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
