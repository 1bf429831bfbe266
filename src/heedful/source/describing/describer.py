"""A trained describer: it writes a function's summary, and gives the vectors that find it."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from itertools import islice
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils import rnn

from heedful.naming.batch import make_batch, make_choices, words_of
from heedful.naming.clues import Clues
from heedful.naming.network import Encoded, NameStepper
from heedful.naming.vocabulary import END, PAD, START, UNKNOWN, Vocabulary
from heedful.naming.words import Words
from heedful.nn.cache import Cache
from heedful.nn.config import TransformerConfig
from heedful.nn.search import beam_search
from heedful.source.describing.network import MAX_SENTENCE_WORDS, DescriberNetwork
from heedful.source.finding.lexicon import Lexicon, in_8_bits
from heedful.source.finding.terms import STOP_WORDS
from heedful.training.batching import sorted_batches
from heedful.training.devices import infer
from heedful.training.model import StoredModel

Result = TypeVar("Result")

_BEAMS = 3
# The likeliest sentence says too little, so a content word earns a little, and more if it tells.
TELLING_BONUS, CONTENT_BONUS = 3.5, 0.7
_LEAST_WORDS = 2


class Sentence(NamedTuple):
    words: Words
    attention: list[float]  # on each word of the clues


class Features(NamedTuple):
    vector: np.ndarray  # [width], of length one
    chances: list[float]  # that a summary uses each word of the clues


class Describer(StoredModel):
    """`from_pretrained` and `save_pretrained` are public."""

    model_type = "describer"
    network: DescriberNetwork

    def __init__(
        self, config: TransformerConfig, vocabulary: Vocabulary, names: Sequence[str] = ()
    ) -> None:
        self.network = DescriberNetwork(config, len(vocabulary), vocabulary.sayable, len(names))
        self.vocabulary, self.names = vocabulary, list(names)

    @classmethod
    def from_settings(cls, config: dict[str, Any], vocabulary: Any) -> Self:
        words = Vocabulary(vocabulary["words"], config["sayable"])
        return cls(TransformerConfig(**config["transformer"]), words, vocabulary["names"])

    def settings(self) -> tuple[dict[str, Any], Any]:
        config = {"transformer": asdict(self.network.config), "sayable": self.vocabulary.sayable}
        return config, {"words": self.vocabulary.words, "names": self.names}

    def lexicon(self) -> Lexicon:
        weights = {name: value.cpu().numpy() for name, value in self.network.state_dict().items()}
        return Lexicon(self.settings()[1], weights)

    def word_ids(self, texts: Sequence[Words]) -> Tensor:  # [batch, length]
        ids = self.vocabulary.ids
        rows = [torch.tensor([ids.get(word, UNKNOWN) for word in text]) for text in texts]
        return rnn.pad_sequence(rows, batch_first=True).to(self.device, torch.long)

    def describe(self, clues: Sequence[Clues], attention: bool = False) -> list[Sentence]:
        def run(batch: list[Clues], encoded: Encoded) -> list[Sentence]:
            beams = beam_search(
                _SentenceStepper(self, encoded),
                torch.full((len(batch), 1), START, device=self.device),
                end=END,
                max_steps=MAX_SENTENCE_WORDS,
                beams=_BEAMS,
            )
            texts = [
                _finished(words_of(best.tokens, one, self.vocabulary))
                for (best, *_), one in zip(beams, batch, strict=True)
            ]
            if not attention:
                return [Sentence(text, []) for text in texts]
            said = make_choices(texts, batch, self.vocabulary, self.device)
            weights = self.network.attention(encoded, said).tolist()
            return [
                Sentence(text, row[: len(one.words)])
                for text, row, one in zip(texts, weights, batch, strict=True)
            ]

        return self._over(clues, run)

    def features(self, clues: Sequence[Clues]) -> list[Features]:
        def run(batch: list[Clues], encoded: Encoded) -> list[Features]:
            vectors = self.network.code_vectors(encoded).cpu().numpy()
            chances = self.network.telling(encoded)[:, 1:].sigmoid().tolist()
            return [
                Features(vector, row[: len(one.words)])
                for vector, row, one in zip(vectors, chances, batch, strict=True)
            ]

        return self._over(clues, run)

    def learn_names(self, functions: Iterable[tuple[Words, Clues]]) -> None:
        """Give each of these names the mean vector of its functions, beside those known before."""
        sums: dict[str, Any] = defaultdict(float)
        functions = iter(functions)
        while chunk := list(islice(functions, 4096)):
            names, clues = zip(*chunk, strict=True)
            for name, (vector, _) in zip(names, self.features(clues), strict=True):
                sums["_".join(name)] += vector
        known = dict(zip(self.names, self.network.name_vectors.cpu().numpy(), strict=True))
        known |= {name: in_8_bits(total / np.linalg.norm(total)) for name, total in sums.items()}
        self.names = sorted(known)
        vectors = np.array([known[name] for name in self.names], np.int8)
        vectors = vectors.reshape(-1, self.network.config.width)
        self.network.name_vectors = torch.from_numpy(vectors).to(self.device)

    def _over(
        self, clues: Sequence[Clues], run: Callable[[list[Clues], Encoded], list[Result]]
    ) -> list[Result]:
        def read(indexes: list[int]) -> list[Result]:
            batch = [clues[index] for index in indexes]
            return run(batch, self.network.encode(make_batch(batch, self.vocabulary, self.device)))

        self.network.eval()
        return infer(read, sorted_batches([len(one.words) + 8 for one in clues], 3072))


class _SentenceStepper(NameStepper):
    """Repeats no content word and no pair of words, and favours the words that tell."""

    def __init__(self, describer: Describer, encoded: Encoded) -> None:
        network, vocabulary = describer.network, describer.vocabulary
        super().__init__(network, encoded, Cache())
        is_stop = torch.zeros(len(vocabulary), dtype=torch.bool, device=describer.device)
        is_stop[[vocabulary.ids.get(word, PAD) for word in STOP_WORDS]] = True
        sayable = is_stop[: vocabulary.sayable].expand(len(encoded.words), -1)
        self.is_stop = torch.cat([sayable, is_stop[encoded.words]], 1)  # [batch, choices]
        chances = torch.nn.functional.pad(
            network.telling(encoded).sigmoid(), (vocabulary.sayable, 0)
        )
        self.bonus = (TELLING_BONUS * chances + CONTENT_BONUS) * ~self.is_stop

    def next_log_probs(self, tokens: Tensor) -> Tensor:
        log_probs = super().next_log_probs(tokens) + self.bonus[:, None]
        may_recur = self.is_stop.gather(1, tokens.flatten(1)).view_as(tokens)
        may_recur[..., 1:] &= tokens[..., :-1] != tokens[..., -1:]
        may_recur[..., -1] = False
        if tokens.size(-1) <= _LEAST_WORDS:
            log_probs[..., END] -= 100
        return log_probs.scatter(-1, tokens.masked_fill(may_recur, PAD), -math.inf)

    def select(self, rows: Tensor, examples: Tensor | None) -> None:
        super().select(rows, examples)
        if examples is not None:
            self.is_stop, self.bonus = self.is_stop[examples], self.bonus[examples]


def _finished(words: Words) -> Words:
    """A sentence that was cut short must not end in "of the"."""
    while len(words) > 1 and words[-1] in STOP_WORDS and words[-1] not in ("it", "them"):
        words = words[:-1]
    return words
