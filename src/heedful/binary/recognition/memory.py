"""A compact memory of known functions: an inverted index from features to entries.

Entries keep the order that they had in their programs, because linkers tend to keep it too.
"""

from __future__ import annotations

import json
import lzma
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from heedful.binary.program import Program
from heedful.binary.recognition.fingerprints import (
    KIND_SHIFT,
    KINDS,
    callers_of,
    own_features,
    relation_features,
)

# A feature that more entries have than this tells little, and is slow to look up.
_TOO_COMMON = 2500
# Added to each entry's squared length, or those with the fewest features would match the most.
_DOUBT = 6.0
_MAX_UNPACKED = 1 << 30
_KIND_WEIGHTS = np.array([weight for weight, _ in KINDS.values()])

Integers = NDArray[np.int64]


class KnownFunction(NamedTuple):
    name: str
    source: str  # the package or file that it was learned from
    shape: int
    instructions: int


class Memory:
    def __init__(
        self, entries: Sequence[KnownFunction], features: Integers, owners: Integers
    ) -> None:
        """`features[i]` belongs to the entry `owners[i]`."""
        self.entries = list(entries)
        self.sizes = Counter(entry.source for entry in entries)
        order = np.argsort(features << 32 | owners, kind="stable")
        self._features, self._owners = features[order], owners[order]
        self._keys, self._starts, counts = np.unique(
            self._features, return_index=True, return_counts=True
        )
        rarity = np.log((len(entries) + 20) / counts) * (counts <= _TOO_COMMON)
        self._weights = rarity * _KIND_WEIGHTS[self._keys >> KIND_SHIFT]
        self._ends = self._starts + counts * (counts <= _TOO_COMMON)
        weights = np.repeat(self._weights, counts)
        norms = np.sqrt(np.bincount(self._owners, weights**2, len(entries)) + _DOUBT)
        self._products = weights**2 / norms[self._owners]

    @classmethod
    def empty(cls) -> Memory:
        return cls([], np.zeros(0, np.int64), np.zeros(0, np.int64))

    def extended(self, programs: Iterable[tuple[str, Program]]) -> Memory:
        """With the labelled functions of these programs, each given with its source's name."""
        entries, known = list(self.entries), set(self.entries)
        features: list[int] = []
        owners: list[int] = []
        for source, program in programs:
            names = {address: labels[0] for address, labels in program.labels.items()}
            callers = callers_of(program)
            for routine in program.routines:
                name = names.get(routine.address, "main")  # every `main` is another function
                entry = KnownFunction(name, source, routine.shape, routine.instructions)
                if name != "main" and entry not in known:
                    found = own_features(routine)
                    found += relation_features(routine, callers[routine.address], names)
                    features += found
                    owners += [len(entries)] * len(found)
                    entries.append(entry)
                    known.add(entry)
        pairs = ((self._features, features), (self._owners, owners))
        return Memory(entries, *(np.append(old, np.array(new, np.int64)) for old, new in pairs))

    def compare(self, features: Sequence[int]) -> tuple[NDArray[np.float64], float]:
        """The cosine with every entry, and the query's length: how much it has to go on."""
        query = np.array(features, np.int64)
        places = np.minimum(np.searchsorted(self._keys, query), len(self._keys) - 1)
        is_known = self._keys[places] == query
        places, rarest = places[is_known], np.log(len(self.entries) + 20)
        unknown = rarest * _KIND_WEIGHTS[query[~is_known] >> KIND_SHIFT]
        length = float(np.sqrt(unknown @ unknown + self._weights[places] @ self._weights[places]))
        spans = [slice(0), *map(slice, self._starts[places].tolist(), self._ends[places].tolist())]
        owners = np.concatenate([self._owners[span] for span in spans])
        products = np.concatenate([self._products[span] for span in spans]) / (length + 1e-9)
        return np.bincount(owners, products, len(self.entries)).astype(float, copy=False), length

    def pack(self) -> dict[str, bytes]:
        """Four xz streams. Numbers are stored as differences, with like bytes together."""
        names, sources, shapes, sizes = zip(*self.entries, strict=True)
        parts = {
            "names": json.dumps([names, sources]).encode(),
            "numbers": _planes(np.array([*shapes, *sizes])),
            "features": _planes(np.diff(self._features, prepend=0)),
            "owners": _planes(np.diff(self._owners, prepend=0) % len(self.entries)),
        }
        return {name: lzma.compress(content) for name, content in parts.items()}

    @classmethod
    def unpack(cls, packed: dict[str, bytes]) -> Memory:
        try:
            parts = {
                k: lzma.LZMADecompressor().decompress(v, _MAX_UNPACKED) for k, v in packed.items()
            }
        except lzma.LZMAError as error:
            raise ValueError(f"damaged memory: {error}") from error
        names, sources = json.loads(parts["names"])
        shapes, sizes = _numbers(parts["numbers"]).reshape(2, -1).tolist()
        entries = list(map(KnownFunction._make, zip(names, sources, shapes, sizes, strict=True)))
        features, owners = (_numbers(parts[name]).cumsum() for name in ("features", "owners"))
        return cls(entries, features, owners % len(entries))


def _planes(numbers: Integers) -> bytes:
    return numbers.astype("<u4").view(np.uint8).reshape(-1, 4).T.tobytes()


def _numbers(planes: bytes) -> Integers:
    return (
        np.frombuffer(planes, np.uint8).reshape(4, -1).T.copy().view("<u4")[:, 0].astype(np.int64)
    )
