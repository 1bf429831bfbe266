"""Training the pointer namer on source files."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from itertools import chain
from typing import Protocol, TypeVar

from heedful.api.evaluation import Case, score
from heedful.api.training.job import Job, Trained
from heedful.naming.fitting import new_namer, with_words_of
from heedful.naming.model import Prediction
from heedful.naming.namer import Namer
from heedful.naming.task import NamingTask
from heedful.source.reader import SourceFunction

_log = logging.getLogger("heedful")


class _Digested(Protocol):
    @property
    def digest(self) -> bytes: ...


Item = TypeVar("Item", bound=_Digested)


def train_namer(job: Job, files: Sequence[list[SourceFunction]]) -> Trained:
    training, held_out = job.split(distinct_functions(files))
    examples = [[function.example for function in file] for file in training]
    validation, clues = [f.example for f in held_out], [f.clues for f in held_out]

    pooled = list(chain(*examples))
    namer = (
        with_words_of(pooled, job.base)
        if isinstance(job.base, Namer)
        else new_namer(examples, job.seed)
    )
    task = NamingTask(namer.network, namer.vocabulary, pooled, validation)
    job.run(task, namer.predict, clues)
    namer.calibrate(validation)
    if namer.calibration.misleading_from is None:
        _log.warning(
            "warning: too few functions to calibrate on, so this model is never confident "
            "and cannot --check; --from source-namer avoids that"
        )
    cases = source_cases(held_out, namer.predict(clues), namer.threshold)
    return Trained(namer, f"{len(task.lengths):,} functions", score(cases))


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
    functions: Sequence[SourceFunction], predictions: Sequence[Prediction], threshold: float | None
) -> list[Case]:
    return [
        Case(f.language, prediction.outcome(f.example.name), threshold, f.is_accessor)
        for f, prediction in zip(functions, predictions, strict=True)
    ]
