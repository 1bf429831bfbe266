"""Scoring text models, for `evaluate` and for the end of `train`."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterator, Sequence

import numpy as np

from heedful.api.models import Model
from heedful.files.datasets import read_data
from heedful.files.errors import HeedfulError
from heedful.report.records import Error, Metrics
from heedful.text.classifier import Classifier, MaskedWords
from heedful.text.corpus import Line, read_labelled, read_lines, read_parallel
from heedful.text.decoding import Decoding
from heedful.text.generator import Generator
from heedful.text.metrics import corpus_bleu, label_figures
from heedful.text.tasks import GeneratingTask, MaskingTask, TranslatingTask
from heedful.text.translator import Translator

LONGEST_WINDOW = 1024

_log = logging.getLogger("heedful")


def evaluate_text(
    model: Model, paths: Sequence[str], column: str | None, target: str | None
) -> Iterator[Metrics | Error]:
    if isinstance(model, Translator):
        yield score_translator(model, read_parallel(paths))
    elif isinstance(model, Generator):
        ids = model.stream_of([read_data(path) for path in paths])
        yield score_generator(model, ids, 0)
    elif isinstance(model, MaskedWords):
        yield score_masked(model, [line for path in paths for line in read_lines(path)])
    elif isinstance(model, Classifier):
        lines = []
        for path in paths:
            found, errors = read_labelled(path, column, target)
            lines += found
            yield from errors
        yield score_classifier(model, lines)
    else:
        raise HeedfulError("this encoder has no head; give it one with `train classify --from`")


def score_translator(translator: Translator, pairs: Sequence[tuple[Line, Line]]) -> Metrics:
    _need(pairs, "sentences")
    sources, targets = ([line.text for line in side] for side in zip(*pairs, strict=True))
    read, wanted = map(translator.ids_of, (sources, targets))
    said = [translator.line_of(ids) for ids in translator.translate(read, Decoding())]
    loss, count = TranslatingTask(translator, [], []).total_loss(
        list(zip(read, wanted, strict=True))
    )
    figures = {"loss": round(loss / count, 4), "bleu": round(corpus_bleu(said, targets), 2)}
    return Metrics(figures={"sentences": len(pairs), **figures})


def score_generator(generator: Generator, ids: np.ndarray, start: int) -> Metrics:
    """Of the ids from `start`, in windows that follow one another."""
    task = GeneratingTask(generator, ids, start, min(generator.context, LONGEST_WINDOW))
    _need(task.held_out, "tokens")
    loss, count = task.total_loss(task.held_out)
    characters = len(generator.tokenizer.decode(ids[max(start, 1) :].tolist()))
    per_character = {"nats_per_character": round(loss / max(characters, 1), 4)}
    return Metrics(figures=_loss_figures(loss, count) | per_character)


def score_masked(model: MaskedWords, lines: Sequence[Line]) -> Metrics:
    texts = model.ids_of([line.text for line in lines if line.text.strip()])
    _need(texts, "texts")
    return Metrics(figures=_loss_figures(*MaskingTask(model, [], []).total_loss(texts)))


def score_classifier(classifier: Classifier, lines: Sequence[Line]) -> Metrics:
    _need(lines, "labelled texts")
    known, truth = classifier.network.config.labels, [line.label or "" for line in lines]
    if not set(truth) & set(known):
        # Public data sets number the classes that a checkpoint names.
        if not set(truth) <= set(numbers := [str(index) for index in range(len(known))]):
            raise HeedfulError(f"none of these labels is the model's: {', '.join(known)}")
        truth = [known[numbers.index(label)] for label in truth]
        _log.warning("warning: the labels 0, 1... are taken to be, in order: %a", ", ".join(known))
    elif unknown := sorted(set(truth) - set(known)):
        _log.warning("warning: the model can never say: %a", ", ".join(unknown)[:200])
    ranked = classifier.rank(classifier.ids_of([line.text for line in lines]), 1)
    return Metrics(figures=label_figures([best[0][0] for best in ranked], truth))


def _loss_figures(loss: float, count: int) -> dict[str, float | None]:
    mean = loss / max(count, 1)
    return {
        "tokens": count,
        "loss": round(mean, 4),
        "perplexity": round(math.exp(min(mean, 700)), 3),
    }


def _need(items: Sequence[object], what: str) -> None:
    if not items:
        raise HeedfulError(f"there are no {what} to evaluate")
