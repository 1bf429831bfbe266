"""The sizes and schedules that train a namer without configuration."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from heedful.naming.features import Example
from heedful.naming.namer import Namer
from heedful.naming.vocabulary import Vocabulary
from heedful.nn.config import TransformerConfig

SMALL = TransformerConfig(
    width=128, heads=4, hidden=256, encoder_layers=3, decoder_layers=1, placement="pre"
)
# The bundled namer's sizes, and its batches to an update.
BASE, BASE_ACCUMULATE = replace(SMALL, width=192, hidden=384, dropout=0.0), 4
_NEW_WORDS = 3000


def new_namer(
    projects: Sequence[Sequence[Example]],
    seed: int,
    config: TransformerConfig = SMALL,
) -> Namer:
    vocabulary = Vocabulary.learn(projects, size=10_000, sayable=2000)
    return Namer(config, vocabulary).initialise(seed)


def with_words_of(examples: Sequence[Example], namer: Namer) -> Namer:
    """A namer that can also say, without copying, the words that recur in these names."""
    old, weights = namer.vocabulary, dict(namer.weights())
    sayable = old.words[: old.sayable]
    counts = Counter(word for example in examples for word in example.name)
    recurring = [word for word, count in counts.most_common(_NEW_WORDS) if count > 1]
    sayable = list(dict.fromkeys(sayable + recurring))
    new = Vocabulary(list(dict.fromkeys(sayable + old.words)), len(sayable))
    # A new word starts as the average of the rarest third.
    table = weights["word.weight"]
    table = np.vstack([table, table[-len(table) // 3 :].mean(0)])
    weights["word.weight"] = table[[old.ids.get(word, -1) for word in new.words]]
    weights["prior"] = np.pad(weights["prior"], (0, new.sayable - old.sayable), constant_values=-1)
    adapted = Namer(namer.config, new, namer.calibration, namer.groups)
    adapted.load(weights)
    return adapted
