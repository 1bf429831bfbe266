"""Naming as a task for the training loop."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

import torch
from torch import Tensor
from torch.nn import functional

from heedful.naming.batch import make_batch, make_choices, sayable_name
from heedful.naming.features import Example
from heedful.naming.vocabulary import Vocabulary
from heedful.nn.inputs import MASKED, PAD, UNKNOWN
from heedful.nn.pointer_network import NamerNetwork
from heedful.runtime.batching import sorted_batches
from heedful.runtime.devices import tensors_for
from heedful.training.task import fingerprint_of

# New projects are full of words that the vocabulary lacks, so training hides some.
WORD_DROPOUT = 0.05


class NamingTask:
    def __init__(
        self,
        model: NamerNetwork,
        vocabulary: Vocabulary,
        training: Sequence[Example],
        validation: Sequence[Example],
        word_dropout: float = WORD_DROPOUT,
    ) -> None:
        self.word_dropout = word_dropout
        self.model, self.vocabulary = model, vocabulary
        self.training, self.validation = training, validation
        self.lengths = lengths_of(training)
        texts = (" ".join(example.name + example.words) for example in training)
        self.fingerprint = fingerprint_of(chain([model.config, vocabulary.words], texts))

    def loss(self, examples: Sequence[int]) -> tuple[Tensor, int]:
        return self._loss([self.training[index] for index in examples])

    def validate(self) -> dict[str, float]:
        batches = sorted_batches(lengths_of(self.validation), 4096)
        losses = [self._loss([self.validation[index] for index in batch]) for batch in batches]
        mean = sum(loss.item() for loss, _ in losses) / sum(count for _, count in losses)
        return {"validation_loss": mean, "score": -mean}

    def _loss(self, examples: Sequence[Example]) -> tuple[Tensor, int]:
        features, names = zip(*examples, strict=True)
        batch = make_batch(features, self.vocabulary)
        said = make_choices(list(map(sayable_name, names)), features, self.vocabulary)
        loss = naming_loss(self.model, tensors_for(self.model, *batch, said), self.word_dropout)
        return loss, int((said[:, 1:] != PAD).sum())


def naming_loss(model: NamerNetwork, batch: Sequence[Tensor], word_dropout: float) -> Tensor:
    """Summed over a `Batch`, which is followed by its choices. Nothing in it waits for a GPU."""
    words, tags, traits, links, targets = batch
    if model.training:
        hidden = torch.rand(words.shape, device=words.device) < word_dropout
        words = words.masked_fill(hidden & (words > MASKED), UNKNOWN)
    memory = model.read(words, tags, traits, links)
    logits = model.decode(memory, words, links, targets[:, None, :-1])[:, 0]
    return functional.cross_entropy(
        logits.flatten(0, 1), targets[:, 1:].flatten(), ignore_index=PAD, reduction="sum"
    )


def lengths_of(examples: Sequence[Example]) -> list[int]:
    """What each example costs, in encoder tokens. The decoder costs about eight."""
    return [len(example.features.words) + 8 for example in examples]
