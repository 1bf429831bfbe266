"""How near a sentence is to the author's: F1 over content words, and sentence BLEU."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input
from heedful.naming.metrics import Tally, grams
from heedful.naming.words import Words, distinct, split_words
from heedful.records import Error, Metrics
from heedful.runtime.choices import Choices
from heedful.source.describing.describer import Describer
from heedful.source.describing.descriptions import Described, described
from heedful.source.finding.terms import STOP_WORDS

# Most summaries say these, so a constant sentence would score with them.
_EMPTY_WORDS = STOP_WORDS | {"return", "returns", "returned", "given", "specified"}


def content_words(words: Words) -> Words:
    return distinct(tuple(word for word in words if word not in _EMPTY_WORDS))


def sentence_bleu(said: Words, references: Sequence[Words]) -> float:
    """BLEU-4 from 0 to 1, smoothed as CODE-NN does: one is added to the counts beyond unigrams."""
    log_precision = 0.0
    for size in range(1, 5):
        allowed: Counter[Words] = Counter()
        for reference in references:
            allowed |= grams(reference, size)
        mine, smoothing = grams(said, size), size > 1
        if not (hits := (mine & allowed).total() + smoothing):
            return 0.0
        log_precision += math.log(hits / (mine.total() + smoothing)) / 4
    brevity = min(0.0, 1 - (min(map(len, references)) + 1) / (len(said) + 1))
    return math.exp(log_precision + brevity)


@dataclass
class SentenceTally:
    """Every figure is a percentage."""

    content: Tally = field(default_factory=Tally)
    bleu_sum: float = 0.0

    def add(self, said: Words, true: Words) -> None:
        self.content.add(content_words(said), content_words(true))
        self.bleu_sum += sentence_bleu(said, [true])

    @property
    def bleu(self) -> float:
        return 100 * self.bleu_sum / max(1, self.content.functions)


def evaluate_describer(
    describer: Describer, inputs: Iterable[Input], choices: Choices
) -> Iterator[Metrics | Error]:
    return score_sentences(described(lambda: describer, inputs, choices.jobs, for_scoring=True))


def score_sentences(stream: Iterable[Described | Error]) -> Iterator[Metrics | Error]:
    """Beside the baseline of repeating the function's name."""
    tallies: dict[str, list[SentenceTally]] = defaultdict(
        lambda: [SentenceTally(), SentenceTally()]
    )
    for found in stream:
        if isinstance(found, Error):
            yield found
            continue
        _, function, said = found
        for ours, baseline in (tallies[function.language], tallies["all"]):
            ours.add(said.words, function.summary)
            baseline.add(split_words(function.name), function.summary)
    if not tallies:
        raise HeedfulError("there are no functions with doc comments to evaluate")
    for language in sorted(tallies, key=lambda language: (language == "all", language)):
        ours, baseline = tallies[language]
        content = ours.content
        figures = {
            "functions": content.functions,
            **{name: getattr(content, name) for name in ("precision", "recall", "f1")},
            "bleu": ours.bleu,
            "name_f1": baseline.content.f1,
            "name_bleu": baseline.bleu,
        }
        yield Metrics(language=language, figures={k: round(v, 2) for k, v in figures.items()})
