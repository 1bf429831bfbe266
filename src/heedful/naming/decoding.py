"""A batch of functions that the pointer network has read, and what can then be asked of it."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from heedful.naming.batch import make_batch, make_choices, words_of
from heedful.naming.features import Features
from heedful.naming.vocabulary import Vocabulary
from heedful.naming.words import Words
from heedful.nn.inputs import END, MASKED, PAD, START, UNKNOWN
from heedful.nn.search import beam_search
from heedful.runtime.exported import ExportedModel


class Encoded:
    def __init__(
        self, model: ExportedModel, vocabulary: Vocabulary, features: Sequence[Features]
    ) -> None:
        self.model, self.vocabulary, self.features = model, vocabulary, features
        batch = make_batch(features, vocabulary)
        memory, keys_and_values, *self.heads = model.run("encode", *batch)
        self.words = batch.words
        self.context = [memory, batch.words, batch.links, keys_and_values]
        self.no_past = keys_and_values[..., :0, :]
        # For each function: all that cross-attention read, up to the word after these choices.
        self.read: list[dict[tuple[int, ...], np.ndarray]] = [{} for _ in features]

    def search(
        self, stepper: WordStepper, beams: int, max_words: int
    ) -> list[list[tuple[Words, float]]]:
        """Each function's likeliest texts, with their log-probabilities."""
        start = np.full((len(self.features), 1), START)
        found = beam_search(stepper, start, end=END, max_steps=max_words, beams=beams)
        return [
            [(words_of(one.tokens, features, self.vocabulary), one.log_prob) for one in beam]
            for beam, features in zip(found, self.features, strict=True)
        ]

    def log_probs(self, texts: Sequence[Words]) -> np.ndarray:  # [batch]
        said = make_choices(texts, self.features, self.vocabulary)
        log_probs, _, _ = self.model.run("step", *self.context, self.no_past, said[:, None, :-1])
        chosen = np.take_along_axis(log_probs[:, 0], said[:, 1:, None], -1)[..., 0]
        return chosen.sum(1, where=said[:, 1:] != PAD)

    def attention(self, texts: Sequence[Words]) -> np.ndarray:  # [batch, length - 1]
        """The share of each word of the functions in saying texts that a search has found.

        A copied word counts for its position; any word, for what cross-attention read.
        """
        said = make_choices(texts, self.features, self.vocabulary)
        rows = zip(self.read, said.tolist(), texts, strict=True)
        total = np.array([read[tuple(choices[: len(text)])] for read, choices, text in rows])
        copies = said[..., None] - self.vocabulary.sayable == np.arange(total.shape[1])
        total = (total + copies.sum(1) / 2)[:, 1:]  # not the traits
        return total / total.sum(-1, keepdims=True).clip(min=1e-9)


class WordStepper:
    """The network as `beam_search` sees it."""

    def __init__(self, encoded: Encoded) -> None:
        self.model, self.context, self.past = encoded.model, encoded.context, encoded.no_past
        self.read = encoded.read
        self.so_far: np.ndarray = np.zeros(encoded.words.shape, np.float32)

    def next_log_probs(self, tokens: np.ndarray) -> np.ndarray:
        log_probs, attention, self.past = self.model.run("step", *self.context, self.past, tokens)
        attention += self.so_far.reshape(attention.shape)
        for read, beams, rows in zip(self.read, tokens.tolist(), attention, strict=True):
            read.update(zip(map(tuple, beams), rows, strict=True))
        self.so_far = attention.reshape(-1, attention.shape[-1])
        # After the softmax, so that doubt about an unknown word still lowers the others.
        log_probs[..., [UNKNOWN, START, MASKED, *[END] * (tokens.shape[-1] == 1)]] = -math.inf
        return log_probs[:, :, -1]

    def select(self, rows: np.ndarray, examples: np.ndarray | None) -> None:
        self.past, self.so_far = self.past[rows], self.so_far[rows]
        if examples is not None:
            self.context = [part[examples] for part in self.context]
            self.read = [self.read[example] for example in examples.tolist()]
