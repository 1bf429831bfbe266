"""Scoring text models, for `evaluate` and for the end of `train`."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from heedful.files.datasets import read_data
from heedful.files.errors import HeedfulError, first_causes
from heedful.files.splits import SPLITS
from heedful.records import Error, Metrics
from heedful.runtime.choices import Choices
from heedful.text.classifier import Classifier, MaskedWords
from heedful.text.corpus import Line, TextOptions, read_examples, read_parallel
from heedful.text.decoding import Decoding
from heedful.text.generator import Generator, windows
from heedful.text.metrics import corpus_bleu, label_figures
from heedful.text.model import TextModel
from heedful.text.plain import plain
from heedful.text.splits import without_repeats
from heedful.text.translator import Translator

Item = TypeVar("Item")

LONGEST_WINDOW = 1024

_log = logging.getLogger("heedful")


def evaluate_text(
    model: TextModel, paths: Sequence[str], choices: Choices
) -> Iterator[Metrics | Error]:
    options = TextOptions.of(choices)
    if isinstance(model, Translator):
        pairs = read_parallel(paths, options)
        yield from by_split(partial(score_translator, model), ((p[0].split, p) for p in pairs))
    elif isinstance(model, Generator):
        files = zip(options.splits_of(paths), paths, strict=True)
        texts = [(split, read_data(path, options.encoding)) for split, path in files]
        training = [text for split, text in texts if split == "train"]
        unseen = (
            (split, left)
            for split, text in texts
            for left in ([text] if split in (None, "train") else without_repeats([text], training))
        )
        yield from by_split(lambda some: score_generator(model, model.stream_of(some)), unseen)
    elif isinstance(model, Classifier | MaskedWords):
        labels = model.network.config.labels
        lines, errors = read_examples(paths, options, bool(labels), labels)
        if errors and not lines:
            raise HeedfulError(f"there are no texts to evaluate{first_causes(errors)}")
        yield from errors
        lines = _in_labels(lines, labels) if labels and lines else lines
        yield from by_split(partial(score_lines, model), ((line.split, line) for line in lines))
    else:
        raise HeedfulError("this encoder has no head; give it one with `train classify --from`")


def by_split(
    score: Callable[[list[Item]], Metrics], items: Iterable[tuple[str | None, Item]]
) -> Iterator[Metrics]:
    parts: dict[str | None, list[Item]] = {}
    for split, item in items:
        parts.setdefault(split, []).append(item)
    for split in [one for one in (*SPLITS, None) if one in parts] or [None]:
        yield of_split(split, score(parts.get(split, [])))


def of_split(split: str | None, metrics: Metrics) -> Metrics:
    return Metrics(figures=metrics.figures, setting={"split": split} if split else {})


def score_translator(translator: Translator, pairs: Sequence[tuple[Line, Line]]) -> Metrics:
    _need(pairs, "sentences")
    sources, targets = ([plain(line.text) for line in side] for side in zip(*pairs, strict=True))
    read, wanted = map(translator.ids_of, (sources, targets))
    said = [translator.line_of(ids) for ids in translator.translate(read, Decoding())]
    loss, count = translator.total_loss(list(zip(read, wanted, strict=True)))
    figures = {"loss": round(loss / count, 4), "bleu": round(corpus_bleu(said, targets), 2)}
    return Metrics(figures={"sentences": len(pairs), **figures})


def score_generator(generator: Generator, ids: np.ndarray) -> Metrics:
    """In windows that follow one another."""
    parts = [ids[one] for one in windows(0, len(ids), min(generator.context, LONGEST_WINDOW))]
    _need(parts, "tokens")
    loss, count = generator.total_loss(parts)
    characters = len(generator.tokenizer.decode(ids[1:].tolist()))
    per_character = {"nats_per_character": round(loss / max(characters, 1), 4)}
    return Metrics(figures=_loss_figures(loss, count) | per_character)


def score_lines(model: Classifier | MaskedWords, lines: Sequence[Line]) -> Metrics:
    _need(lines, "texts" if isinstance(model, MaskedWords) else "labelled texts")
    texts = model.ids_of([line.text for line in lines])
    if isinstance(model, MaskedWords):
        return Metrics(figures=_loss_figures(*model.total_loss(texts)))
    known, truth = model.network.config.labels, [line.label or "" for line in lines]
    if unknown := sorted(set(truth) - set(known)):
        _log.warning("warning: the model can never say: %a", ", ".join(unknown)[:200])
    return Metrics(figures=label_figures([best[0][0] for best in model.rank(texts, 1)], truth))


def _in_labels(lines: list[Line], known: Sequence[str]) -> list[Line]:
    """Public data sets number the classes that a checkpoint names."""
    labels, numbers = {line.label for line in lines}, {str(n): one for n, one in enumerate(known)}
    if not labels.isdisjoint(known):
        return lines
    if not labels <= numbers.keys():
        raise HeedfulError(f"none of these labels is the model's: {', '.join(known)}")
    _log.warning("warning: the labels 0, 1... are taken to be, in order: %a", ", ".join(known))
    return [line._replace(label=numbers[line.label or ""]) for line in lines]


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
