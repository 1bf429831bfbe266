"""What the namers that read path contexts share: vocabularies, sampling and storage."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import torch
from torch import Tensor, nn

from heedful.naming.confidence import Calibration
from heedful.naming.model import NameDecoder, NamingModel
from heedful.naming.scoring import Case
from heedful.naming.vocabulary import SPECIAL, Vocabulary
from heedful.naming.words import Words
from heedful.papers.paths.extracted import open_extracted
from heedful.records import Error
from heedful.source.reading.contexts import Contexts, PathExample

READ_CONTEXTS, MAX_WORDS = 200, 6
CONTEXT_DROPOUT = 0.25
_SCORED_TOGETHER = 1000


@dataclass(frozen=True, kw_only=True)
class PathConfig:
    """The published sizes."""

    embedding: int = 128
    decoder: int = 320  # code2seq's


class Vocabularies(NamedTuple):
    tokens: list[str]
    paths: list[Any]  # whole paths in code2vec, node types in the others
    targets: list[str]  # whole names in code2vec, their words in the others


class PathDecoder(NameDecoder, Protocol):
    def loss(self, names: Sequence[Words]) -> tuple[Tensor, int]: ...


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
        self.network = self._build()

    @classmethod
    def learn(cls, examples: Sequence[PathExample], dialect: str | None) -> Self:
        """A new model, with the vocabularies of these examples."""
        least = least_count(examples)
        subtokens = Counter(word for one, _ in examples for word in set().union(*one.tokens))
        labels = Counter(label for one, _ in examples for label in one.labels[1:])
        words = Counter(word for _, name in examples for word in name)
        return cls(Vocabularies(*(frequent(c, least) for c in (subtokens, labels, words))), dialect)

    @abstractmethod
    def _build(self) -> torch.nn.Module: ...

    @abstractmethod
    def read(self, functions: Sequence[Contexts]) -> PathDecoder: ...

    @classmethod
    def from_settings(cls, config: dict[str, Any], vocabulary: Any) -> Self:
        calibration = Calibration.restore(config["calibration"])
        sizes = PathConfig(**config["network"])
        return cls(Vocabularies(**vocabulary), config["dialect"], calibration, sizes)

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


class Sample:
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


def least_count(examples: Sequence[PathExample]) -> int:
    return min(3, math.ceil(len(examples) / 2000))


def frequent(counts: Counter[str], least: int) -> list[str]:
    kept = sorted(word for word, count in counts.items() if count >= least) or sorted(counts)
    return list(dict.fromkeys([*SPECIAL, *kept]))


def padded(contexts: Tensor, visible: Tensor) -> Tensor:
    """[contexts, width] to [batch, length, width]."""
    rows = contexts.new_zeros(visible.numel(), contexts.size(1))
    return rows.index_copy(0, visible.flatten().nonzero()[:, 0], contexts).view(*visible.shape, -1)


def shrink(*tables: nn.Embedding) -> None:
    """From torch's unit variance, a rare entry would stay mostly noise."""
    for table in tables:
        table.weight.data *= 0.2
