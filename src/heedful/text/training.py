"""Training a translator, a generator or a classifier on text files."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar, cast

import numpy as np
import torch

from heedful.files.datasets import lines_of, read_data
from heedful.files.errors import HeedfulError
from heedful.files.splits import SPLITS
from heedful.records import Error, Metrics
from heedful.runtime.choices import Choices
from heedful.text import fitting, tasks
from heedful.text import scoring as scores
from heedful.text.classifier import Classifier, LstmClassifier, MaskedWords
from heedful.text.corpus import Line, TextOptions, read_examples, read_parallel
from heedful.text.generator import Generator
from heedful.text.model import TextModel
from heedful.text.plain import key_of, plain
from heedful.text.splits import hold_back_ends, split_texts, without_repeats
from heedful.text.tokenizer import EncodedText, Tokenizer
from heedful.text.translator import Translator
from heedful.training.job import Closing, Job, Trained
from heedful.training.splits import HELD_OUT_SHARE, LEAST, stratified

Item = TypeVar("Item")
Owner = TypeVar("Owner", bound=TextModel)

_LEAST_CHARACTERS, _MOST_HELD_OUT_CHARACTERS, _MOST_HELD_OUT = 200, 200_000, 500
_ADAPTING_WINDOW, _TRANSLATED_A_MINUTE = 256, 50

_log = logging.getLogger("heedful")


def train_on_text(job: Job, paths: Sequence[str], choices: Choices) -> Trained:
    trainer = _Trainer(job, choices)
    trainers = {
        "translator": trainer.translator,
        "generator": trainer.generator,
        "masked-words": trainer.masked,
    }
    return trainers.get(choices.model_type, trainer.classifier)(paths)


class _Trainer:
    def __init__(self, job: Job, choices: Choices) -> None:
        self.job, self.choices = job, choices
        self.options = TextOptions.of(choices, as_written=job.resumes_format_1)
        self.base = cast("TextModel | None", job.base)
        if self.base is not None:
            self.recipe = fitting.adapting(self.base.network.config)
        else:
            is_base = choices.preset == "base"
            self.recipe = fitting.BASE if is_base else fitting.SMALL[choices.model_type]

    def translator(self, paths: Sequence[str]) -> Trained:
        pairs = read_parallel(paths, self.options)
        training, held_out, test = self._split(pairs, lambda pair: pair[0], "pairs")
        model = self._model(Translator, (line.text for pair in training for line in pair))

        def encoded(pairs: list[tuple[Line, Line]]) -> list[tuple[EncodedText, EncodedText]]:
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
        task = tasks.TextTask(model, whole, [(a.ids, b.ids) for a, b in encoded(held_out)])
        if self.job.minutes:  # translating them must not take much of a short run
            most = round(10 + _TRANSLATED_A_MINUTE * self.job.minutes)
            held_out, test = held_out[:most], test[:most]
        self._run(task, score := partial(scores.score_translator, model), held_out, most=0.04)
        return Trained(model, f"{len(whole):,} pairs", _scores(score, held_out, test))

    def generator(self, paths: Sequence[str]) -> Trained:
        parts: dict[str, list[str]] = {split: [] for split in SPLITS}
        for path, split in zip(paths, self.options.splits_of(paths), strict=True):
            try:
                parts[split or "train"].append(read_data(path, self.options.encoding))
            except HeedfulError as error:
                self.job.errors.append(Error(path=path, message=error.message))
        texts, held_out, test = (list(dict.fromkeys(filter(None, p))) for p in parts.values())
        if (size := sum(map(len, texts))) < _LEAST_CHARACTERS:
            raise self.job.too_little(f"{_LEAST_CHARACTERS} characters", size)
        share = min(HELD_OUT_SHARE, _MOST_HELD_OUT_CHARACTERS / size)
        training, held_out, watched = self._split_passages(texts, held_out, share)
        model = self._model(Generator, (line + "\n" for one in training for line in lines_of(one)))
        streams = [model.stream_of(list(filter(None, part))) for part in (training, watched)]
        ids, trained = np.concatenate(streams), len(streams[0])
        task = tasks.GeneratingTask(model, ids, trained, min(model.context, _ADAPTING_WINDOW))
        self._run(task, model.total_loss, task.held_out)

        def score(some: list[str]) -> Metrics:
            if not some:
                return Metrics(figures={"tokens": 0, "loss": None, "perplexity": None})
            return scores.score_generator(model, model.stream_of(some))

        test = without_repeats(test, training)
        return Trained(model, f"{trained:,} tokens", _scores(score, held_out, test))

    def masked(self, paths: Sequence[str]) -> Trained:
        lines, errors = read_examples(paths, self.options, labelled=False)
        self.job.errors += errors
        training, held_out, test = self._split(lines, lambda line: line, "lines")
        model = self._model(MaskedWords, (line.text for line in training))
        task = tasks.TextTask(model, _ids(model, training), _ids(model, held_out))
        self._run(task, model.total_loss, task.held_out)
        score = partial(scores.score_lines, model)
        return Trained(model, f"{len(training):,} lines", _scores(score, held_out, test))

    def classifier(self, paths: Sequence[str]) -> Trained:
        lines, errors = read_examples(paths, self.options)
        self.job.errors += errors
        training, held_out, test = self._split(lines, lambda line: line, "labelled texts")
        labels = _labels_of(training + held_out)
        kind = LstmClassifier if self.choices.model_type == "lstm" else Classifier
        if self.base is None:
            model = self._model(kind, (line.text for line in training), labels=labels)
        else:
            torch.manual_seed(self.job.seed)
            model = kind.from_encoder(self.base, labels)
            model.as_written = self.options.as_written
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
        score = partial(scores.score_lines, model)
        return Trained(model, f"{len(training):,} texts", _scores(score, held_out, test))

    def _split(
        self, items: Sequence[Item], line_of: Callable[[Item], Line], what: str
    ) -> list[list[Item]]:
        """To train, to validate and to test."""
        choose = partial(stratified, seed=self.job.seed, most=_MOST_HELD_OUT)
        parts = split_texts(items, list(map(line_of, items)), choose, self.options.as_written)
        keys = {key_of(line_of(item).text) for item in parts["train"] + parts["validation"]}
        if len(keys) < LEAST or not parts["train"]:
            found = len(keys) if parts["train"] else 0
            needed = f"{LEAST} different {what}" + " besides the test's" * bool(parts["test"])
            raise self.job.too_little(needed, found)
        return list(parts.values())

    def _split_passages(
        self, texts: list[str], given: list[str], share: float
    ) -> tuple[list[str], list[str], list[str]]:
        """To train on, to be scored on, and for the loop to watch, which always needs some."""
        if self.options.as_written:
            cuts = [(text, round((1 - share) * len(text))) for text in texts]
            training, ends = [text[:at] for text, at in cuts], [text[at:] for text, at in cuts]
            return training, without_repeats(ends, training), ends
        training, held_out = (texts, given) if given else hold_back_ends(texts, share)
        if held_out := without_repeats(held_out, training):
            return training, held_out, held_out
        _log.warning("warning: too little of the text is unrepeated to hold any back")
        return texts, [], [texts[-1][-round(share * sum(map(len, texts))) :]]

    def _model(self, kind: type[Owner], texts: Iterable[str], **changes: Any) -> Owner:
        model = self._new_model(kind, texts, changes) if self.base is None else self.base
        model.as_written = self.options.as_written
        return cast("Owner", model)

    def _new_model(self, kind: type[Owner], texts: Iterable[str], changes: dict[str, Any]) -> Owner:
        config = self.recipe.network
        size = 0 if self.choices.characters else config.vocabulary
        sentences, masked = kind is not Generator, kind is MaskedWords
        texts = map(plain, texts) if sentences and not self.options.as_written else texts
        tokenizer = Tokenizer.learn(texts, size, sentences=sentences, masked=masked)
        config = replace(config, vocabulary=len(tokenizer), **changes)
        return kind(fitting.new_network(config, self.job.seed), tokenizer)

    def _run(
        self,
        task: tasks.TextTask,
        predict: Callable[[Sequence[Item]], object],
        held_out: Sequence[Item],
        **closing: Any,
    ) -> None:
        job, tokens = self.job, sum(task.lengths)
        settings = fitting.settings_for(self.recipe, tokens)
        schedule = job.schedule(tokens, settings, average=self.choices.average)
        task.model.eval()
        job.follow(schedule, task, predict, held_out, Closing(8, 1)._replace(**closing))


def _scores(
    score: Callable[[list[Item]], Metrics], held_out: list[Item], test: list[Item]
) -> list[Metrics]:
    if not test:
        return [score(held_out)]
    return [scores.of_split("validation", score(held_out)), scores.of_split("test", score(test))]


def _labels_of(lines: Sequence[Line]) -> tuple[str, ...]:
    counts = Counter(line.label or "" for line in lines)
    if len(counts) < 2:
        message = f"every label is {lines[0].label!r}; a classifier needs at least two classes"
        raise HeedfulError(message, lines[0].path)
    if 2 * sum(count == 1 for count in counts.values()) > len(lines):
        sample = ", ".join(map(repr, list(counts)[:3]))
        message = f"most labels occur only once ({sample:.80}), so these are not classes"
        raise HeedfulError(f"{message}; name their column with --target", lines[0].path)
    if rare := [label for label, count in counts.items() if count == 1]:
        _log.warning("warning: these classes have one example: %a", ", ".join(rare)[:200])
    return tuple(sorted(counts))


def _ids(model: TextModel, lines: Sequence[Line]) -> list[list[int]]:
    return model.ids_of([line.text for line in lines])
