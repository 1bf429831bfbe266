"""A compact memory of known functions: their names, and an index of their features.

Entries keep the order that they had in their programs, because linkers tend to keep it too.
"""

from __future__ import annotations

import json
import lzma
import zlib
from array import array
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from heedful.binary.program import Program
from heedful.binary.recognition import libraries
from heedful.binary.recognition.entries import SHAPE_MASK, Entries, KnownFunction
from heedful.binary.recognition.fingerprints import callers_of, own_features, relation_features
from heedful.binary.recognition.index import FeatureIndex, Integers

_MAX_UNPACKED = 1 << 30
_Identity = tuple[str, int, int]


class Memory:
    def __init__(self, entries: Entries, index: FeatureIndex) -> None:
        self.entries, self.index = entries, index

    @classmethod
    def empty(cls) -> Memory:
        nothing = np.zeros(0, np.int64)
        return cls(Entries.empty(), FeatureIndex(nothing, nothing, 0))

    def extended(
        self, programs: Iterable[tuple[str, Program]], projects: Mapping[str, str] | None = None
    ) -> Memory:
        """With the labelled functions of these programs, each given with its source's name.

        `projects` has the library of each source whose name does not tell it.
        """
        added: list[KnownFunction] = []
        features, counts = array("I"), array("I")
        known: dict[str, set[_Identity]] = {}
        runtimes: dict[_Identity, str] = {}  # and the project that first had each
        for source, program in programs:
            project = (projects or {}).get(source) or libraries.library_from(source)
            names = {address: labels[0] for address, labels in program.labels.items()}
            callers = callers_of(program)
            if source not in known:
                before = np.flatnonzero(self.entries.are_from([source])).tolist()
                known[source] = {_identity(self.entries[entry]) for entry in before}
            for routine in program.routines:
                name = names.get(routine.address, "main")
                library = libraries.library_of(name, program.kind, project)
                form = program.processor, routine.shape & SHAPE_MASK, routine.instructions
                identity = _identity(entry := KnownFunction(name, source, library, *form))
                if library in libraries.RUNTIMES:
                    runtimes.setdefault(identity, project)
                # Every `main` is another function, and every program has copies of its runtime's.
                is_own = name != "main" and runtimes.get(identity, project) == project
                if is_own and identity not in known[source]:
                    found = own_features(routine)
                    found += relation_features(routine, callers[routine.address], names)
                    features.extend(found)
                    counts.append(len(found))
                    added.append(entry)
                    known[source].add(identity)
        entries = self.entries.extended(libraries.with_gnulib(added))
        owners = np.repeat(np.arange(len(self.entries), len(entries)), counts)
        old_features, old_owners = self.index.pairs()
        pairs = np.append(old_features, features), np.append(old_owners, owners)
        return Memory(entries, FeatureIndex.of(*pairs, len(entries)))

    def pack(self) -> dict[str, bytes]:
        """Four zlib streams. Numbers are stored as differences, with like bytes together."""
        columns = self.entries.columns.copy()
        columns[0] = np.diff(columns[0], prepend=0)  # most names are the next in their list
        return {
            "texts": zlib.compress(json.dumps(self.entries.texts).encode()),
            "columns": _packed(columns.ravel()),
            "keys": _packed(np.diff(self.index.keys, prepend=0)),
            "postings": _packed(np.diff(self.index.postings, prepend=0)),
        }

    @classmethod
    def unpack(cls, packed: Mapping[str, bytes]) -> Memory:
        try:
            if "postings" not in packed:
                return _of_format_1(packed)
            parts = {
                k: zlib.decompressobj().decompress(v, _MAX_UNPACKED) for k, v in packed.items()
            }
        except (zlib.error, lzma.LZMAError) as error:
            raise ValueError(f"damaged memory: {error}") from error
        columns = (
            _numbers(parts["columns"]).astype(np.int64).reshape(len(KnownFunction._fields), -1)
        )
        columns[0] = columns[0].cumsum() & 0xFFFFFFFF
        entries = Entries(json.loads(parts["texts"]), columns)
        keys, postings = (_sums(parts[name]) for name in ("keys", "postings"))
        if len(postings) and postings[-1] >> len(entries).bit_length() != len(keys) - 1:
            raise ValueError("damaged memory: its features are not those of its index")
        return cls(entries, FeatureIndex(keys, postings, len(entries)))


def _identity(entry: KnownFunction) -> _Identity:
    return entry.name, entry.shape, entry.instructions


def _of_format_1(packed: Mapping[str, bytes]) -> Memory:
    parts = {k: lzma.LZMADecompressor().decompress(v, _MAX_UNPACKED) for k, v in packed.items()}
    names, sources = json.loads(parts["names"])
    shapes, sizes = _numbers(parts["numbers"]).reshape(2, -1).tolist()
    projects = {source: libraries.library_from(source) for source in set(sources)}
    owned = (
        libraries.library_of(name, "elf-x86-64 C", projects[source])
        for name, source in zip(names, sources, strict=True)
    )
    rows = zip(names, sources, owned, ["x86-64"] * len(names), shapes, sizes, strict=True)
    entries = Entries.empty().extended(libraries.with_gnulib(list(map(KnownFunction._make, rows))))
    features, owners = (_sums(parts[name]) for name in ("features", "owners"))
    return Memory(entries, FeatureIndex.of(features, owners % len(entries), len(entries)))


def _packed(numbers: Integers) -> bytes:
    """Nothing in them repeats but runs, and to look for more would take ten times as long."""
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    planes = numbers.astype("<u4").view(np.uint8).reshape(-1, 4).T.tobytes()
    return packer.compress(planes) + packer.flush()


def _numbers(planes: bytes) -> NDArray[np.uint32]:
    return np.stack(list(np.frombuffer(planes, np.uint8).reshape(4, -1)), 1).view("<u4")[:, 0]


def _sums(planes: bytes) -> Integers:
    return np.cumsum(_numbers(planes), dtype=np.int64)
