"""Training a translator, a generator or a classifier on text files."""

from __future__ import annotations

import logging
import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar, cast

import numpy as np
import torch

from heedful.api import text_scores as scores
from heedful.api.training.choices import Choices, one_target
from heedful.api.training.job import HELD_OUT_SHARE, Closing, Job, Trained
from heedful.files.datasets import lines_of, read_data
from heedful.files.errors import HeedfulError
from heedful.text import fitting, tasks
from heedful.text.classifier import Classifier, LstmClassifier, MaskedWords
from heedful.text.corpus import Line, read_labelled, read_parallel, read_texts
from heedful.text.generator import Generator
from heedful.text.model import TextModel
from heedful.text.tokenizer import Encoded, Tokenizer
from heedful.text.translator import Translator

Item = TypeVar("Item")
Owner = TypeVar("Owner", bound=TextModel)

_LEAST_TEXTS, _LEAST_CHARACTERS = 10, 200
_MOST_HELD_OUT, _MOST_HELD_OUT_CHARACTERS = 500, 200_000
_ADAPTING_WINDOW, _TRANSLATED_A_MINUTE = 256, 50

_log = logging.getLogger("heedful")


def train_on_text(job: Job, paths: Sequence[str], model_type: str, choices: Choices) -> Trained:
    trainer = _Trainer(job, model_type, choices)
    if model_type == "translator":
        return trainer.translator(paths)
    if model_type == "generator":
        return trainer.generator(paths)
    return trainer.masked(paths) if model_type == "masked-words" else trainer.classifier(paths)


class _Trainer:
    def __init__(self, job: Job, model_type: str, choices: Choices) -> None:
        self.job, self.model_type, self.choices = job, model_type, choices
        self.base = cast("TextModel | None", job.base)
        if self.base is not None:
            self.recipe = fitting.adapting(self.base.network.config)
        else:
            self.recipe = fitting.BASE if choices.preset == "base" else fitting.SMALL[model_type]

    def translator(self, paths: Sequence[str]) -> Trained:
        training, held_out = self._split(read_parallel(paths), lambda pair: pair[0], "pairs")
        model = self._model(Translator, (line.text for pair in training for line in pair))

        def encoded(pairs: list[tuple[Line, Line]]) -> list[tuple[Encoded, Encoded]]:
            sides = (model.fit([line.text for line in side]) for side in zip(*pairs, strict=True))
            return list(zip(*sides, strict=True))

        # Cutting one side of a pair would teach the model to drop or invent words.
        whole = [
            (one.ids, other.ids) for one, other in encoded(training) if not one.cut + other.cut
        ]
        if long := len(training) - len(whole):
            _log.warning("warning: %d pairs are over %d tokens, and left out", long, model.context)
        if not whole:
            raise HeedfulError(f"every line is longer than {model.context} tokens; split them")
        task = tasks.TranslatingTask(model, whole, [(a.ids, b.ids) for a, b in encoded(held_out)])
        if self.job.minutes:  # translating them must not take much of a short run
            held_out = held_out[: round(10 + _TRANSLATED_A_MINUTE * self.job.minutes)]
        self._run(task, lambda some: scores.score_translator(model, some), held_out, most=0.04)
        return Trained(model, f"{len(whole):,} pairs", [scores.score_translator(model, held_out)])

    def generator(self, paths: Sequence[str]) -> Trained:
        texts = [text for _, text in self.job.readable(map(_attempt(read_data), paths))]
        texts = list(dict.fromkeys(texts))
        if (size := sum(map(len, texts))) < _LEAST_CHARACTERS:
            raise self.job.too_little(f"{_LEAST_CHARACTERS} characters", size)
        share = min(HELD_OUT_SHARE, _MOST_HELD_OUT_CHARACTERS / size)
        ends = [round((1 - share) * len(text)) for text in texts]
        training = [text[:end] for text, end in zip(texts, ends, strict=True)]
        held_out = [text[end:] for text, end in zip(texts, ends, strict=True)]
        lines = (line + "\n" for text in training for line in lines_of(text))
        model = self._model(Generator, lines)
        streams = [model.stream_of(list(filter(None, part))) for part in (training, held_out)]
        ids, trained = np.concatenate(streams), len(streams[0])
        task = tasks.GeneratingTask(model, ids, trained, min(model.context, _ADAPTING_WINDOW))
        self._run(task, task.total_loss, task.held_out)
        return Trained(model, f"{trained:,} tokens", [scores.score_generator(model, ids, trained)])

    def masked(self, paths: Sequence[str]) -> Trained:
        files = self.job.readable(map(_attempt(read_texts, self.choices.column), paths))
        rows = [row for _, found in files for row in found]
        self.job.errors += [row for row in rows if not isinstance(row, Line)]
        lines = [row for row in rows if isinstance(row, Line) and row.text.strip()]
        training, held_out = self._split(lines, lambda line: line, "lines")
        model = self._model(MaskedWords, (line.text for line in training))
        task = tasks.MaskingTask(model, _ids(model, training), _ids(model, held_out))
        self._run(task, task.total_loss, task.held_out)
        return Trained(model, f"{len(training):,} lines", [scores.score_masked(model, held_out)])

    def classifier(self, paths: Sequence[str]) -> Trained:
        lines: list[Line] = []
        read = _attempt(read_labelled, self.choices.column, one_target(self.choices.target))
        for _, (found, errors) in self.job.readable(map(read, paths)):
            lines += found
            self.job.errors += errors
        training, held_out = self._split(lines, lambda line: line, "labelled texts")
        labels = _labels_of(lines)
        kind = LstmClassifier if self.model_type == "lstm" else Classifier
        if self.base is None:
            model = self._model(kind, (line.text for line in training), labels=labels)
        else:
            torch.manual_seed(self.job.seed)
            model = kind.from_encoder(self.base, labels)
            model.network.tokens.requires_grad_(False)  # few rows would change, at a great cost
        numbers = {label: number for number, label in enumerate(model.network.config.labels)}

        def examples(some: list[Line]) -> list[tuple[list[int], int]]:
            truth = (numbers[line.label or ""] for line in some)
            return list(zip(_ids(model, some), truth, strict=True))

        task = tasks.ClassifyingTask(model, examples(training), examples(held_out))
        task.word_dropout = 0.2 if self.base is None else 0.0
        texts, truth = zip(*task.held_out, strict=True)
        self._run(task, model.logits, texts, passes=2)
        model.calibrate(model.logits(texts), torch.tensor(truth))
        model.network.requires_grad_(True)
        return Trained(
            model, f"{len(training):,} texts", [scores.score_classifier(model, held_out)]
        )

    def _split(
        self, items: Sequence[Item], line_of: Callable[[Item], Line], what: str
    ) -> tuple[list[Item], list[Item]]:
        """All the copies of a text go to one side."""
        keys = [" ".join(line_of(item).text.lower().split()) for item in items]
        distinct = list(dict.fromkeys(keys))
        if len(distinct) < _LEAST_TEXTS:
            raise self.job.too_little(f"{_LEAST_TEXTS} different {what}", len(distinct))
        count = min(_MOST_HELD_OUT, round(HELD_OUT_SHARE * len(distinct)))
        both = list(zip(keys, items, strict=True))
        # Evenly through the classes, so that each is held back in proportion.
        labels = {key: line_of(item).label or "" for key, item in both}
        order = sorted(
            random.Random(self.job.seed).sample(distinct, len(distinct)), key=labels.__getitem__
        )
        chosen = {order[(2 * n + 1) * len(order) // (2 * count)] for n in range(count)}
        held_out = {key: item for key, item in both if key in chosen}
        return [item for key, item in both if key not in chosen], list(held_out.values())

    def _model(self, kind: type[Owner], texts: Iterable[str], **changes: Any) -> Owner:
        if self.base is not None:
            return cast("Owner", self.base)
        config = self.recipe.network
        size = 0 if self.choices.characters else config.vocabulary
        sentences, masked = kind is not Generator, kind is MaskedWords
        tokenizer = Tokenizer.learn(texts, size, sentences=sentences, masked=masked)
        config = replace(config, vocabulary=len(tokenizer), **changes)
        return kind(fitting.new_network(config, self.job.seed), tokenizer)

    def _run(
        self,
        task: tasks.TextTask[Any, Any],
        predict: Callable[[Sequence[Item]], object],
        held_out: Sequence[Item],
        **closing: Any,
    ) -> None:
        job = self.job
        asked = {"minutes": job.minutes, "steps": job.steps, "average": self.choices.average}
        schedule = fitting.schedule_of(self.recipe, sum(task.lengths), seed=job.seed, **asked)
        task.model.eval()
        job.follow(schedule, task, predict, held_out, Closing(8, 1)._replace(**closing))


def _attempt(
    read: Callable[..., Item], *options: object
) -> Callable[[str], tuple[str, Item | HeedfulError]]:
    def attempt(path: str) -> tuple[str, Item | HeedfulError]:
        try:
            return path, read(path, *options)
        except HeedfulError as error:
            return path, error

    return attempt


def _labels_of(lines: Sequence[Line]) -> tuple[str, ...]:
    counts = Counter(line.label or "" for line in lines)
    if len(counts) < 2:
        message = f"every label is {lines[0].label!r}; a classifier needs at least two classes"
        raise HeedfulError(message, lines[0].path)
    if 2 * sum(count == 1 for count in counts.values()) > len(lines):
        sample = ", ".join(map(repr, list(counts)[:3]))
        message = f"most labels occur only once ({sample:.80}), so these are not classes"
        raise HeedfulError(f"{message}; name their column with --target", lines[0].path)
    folded = Counter(label.lower() for label in counts)
    if odd := [label for label, count in counts.items() if count == 1 or folded[label.lower()] > 1]:
        message = "warning: these classes have one example, or differ only in case: %a"
        _log.warning(message, ", ".join(odd)[:200])
    return tuple(sorted(counts))


def _ids(model: TextModel, lines: Sequence[Line]) -> list[list[int]]:
    return model.ids_of([line.text for line in lines])
