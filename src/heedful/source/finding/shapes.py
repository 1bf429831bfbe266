"""A sketch of a function's syntax that no renaming changes. Alike shapes share many bytes."""

from __future__ import annotations

import re
from functools import lru_cache
from zlib import crc32

import numpy as np

from heedful.source.reading.tree import AbstractTree

SHAPE_BYTES = 96
# Odd multipliers, one for each byte. Stored indexes depend on them.
_MIXERS = np.array([crc32(bytes([n])) | 1 for n in range(SHAPE_BYTES)], np.uint32)
_LITERAL = re.compile("literal|string|integer|float|number|_type$")
_STEP = np.uint32(1_000_003)


def is_name(kind: str) -> bool:
    return "identifier" in kind or kind in ("implicit_parameter", "label_name")


def shape_of(tree: AbstractTree, source: bytes) -> bytes:
    """MinHash: the share of equal bytes estimates the share of features that two trees have.

    The features are runs of node types, and runs that also have the literals, and for each
    identifier how far back its previous use was.
    """
    kinds = list(map(_hash, tree.kinds))
    details = kinds.copy()
    last_use: dict[bytes, int] = {}
    for position, (leaf, (start, end)) in enumerate(zip(tree.leaves, tree.spans, strict=True)):
        text = source[start:end]
        if is_name(tree.kinds[leaf]):
            details[leaf] ^= (position - last_use.get(text, position)).bit_length()
            last_use[text] = position
        elif _LITERAL.search(tree.kinds[leaf]) and b"{" not in text:  # or it may hold a name
            details[leaf] ^= crc32(text)
    plain, detailed = np.array(kinds, np.uint32), np.array(details, np.uint32)
    features = np.concatenate([detailed, _runs(plain, 3), _runs(detailed, 2), _runs(detailed, 5)])
    features = np.unique(features ^ (features >> 15))
    return ((features[:, None] * _MIXERS).min(0) >> 8).astype(np.uint8).tobytes()


def _runs(symbols: np.ndarray, length: int) -> np.ndarray:
    hashes = symbols[length - 1 :].copy()
    for back in range(1, length):
        hashes = hashes * _STEP + symbols[length - 1 - back :][: len(hashes)]
    return hashes


@lru_cache(maxsize=4096)
def _hash(kind: str) -> int:
    return crc32(kind.encode())
