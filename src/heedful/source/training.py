"""Training the pointer namer on source files."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Protocol, TypeAlias, TypeVar

from heedful.naming.fitting import BASE, BASE_ACCUMULATE, SMALL, new_namer, with_words_of
from heedful.naming.model import NamePrediction
from heedful.naming.namer import Namer
from heedful.naming.scoring import Case, score
from heedful.naming.task import NamingTask
from heedful.naming.words import split_words
from heedful.runtime.choices import Choices
from heedful.source.preparing.corpus import Prepared
from heedful.source.preparing.rows import CorpusFunction
from heedful.source.reading.groups import ALL_GROUPS, known, without
from heedful.training.job import Job, Trained
from heedful.training.streaming import size_of

# By file. With a prepared corpus, these are only its sample.
Functions: TypeAlias = tuple[Sequence[list[CorpusFunction]], Prepared | None]

_log = logging.getLogger("heedful")


class _Digested(Protocol):
    @property
    def digest(self) -> bytes: ...


Item = TypeVar("Item", bound=_Digested)


def train_namer(job: Job, functions: Functions, choices: Choices) -> Trained:
    (files, prepared), is_base = functions, choices.preset == "base"
    # What was read: an adapted model keeps to its own groups, and a corpus has only its own.
    groups = job.base.groups if job.base else () if job.resumes_format_1 else ALL_GROUPS
    stored = known(prepared.manifest.groups, None) if prepared else groups
    unread = set(stored) - set(groups)

    def readable(some: list[CorpusFunction]) -> list[CorpusFunction]:
        return (
            [f._replace(seen=without(f.example.features, unread)) for f in some] if unread else some
        )

    training, held_out = job.split(distinct_functions(list(map(readable, files))))
    examples = [[function.example for function in file] for file in training]
    validation = [function.example for function in held_out]
    features = [example.features for example in validation]
    namer = (
        with_words_of(list(chain(*examples)), job.base)
        if isinstance(job.base, Namer)
        else new_namer(examples, job.seed, BASE if is_base else SMALL)
    )
    namer.groups = tuple(group for group in groups if group in stored)

    def task_of(some: list[CorpusFunction]) -> NamingTask:
        some = readable(some)
        return NamingTask(namer.network, namer.vocabulary, [f.example for f in some], validation)

    task = prepared.streamed(task_of, held_out) if prepared else task_of(list(chain(*training)))
    job.run(task, namer.predict, features, accumulate=BASE_ACCUMULATE if is_base else 1)
    namer.calibration = replace(namer.calibration, kinds={})  # other weights earned those
    namer.calibrate(validation)
    if not namer.calibration.is_fitted:
        _log.warning(
            "warning: too few functions to calibrate on, so this model is never confident "
            "and cannot --check; --from source-namer avoids that"
        )
    cases = source_cases(held_out, namer.predict(features), namer.threshold)
    return Trained(namer, f"{size_of(task):,} functions", score(cases))


def distinct_functions(files: Sequence[list[Item]]) -> list[list[Item]]:
    """A function that several files have stays in the first."""
    seen: set[bytes] = set()
    distinct = []
    for file in files:
        fresh = {function.digest: function for function in file if function.digest not in seen}
        seen.update(fresh)
        distinct.append(list(fresh.values()))
    return distinct


def source_cases(
    functions: Sequence[CorpusFunction],
    predictions: Sequence[NamePrediction],
    threshold: float | None,
) -> list[Case]:
    return [
        Case(f.language, prediction.outcome(split_words(f.name)), threshold, f.is_accessor)
        for f, prediction in zip(functions, predictions, strict=True)
    ]
