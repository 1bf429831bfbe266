"""What search knows about the functions of some files, as a few flat arrays."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from heedful.source.describing.describer import Embedding
from heedful.source.describing.reader import DescriberInput
from heedful.source.finding.kinds import Kind
from heedful.source.finding.lexicon import in_8_bits
from heedful.source.finding.shapes import SHAPE_BYTES
from heedful.source.finding.terms import term


class Index(NamedTuple):
    """A row for each function or member. Its terms, label and symbols end where the next begin."""

    lines: np.ndarray  # [functions, 3]: of the name, the first and the last
    vectors: np.ndarray  # [functions, width], in 8 bits
    shapes: np.ndarray  # [functions, SHAPE_BYTES]
    term_starts: np.ndarray  # [functions + 1]
    terms: np.ndarray
    chances: np.ndarray  # of each term
    label_starts: np.ndarray  # [functions + 1]
    labels: np.ndarray  # the language, the scope and the name, in UTF-8 with tabs between
    symbol_starts: np.ndarray  # [functions + 1]
    symbols: np.ndarray
    kinds: np.ndarray  # [functions]: flags of `Kind`

    @classmethod
    def of(
        cls, functions: Sequence[DescriberInput], embeddings: Sequence[Embedding], width: int
    ) -> Index:
        terms = list(map(_terms, functions, embeddings))
        labels = [f"{s.language}\t{s.scope}\t{s.name}".encode() for s in functions]
        return cls(
            np.array([(s.line, *s.lines) for s in functions], np.int32).reshape(-1, 3),
            in_8_bits(np.array([vector for vector, _ in embeddings]).reshape(-1, width)),
            _bytes(s.shape or b"" for s in functions).reshape(-1, SHAPE_BYTES),
            np.cumsum([0, *map(len, terms)]),
            np.array([one for found in terms for one in found], np.uint32),
            np.array([chance for found in terms for chance in found.values()], np.float16),
            np.cumsum([0, *map(len, labels)]),
            _bytes(labels),
            np.cumsum([0, *(len(s.symbols) // 2 for s in functions)]),
            _bytes(s.symbols for s in functions).view(np.uint16),
            np.array([s.kind for s in functions], np.uint8),
        )

    @classmethod
    def joined(cls, parts: Sequence[Index]) -> Index:
        def starts(arrays: Iterable[np.ndarray]) -> np.ndarray:
            return np.concatenate([[0], *map(np.diff, arrays)]).cumsum()

        columns = zip(cls._fields, zip(*parts, strict=True), strict=True)
        return cls(*(starts(c) if f.endswith("starts") else np.concatenate(c) for f, c in columns))

    @property
    def size(self) -> int:
        return len(self.lines)

    def rows(self, start: int, end: int) -> Index:
        terms, labels = self.term_starts[start : end + 1], self.label_starts[start : end + 1]
        symbols = self.symbol_starts[start : end + 1]
        return Index(
            self.lines[start:end],
            self.vectors[start:end],
            self.shapes[start:end],
            terms - terms[0],
            self.terms[terms[0] : terms[-1]],
            self.chances[terms[0] : terms[-1]],
            labels - labels[0],
            self.labels[labels[0] : labels[-1]],
            symbols - symbols[0],
            self.symbols[symbols[0] : symbols[-1]],
            self.kinds[start:end],
        )

    def has(self, kind: Kind) -> np.ndarray:
        return self.kinds & int(kind) != 0

    def label(self, row: int) -> list[str]:
        return self.rows(row, row + 1).labels.tobytes().decode().split("\t", 2)


def _terms(function: DescriberInput, embedding: Embedding) -> dict[int, float]:
    terms = dict(function.terms or {})
    for key, chance in zip(map(term, function.features.words), embedding.chances, strict=True):
        terms[key] = max(chance, terms.get(key, 0.0))
    return terms


def _bytes(parts: Iterable[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(parts), np.uint8)
