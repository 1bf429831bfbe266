"""`--model-type code2vec` and `code2seq`: their vocabularies, and how they read contexts."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import lru_cache
from typing import Any, NamedTuple, Self
from zlib import crc32

import numpy as np
import torch
from torch import Tensor

from heedful.naming.confidence import Calibration
from heedful.naming.model import NamingModel
from heedful.naming.scoring import Case
from heedful.naming.vocabulary import SPECIAL, Vocabulary
from heedful.naming.words import Words
from heedful.nn.inputs import PAD, UNKNOWN
from heedful.papers.paths.extracted import MAX_PATH_NODES, open_extracted
from heedful.papers.paths.networks import Code2SeqNetwork, Code2VecNetwork, PathConfig, Sizes
from heedful.papers.recurrent import RecurrentDecoder
from heedful.records import Error
from heedful.runtime.batching import sorted_batches
from heedful.runtime.devices import infer
from heedful.source.reading.paths import MAX_SUBTOKENS, Contexts, PathExample

READ_CONTEXTS = 200
MAX_WORDS = 6
_SCORED_TOGETHER = 1000
_PLACE_FACTORS = np.array([pow(1_000_003, 1 + n, 1 << 63) for n in range(MAX_PATH_NODES)])


class Vocabularies(NamedTuple):
    tokens: list[str]
    paths: list[Any]
    targets: list[str]


class PathNamer(NamingModel[Contexts]):
    """`dialect` is the ending of the extracted files that it learned from, or None for source."""

    def __init__(
        self,
        lists: Vocabularies,
        dialect: str | None,
        calibration: Calibration | None = None,
        config: PathConfig | None = None,
    ) -> None:
        self.lists, self.dialect, self.config = lists, dialect, config or PathConfig()
        self.calibration = calibration or Calibration()
        self.targets = Vocabulary(lists.targets, len(lists.targets))
        self._token_ids = {token: index for index, token in enumerate(lists.tokens)}
        self.network = self._build(Sizes(**{k: len(v) for k, v in lists._asdict().items()}))

    @classmethod
    @abstractmethod
    def learn(cls, examples: Sequence[PathExample], dialect: str | None) -> Self:
        """A new model, with the vocabularies of these examples."""

    @abstractmethod
    def _build(self, sizes: Sizes) -> torch.nn.Module: ...

    @abstractmethod
    def read(self, functions: Sequence[Contexts]) -> _WholeNames | RecurrentDecoder: ...

    @classmethod
    def from_settings(cls, config: dict[str, Any], vocabulary: Any) -> Self:
        calibration = Calibration.restore(config["calibration"])
        return cls(
            Vocabularies(**vocabulary),
            config["dialect"],
            calibration,
            PathConfig(**config["network"]),
        )

    def settings(self) -> tuple[dict[str, Any], Any]:
        config = {
            "network": asdict(self.config),
            "dialect": self.dialect,
            "calibration": asdict(self.calibration),
        }
        return config, self.lists._asdict()

    def can_learn(self, name: Words) -> bool:
        return True

    def length(self, function: Contexts) -> int:
        return len(function.ends)

    def cost(self, function: Contexts) -> int:
        return cost_of(len(function.ends))

    def cases_in(self, path: str) -> Iterator[Case | Error]:
        """How it does on each line of an extracted file."""
        with open_extracted(path) as file:
            if complaint := file.complaint():
                yield Error(path=path, message=complaint)
            for start in range(0, len(file), _SCORED_TOGETHER):
                chunk = [file[index] for index in range(len(file))[start:][:_SCORED_TOGETHER]]
                found = self.predict([example.contexts for example in chunk])
                for (_, name), prediction in zip(chunk, found, strict=True):
                    yield Case(str(self.dialect)[1:], prediction.outcome(name), self.threshold)

    def _tensors(self, *parts: Sequence[np.ndarray]) -> list[Tensor]:
        return [
            torch.from_numpy(np.concatenate(part)).to(self.device, torch.long) for part in parts
        ]


def cost_of(contexts: int) -> int:
    return min(contexts, READ_CONTEXTS) // 2 + 8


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
        return cls(
            Vocabularies(
                frequent(tokens, least),
                [-1, *keys[counts >= least**2].tolist()],  # sorted, after the unknown path
                frequent(names, min(2, least)),
            ),
            dialect,
        )

    def _build(self, sizes: Sizes) -> Code2VecNetwork:
        self._keys = np.array(self.lists.paths)
        return Code2VecNetwork(self.config, sizes)

    def read(self, functions: Sequence[Contexts]) -> _WholeNames:
        ends, paths, chosen = zip(*map(self._sample, functions), strict=True)
        places = _Places(functions, chosen, self.device)
        vectors, weights = self.network(*self._tensors(ends, paths), places.visible)
        return _WholeNames(self, vectors, weights, places)

    def can_learn(self, name: Words) -> bool:
        """As in the authors' code. Learning to say "unknown" would spoil the next best name."""
        return "|".join(name) in self.targets.ids

    def code_vectors(self, functions: Sequence[Contexts]) -> list[np.ndarray]:
        self.network.eval()
        return infer(
            lambda batch: list(self.read([functions[i] for i in batch]).vectors.cpu().numpy()),
            sorted_batches(list(map(self.cost, functions)), 4096),
        )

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


class Code2Seq(PathNamer):
    """`from_pretrained` and `save_pretrained` are public."""

    model_type = "code2seq"
    network: Code2SeqNetwork

    @classmethod
    def learn(cls, examples: Sequence[PathExample], dialect: str | None) -> Self:
        least = least_count(examples)
        subtokens = Counter(word for one, _ in examples for word in set().union(*one.tokens))
        labels = Counter(label for one, _ in examples for label in one.labels[1:])
        words = Counter(word for _, name in examples for word in name)
        return cls(Vocabularies(*(frequent(c, least) for c in (subtokens, labels, words))), dialect)

    def _build(self, sizes: Sizes) -> Code2SeqNetwork:
        self._label_ids = {label: index for index, label in enumerate(self.lists.paths)} | {"": PAD}
        return Code2SeqNetwork(self.config, sizes)

    def read(self, functions: Sequence[Contexts]) -> _Sampled:
        rows: dict[Words, int] = {}
        ends, paths, chosen = [], [], [self._sample(len(one.ends)) for one in functions]
        longest = max(one.paths.shape[1] for one in functions)
        for one, kept in zip(functions, chosen, strict=True):
            leaves = np.array([rows.setdefault(token, len(rows)) for token in one.tokens])
            labels = np.array([self._label_ids.get(label, UNKNOWN) for label in one.labels])
            ends.append(leaves[one.ends[kept]])
            paths.append(np.full((len(kept), longest), PAD))
            paths[-1][:, : one.paths.shape[1]] = labels[one.paths[kept]]
        subtokens = [
            [self._token_ids.get(word, UNKNOWN) for word in token]
            + [PAD] * (MAX_SUBTOKENS - len(token))
            for token in rows
        ]
        places = _Places(functions, chosen, self.device)
        all_leaves, all_ends, all_paths = self._tensors([np.array(subtokens)], ends, paths)
        memory = self.network.encode(all_leaves, all_ends, all_paths, places.visible)
        return _Sampled(self, memory, places)

    def _sample(self, count: int) -> np.ndarray:
        """Fresh contexts at each step of training; afterwards, an even spread."""
        if count > READ_CONTEXTS and self.network.training:
            return torch.randperm(count)[:READ_CONTEXTS].numpy()
        kept = min(count, READ_CONTEXTS)
        return np.arange(kept) * count // max(kept, 1)


class _Places:
    """Which of each function's contexts were read."""

    def __init__(
        self, functions: Sequence[Contexts], chosen: Sequence[np.ndarray], device: torch.device
    ) -> None:
        self._chosen, self._most = chosen, max(len(one.ends) for one in functions)
        counts = torch.tensor(list(map(len, chosen)), device=device)
        self.visible = torch.arange(max(1, int(counts.max())), device=device) < counts[:, None]

    def spread(self, weights: Tensor) -> Tensor:
        """Attention on those read, as attention on all."""
        result = weights.new_zeros(len(weights), self._most)
        for row, chosen in enumerate(self._chosen):
            result[row, chosen] = weights[row, : len(chosen)]
        return result


class _WholeNames:
    def __init__(self, model: Code2Vec, vectors: Tensor, weights: Tensor, places: _Places) -> None:
        self.vectors, self._weights, self._places = vectors, weights, places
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
        return self._places.spread(self._weights)


class _Sampled(RecurrentDecoder):
    def __init__(self, model: Code2Seq, memory: Tensor, places: _Places) -> None:
        super().__init__(model.network, model.targets, MAX_WORDS, memory, places.visible)
        self._places = places

    def attention(self, names: Sequence[Words]) -> Tensor:
        return self._places.spread(super().attention(names))


def _path_keys(contexts: Contexts) -> np.ndarray:
    """A hash of each whole path. Stored vocabularies depend on it."""
    labels = np.array(list(map(_label_hash, contexts.labels)))[contexts.paths]
    return (labels @ _PLACE_FACTORS[: labels.shape[1]] + contexts.tops) & ((1 << 53) - 1)


@lru_cache(maxsize=1 << 16)
def _label_hash(label: str) -> int:
    return crc32(label.encode())


def least_count(examples: Sequence[PathExample]) -> int:
    return min(3, math.ceil(len(examples) / 2000))


def frequent(counts: Counter[str], least: int) -> list[str]:
    kept = sorted(word for word, count in counts.items() if count >= least) or sorted(counts)
    return list(dict.fromkeys([*SPECIAL, *kept]))
