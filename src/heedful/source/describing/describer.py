"""A trained describer: it writes a function's summary, and gives the vectors that find it."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

import numpy as np

from heedful.naming.decoding import Encoded, WordStepper
from heedful.naming.features import Features
from heedful.naming.vocabulary import Vocabulary
from heedful.naming.words import Words
from heedful.nn.config import TransformerConfig
from heedful.nn.inputs import END, MAX_SENTENCE_WORDS, PAD
from heedful.runtime.batching import sorted_batches
from heedful.runtime.exported import ExportedModel
from heedful.source.finding.lexicon import Lexicon, in_8_bits
from heedful.source.finding.terms import STOP_WORDS
from heedful.workers.pool import chunks_of

if TYPE_CHECKING:
    from heedful.nn.pointer_network import DescriberNetwork

Result = TypeVar("Result")

_BEAMS = 3
# The likeliest sentence says too little, so a content word earns a little, and more if it tells.
TELLING_BONUS, CONTENT_BONUS = 3.5, 0.7
_LEAST_WORDS = 2


class Sentence(NamedTuple):
    words: Words
    attention: list[float]  # on each word of the features


class Embedding(NamedTuple):
    vector: np.ndarray  # [width], of length one
    chances: list[float]  # that a summary uses each word of the features


class Describer(ExportedModel):
    """`from_pretrained` and `save_pretrained` are public."""

    model_type = architecture = "describer"

    def __init__(
        self, config: TransformerConfig, vocabulary: Vocabulary, names: Sequence[str] = ()
    ) -> None:
        self.config, self.vocabulary, self.names = config, vocabulary, list(names)

    @classmethod
    def from_settings(cls, config: dict[str, Any], vocabulary: Any) -> Self:
        words = Vocabulary(vocabulary["words"], config["sayable"])
        return cls(TransformerConfig(**config["transformer"]), words, vocabulary["names"])

    def settings(self) -> tuple[dict[str, Any], Any]:
        config = {"transformer": asdict(self.config), "sayable": self.vocabulary.sayable}
        return config, {"words": self.vocabulary.words, "names": self.names}

    def sizes(self) -> dict[str, int]:
        return {"words": len(self.vocabulary), "sayable": self.vocabulary.sayable}

    def build(self) -> DescriberNetwork:
        from heedful.nn.pointer_network import DescriberNetwork

        return DescriberNetwork(self.config, **self.sizes(), names=len(self.names))

    def lexicon(self) -> Lexicon:
        return Lexicon(self.settings()[1], self.weights())

    def describe(self, features: Sequence[Features], attention: bool = False) -> list[Sentence]:
        def run(encoded: Encoded) -> list[Sentence]:
            beams = encoded.search(_SentenceStepper(encoded), _BEAMS, MAX_SENTENCE_WORDS)
            texts = [_finished(best) for (best, _), *_ in beams]
            if not attention:
                return [Sentence(text, []) for text in texts]
            rows = zip(texts, encoded.attention(texts).tolist(), encoded.features, strict=True)
            return [Sentence(text, row[: len(one.words)]) for text, row, one in rows]

        return self._over(features, run)

    def embed(self, features: Sequence[Features]) -> list[Embedding]:
        def run(encoded: Encoded) -> list[Embedding]:
            vectors, chances = encoded.heads
            rows = zip(vectors, chances[:, 1:].tolist(), encoded.features, strict=True)
            return [Embedding(vector, row[: len(one.words)]) for vector, row, one in rows]

        return self._over(features, run)

    def learn_names(self, functions: Iterable[tuple[Words, Features]]) -> None:
        """Give each of these names the mean vector of its functions, beside those known before."""
        sums: dict[str, Any] = defaultdict(float)
        for chunk in chunks_of(functions, 4096):
            names, features = zip(*chunk, strict=True)
            for name, (vector, _) in zip(names, self.embed(features), strict=True):
                sums["_".join(name)] += vector
        known = dict(zip(self.names, self.weights()["name_vectors"], strict=True))
        known |= {name: in_8_bits(total / np.linalg.norm(total)) for name, total in sums.items()}
        vectors = np.array([known[name] for name in sorted(known)], np.int8)
        network = self.network
        network.name_vectors = network.name_vectors.new_tensor(vectors).view(-1, self.config.width)
        self.names = sorted(known)

    def _over(
        self, features: Sequence[Features], run: Callable[[Encoded], list[Result]]
    ) -> list[Result]:
        return self.infer(
            lambda batch: run(Encoded(self, self.vocabulary, [features[index] for index in batch])),
            sorted_batches([len(one.words) + 8 for one in features], 3072),
        )


class _SentenceStepper(WordStepper):
    """Repeats no content word and no pair of words, and favours the words that tell."""

    def __init__(self, encoded: Encoded) -> None:
        super().__init__(encoded)
        vocabulary, (_, chances) = encoded.vocabulary, encoded.heads
        is_stop = np.zeros(len(vocabulary), bool)
        is_stop[[vocabulary.ids.get(word, PAD) for word in STOP_WORDS]] = True
        sayable = np.tile(is_stop[: vocabulary.sayable], (len(chances), 1))
        self.is_stop = np.hstack([sayable, is_stop[encoded.words]])  # [batch, choices]
        chances = np.pad(chances, ((0, 0), (vocabulary.sayable, 0)))
        self.bonus = (TELLING_BONUS * chances + CONTENT_BONUS) * ~self.is_stop

    def next_log_probs(self, tokens: np.ndarray) -> np.ndarray:
        log_probs = super().next_log_probs(tokens) + self.bonus[:, None]
        may_recur = np.take_along_axis(self.is_stop[:, None], tokens, -1)
        may_recur[..., 1:] &= tokens[..., :-1] != tokens[..., -1:]
        may_recur[..., -1] = False
        if tokens.shape[-1] <= _LEAST_WORDS:
            log_probs[..., END] -= 100
        np.put_along_axis(log_probs, np.where(may_recur, PAD, tokens), -math.inf, -1)
        return log_probs

    def select(self, rows: np.ndarray, examples: np.ndarray | None) -> None:
        super().select(rows, examples)
        if examples is not None:
            self.is_stop, self.bonus = self.is_stop[examples], self.bonus[examples]


def _finished(words: Words) -> Words:
    """A sentence that was cut short must not end in "of the"."""
    while len(words) > 1 and words[-1] in STOP_WORDS and words[-1] not in ("it", "them"):
        words = words[:-1]
    return words
