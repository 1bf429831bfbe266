"""The part of a describer that a query needs. NumPy runs it, so a search loads no torch."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from heedful.nn.inputs import MASKED

# No part of a learned vector of length one comes near 0.5, so this uses the bits well.
_STEPS = 254


def in_8_bits(vectors: np.ndarray) -> np.ndarray:
    return np.rint(vectors * _STEPS).clip(-127, 127).astype(np.int8)


def unit(vectors: np.ndarray) -> np.ndarray:
    """In 32 bits, with each row of length one, or else zero."""
    vectors = vectors.astype(np.float32)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def cosines(stored: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """Of vectors in 8 bits, [rows, width], with one of length one."""
    return np.einsum("rw,w->r", stored, vector / _STEPS, dtype=np.float32)


class Lexicon:
    def __init__(
        self, vocabulary: Mapping[str, Sequence[str]], weights: Mapping[str, np.ndarray]
    ) -> None:
        self.ids = {word: index for index, word in enumerate(vocabulary["words"]) if index > MASKED}
        self.names, self.name_vectors = list(vocabulary["names"]), weights["name_vectors"]
        self._words, self._weights = weights["word.weight"], weights["query_weights"]
        self._projection = weights["query.weight"].astype(np.float32)
        if len(self._words) != len(vocabulary["words"]) or len(self.names) != len(
            self.name_vectors
        ):
            raise ValueError("the vocabulary does not fit the weights")
        # Any training changes these, so they stand for the whole model.
        matrices = self._projection.tobytes() + weights["code.weight"].astype(np.float32).tobytes()
        self.fingerprint = hashlib.sha256(matrices).hexdigest()[:16]

    @property
    def width(self) -> int:
        return len(self._projection)

    def vector(self, words: Iterable[str]) -> np.ndarray:
        """Where the functions that these words describe are. Zero if no word is known."""
        ids = [self.ids[word] for word in words if word in self.ids]
        bag = np.exp(self._weights[ids].astype(np.float32)) @ self._words[ids].astype(np.float32)
        return unit(self._projection @ bag)
