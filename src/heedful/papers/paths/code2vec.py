"""code2vec (Alon and others, 2019): one vector for a function's paths, and a whole name from it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Self
from zlib import crc32

import numpy as np
import torch
from torch import Tensor, nn

from heedful.files.errors import HeedfulError
from heedful.naming.vocabulary import SPECIAL
from heedful.naming.words import Words
from heedful.nn.inputs import UNKNOWN
from heedful.papers.paths.extracted import MAX_PATH_NODES
from heedful.papers.paths.namer import (
    CONTEXT_DROPOUT,
    READ_CONTEXTS,
    PathConfig,
    PathNamer,
    Sample,
    Vocabularies,
    frequent,
    least_count,
    padded,
    shrink,
)
from heedful.records import Error
from heedful.runtime.batching import sorted_batches
from heedful.runtime.devices import infer
from heedful.source.finding.names import NameSpace
from heedful.source.reading.contexts import Contexts, PathExample
from heedful.workers.reading import in_chunks

_PLACE_FACTORS = np.array([pow(1_000_003, 1 + n, 1 << 63) for n in range(MAX_PATH_NODES)])


class Code2VecNetwork(nn.Module):
    def __init__(self, config: PathConfig, lists: Vocabularies) -> None:
        super().__init__()
        embedding, width = config.embedding, 3 * config.embedding
        self.token = nn.Embedding(len(lists.tokens), embedding)
        self.path = nn.Embedding(len(lists.paths), embedding)
        self.dropout = nn.Dropout(CONTEXT_DROPOUT)
        self.combine = nn.Linear(width, width, bias=False)
        self.attention = nn.Linear(width, 1, bias=False)
        self.names = nn.Linear(width, len(lists.targets), bias=False)
        shrink(self.token, self.path)

    def forward(
        self,
        ends: Tensor,  # [contexts, 2]: the batch's contexts, one function after another
        paths: Tensor,  # [contexts]
        visible: Tensor,  # [batch, length]: where they go
    ) -> tuple[Tensor, Tensor]:  # the code vectors, [batch, width]; attention, [batch, length]
        contexts = torch.cat([self.token(ends).flatten(1), self.path(paths)], 1)
        contexts = padded(self.combine(self.dropout(contexts)).tanh(), visible)
        scores = self.attention(contexts)[..., 0].masked_fill(~visible, -1e9)
        weights = scores.softmax(-1)
        return (weights[:, None] @ contexts)[:, 0], weights


class Code2Vec(PathNamer):
    """`from_pretrained` and `save_pretrained` are public."""

    model_type = "code2vec"
    network: Code2VecNetwork

    @classmethod
    def learn(cls, examples: Sequence[PathExample], dialect: str | None) -> Self:
        least = least_count(examples)
        tokens = Counter(t for one, _ in examples for t in set(map("".join, one.tokens)))
        keys = np.concatenate([np.unique(_path_keys(one)) for one, _ in examples])
        keys, counts = np.unique(keys, return_counts=True)
        names = Counter("|".join(name) for _, name in examples)
        paths = [-1, *keys[counts >= least**2].tolist()]  # sorted, after the unknown path
        lists = Vocabularies(frequent(tokens, least), paths, frequent(names, min(2, least)))
        return cls(lists, dialect)

    def _build(self) -> Code2VecNetwork:
        self._keys = np.array(self.lists.paths)
        return Code2VecNetwork(self.config, self.lists)

    def read(self, functions: Sequence[Contexts]) -> _WholeNames:
        ends, paths, chosen = zip(*map(self._sample, functions), strict=True)
        sample = Sample(functions, chosen, self.device)
        vectors, weights = self.network(*self._tensors(ends, paths), sample.visible)
        return _WholeNames(self, vectors, weights, sample)

    def can_learn(self, name: Words) -> bool:
        """As in the authors' code. Learning to say "unknown" would spoil the next best name."""
        return "|".join(name) in self.targets.ids

    def code_vectors(self, functions: Sequence[Contexts]) -> list[np.ndarray]:
        self.network.eval()
        return infer(
            lambda batch: list(self.read([functions[i] for i in batch]).vectors.cpu().numpy()),
            sorted_batches(list(map(self.cost, functions)), 4096),
        )

    def vectors_of(
        self, files: Iterable[tuple[str, object]]
    ) -> tuple[list[str], np.ndarray, list[Error]]:
        """Each function's `path:line:name` and its vector. A file has functions, or an error."""
        labels, rows, errors = [], [], []
        for chunk in in_chunks(files):
            contexts = []
            for path, found in chunk:
                if isinstance(found, HeedfulError):
                    errors.append(Error(path=path, message=found.message))
                elif isinstance(found, list):
                    labels += [f"{path}:{one.line}:{one.name}" for one in found]
                    contexts += [one.contexts for one in found]
            rows += self.code_vectors(contexts)
        return labels, np.array(rows), errors

    def name_space(self) -> NameSpace:
        names = [tuple(name.split("|")) for name in self.targets.words[len(SPECIAL) :]]
        return NameSpace(names, self.network.names.weight[len(SPECIAL) :].numpy(force=True))

    def _sample(self, contexts: Contexts) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The same contexts each time, preferring those whose parts are all in the vocabulary."""
        tokens = [self._token_ids.get("".join(token), UNKNOWN) for token in contexts.tokens]
        ends, keys = np.array(tokens)[contexts.ends], _path_keys(contexts)
        paths = self._keys.searchsorted(keys, "right") - 1
        paths *= self._keys[paths] == keys
        chosen = np.arange(len(keys))
        if len(keys) > READ_CONTEXTS:
            unknown = (ends == UNKNOWN).sum(1) + (paths == 0)
            chosen = (unknown + chosen * 0.618034 % 1).argsort()[:READ_CONTEXTS]
        return ends[chosen], paths[chosen], chosen


class _WholeNames:
    def __init__(self, model: Code2Vec, vectors: Tensor, weights: Tensor, sample: Sample) -> None:
        self.vectors, self._weights, self._sample = vectors, weights, sample
        self._names = model.targets
        self._log_probs = model.network.names(vectors).log_softmax(-1)  # [batch, names]

    def search(self, beams: int) -> list[list[tuple[Words, float]]]:
        names, sayable = self._names.words[len(SPECIAL) :], self._log_probs[:, len(SPECIAL) :]
        best = sayable.topk(min(beams, len(names)))
        return [
            [(tuple(names[index].split("|")), p) for p, index in zip(*row, strict=True)]
            for row in zip(best.values.tolist(), best.indices.tolist(), strict=True)
        ]

    def loss(self, names: Sequence[Words]) -> tuple[Tensor, int]:
        return -self.log_probs(names).sum(), len(names)

    def log_probs(self, names: Sequence[Words]) -> Tensor:
        ids = [self._names.ids.get("|".join(name), UNKNOWN) for name in names]
        return self._log_probs[torch.arange(len(ids)), ids]

    def attention(self, names: Sequence[Words]) -> Tensor:
        return self._sample.spread(self._weights)


def _path_keys(contexts: Contexts) -> np.ndarray:
    """A hash of each whole path. Stored vocabularies depend on it."""
    labels = np.array(list(map(_label_hash, contexts.labels)))[contexts.paths]
    return (labels @ _PLACE_FACTORS[: labels.shape[1]] + contexts.tops) & ((1 << 53) - 1)


@lru_cache(maxsize=1 << 16)
def _label_hash(label: str) -> int:
    return crc32(label.encode())
