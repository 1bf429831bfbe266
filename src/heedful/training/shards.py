"""A prepared corpus on disk: a manifest, and shards that hold blocks of JSON rows.

A block is the unit of shuffling. It is compressed by itself, and holds whole source files.
"""

from __future__ import annotations

import json
import operator
import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from heedful.files.atomic import replacing
from heedful.files.errors import HeedfulError, cause_of
from heedful.runtime.folder import check_version, read_json

FORMAT_VERSION = 1
MANIFEST = "heedful-corpus.json"
BLOCK_ROWS, SHARD_ROWS = 256, 16_384  # each is closed by the file that reaches this
MAX_BLOCK_BYTES = 1 << 30

Count = Annotated[int, msgspec.Meta(ge=0)]


@dataclass
class Manifest:
    model_type: str
    context: bool
    shards: int | None = None  # until it is finished
    groups: list[str] = field(default_factory=list)  # of optional features, that its rows have


@dataclass
class Notes:
    """What a shard says about the run that wrote it, so that the next can go on from there."""

    files: Count = 0  # read so far, in this shard and those before it
    listing: str = ""  # a digest of their paths, sizes and times
    duplicates: Count = 0  # left out so far
    errors: list[tuple[str, str]] = field(default_factory=list)  # of this shard's files


def is_prepared(path: str | Path) -> bool:
    return os.path.isfile(os.path.join(path, MANIFEST))  # noqa: PTH113, PTH118 (they never raise)


def read_manifest(folder: Path) -> Manifest:
    fields = read_json(path := folder / MANIFEST)
    with damage_blamed_on(path):
        check_version(fields.pop("format_version"), FORMAT_VERSION, path)
        manifest = Manifest(**fields)
        operator.index(manifest.shards or 0)
    return manifest


def write_manifest(folder: Path, manifest: Manifest) -> None:
    with replacing(folder / MANIFEST) as file:
        fields = {"format_version": FORMAT_VERSION, **asdict(manifest)}
        file.write(json.dumps(fields, indent=2).encode() + b"\n")


def shard_path(folder: Path, number: int) -> Path:
    return folder / f"shard-{number:05}.safetensors"


class NewShard:
    def __init__(self) -> None:
        self._blocks: list[bytes] = []
        self._rows: list[int] = []  # of each block
        self._digests: list[bytes] = []
        self._files: list[str] = []  # of the open block

    def __len__(self) -> int:
        return len(self._digests)

    def add_file(self, rows: Sequence[tuple[bytes, str]]) -> None:
        """Each row is an 8-byte digest, and JSON text."""
        if rows:
            self._digests += [digest for digest, _ in rows]
            self._files.append(f"[{','.join(text for _, text in rows)}]")
        if len(self) - sum(self._rows) >= BLOCK_ROWS:
            self._close_block()

    def write(self, path: Path, notes: Notes) -> None:
        self._close_block()
        arrays: dict[str, np.ndarray] = {
            "blocks": np.frombuffer(b"".join(self._blocks), np.uint8),
            "ends": np.cumsum(list(map(len, self._blocks)), dtype=np.int64),
            "rows": np.array(self._rows, np.int64),
            "digests": np.frombuffer(b"".join(self._digests), "<i8"),
        }
        with replacing(path) as file:
            file.write(safetensors.numpy.save(arrays, {"notes": json.dumps(asdict(notes))}))

    def _close_block(self) -> None:
        if self._files:
            self._blocks.append(zlib.compress(f"[{','.join(self._files)}]".encode(), 3))
            self._rows.append(len(self) - sum(self._rows))
            self._files = []


def read_notes(path: Path) -> tuple[Notes, np.ndarray]:
    """With the digests of the shard's rows."""
    with damage_blamed_on(path), safe_open(path, "np") as file:
        # msgspec's own parser refuses the surrogates of a path that is not UTF-8.
        notes = msgspec.convert(json.loads(file.metadata()["notes"]), Notes)
        return notes, file.get_tensor("digests").view("<i8").reshape(-1)


class Corpus:
    """A finished folder. It keeps 32 bytes a block in memory, and reads the blocks on demand."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.manifest = folder, read_manifest(folder)
        if self.manifest.shards is None:
            raise HeedfulError("is only partly prepared: run the same `prepare` again", folder)
        tables, self.checksum = [np.zeros((0, 4), np.int64)], 0
        for number in range(self.manifest.shards):
            with (
                damage_blamed_on(path := shard_path(folder, number)),
                safe_open(path, "np") as file,
            ):
                ends, rows = (file.get_tensor(name).astype(np.int64) for name in ("ends", "rows"))
                starts = np.concatenate([[0], ends])[:-1]
                tables.append(np.column_stack([0 * ends + number, starts, ends, rows]))
                if not ((starts < ends) & (rows > 0) & (rows <= MAX_BLOCK_BYTES)).all():
                    raise ValueError("its table of blocks is out of order")
                self.checksum = zlib.crc32(file.get_tensor("digests").tobytes(), self.checksum)
                self.checksum = zlib.crc32(ends.tobytes(), self.checksum)
        self._table = np.concatenate(tables)  # [blocks, 4]: shard, start, end, rows
        self.blocks, self.size = len(self._table), int(self._table[:, 3].sum())

    def files_in(self, blocks: Iterable[int]) -> Iterator[tuple[Path, list[Any]]]:
        """Each source file's rows, with the shard that they are from."""
        for number, start, end, _ in self._table[sorted(blocks)].tolist():
            path = shard_path(self.folder, number)
            with damage_blamed_on(path), safe_open(path, "np") as file:
                unpacker = zlib.decompressobj()
                text = unpacker.decompress(file.get_slice("blocks")[start:end], MAX_BLOCK_BYTES)
                if not unpacker.eof:
                    raise ValueError("a block is cut short, or too large")
                files = [(path, rows) for rows in json.loads(text)]
            yield from files


@contextmanager
def damage_blamed_on(path: Path) -> Iterator[None]:
    try:
        yield
    except (
        OSError,
        SafetensorError,
        zlib.error,
        msgspec.ValidationError,
        LookupError,
        TypeError,
        ValueError,
        RecursionError,
    ) as error:
        message = f"not a readable part of a prepared corpus ({cause_of(error)[:200]})"
        raise HeedfulError(message, path) from error
