"""The words that a namer knows. It can say the first of them unprompted, and copies any other."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from heedful.naming.features import MASK
from heedful.naming.words import Words

SPECIAL = ("<pad>", "<unknown>", "<start>", "<end>", MASK)  # as `nn.inputs` numbers them


class Worded(Protocol):
    """An example: the words that a model reads, and those of the name."""

    @property
    def words(self) -> Words: ...

    @property
    def name(self) -> Words: ...


class Vocabulary:
    def __init__(self, words: Sequence[str], sayable: int) -> None:
        self.words, self.sayable = list(words), sayable
        self.ids = {word: index for index, word in enumerate(words)}

    def __len__(self) -> int:
        return len(self.words)

    @classmethod
    def learn(cls, projects: Iterable[Sequence[Worded]], size: int, sayable: int) -> Vocabulary:
        counts = (
            (
                Counter(word for example in examples for word in example.words),
                Counter(word for example in examples for word in example.name),
            )
            for examples in projects
        )
        return cls.of_counts(counts, size, sayable)

    @classmethod
    def of_counts(
        cls, projects: Iterable[Sequence[Mapping[str, int]]], size: int, sayable: int
    ) -> Vocabulary:
        """Prefer words that many projects use. Jargon is better learned as copying."""
        read: dict[str, float] = defaultdict(float)
        said: dict[str, float] = defaultdict(float)
        for in_features, in_names in projects:
            for totals, counts in ((read, in_features), (said, in_names)):
                for word, count in counts.items():
                    totals[word] += count**0.3
        first = list(dict.fromkeys([*SPECIAL, *_commonest(said)]))[:sayable]
        return cls(list(dict.fromkeys([*first, *_commonest(read)]))[:size], len(first))


def _commonest(weights: dict[str, float]) -> list[str]:
    """Words seen only once are left out, so that the model meets unknown words in training."""
    return sorted((word for word in weights if weights[word] > 1), key=lambda w: (-weights[w], w))
