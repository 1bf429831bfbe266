"""Training the namers that read syntax trees, on source files or on extracted paths."""

from __future__ import annotations

import random
from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import accumulate, chain
from typing import Any

import torch

from heedful.api.evaluation import Case, score
from heedful.api.training.job import Job, Trained
from heedful.api.training.source import distinct_functions, source_cases
from heedful.files.errors import HeedfulError
from heedful.report.records import Error
from heedful.source.languages import dialect_of
from heedful.source.paths.contexts import PathExample
from heedful.source.paths.diffuser import DiffuserNamer
from heedful.source.paths.extracted import open_extracted
from heedful.source.paths.namers import Code2Seq, Code2Vec, PathNamer
from heedful.source.paths.task import PathTask
from heedful.source.reader import SourceFunction

# The papers' batches of 512 and 1,024 methods would leave a CPU too few updates.
_MODELS: dict[str, tuple[type[PathNamer], int, float]] = {
    "code2vec": (Code2Vec, 12_288, 4e-3),  # with the batch's tokens, and the learning rate
    "code2seq": (Code2Seq, 4096, 3e-3),
    "diffuser": (DiffuserNamer, 3072, 3e-3),
}
_VOCABULARY_SAMPLE, _TO_VALIDATE = 100_000, 500
_STRETCH = 100  # lines of an extracted file that are held back together


def train_on_source(job: Job, files: Sequence[list[SourceFunction]], model_type: str) -> Trained:
    training, held_out = job.split(distinct_functions(files))
    examples = [function.path_example for function in chain(*training)]
    validation = [function.path_example for function in held_out]
    sizes = [len(example.contexts.ends) for example in examples]
    namer = _train(job, model_type, None, examples.__getitem__, sizes, validation)
    predictions = namer.predict([example.contexts for example in validation])
    return Trained(
        namer,
        f"{len(examples):,} functions",
        score(source_cases(held_out, predictions, namer.threshold)),
    )


def train_on_extracted(job: Job, paths: Sequence[str], model_type: str) -> Trained:
    with ExitStack() as stack:
        files = []
        for path in paths:
            try:
                files.append(stack.enter_context(open_extracted(path)))
                complaint = files[-1].complaint()
            except HeedfulError as error:
                complaint = error.message
            job.errors += [Error(path=path, message=complaint)] if complaint else []
        starts = list(accumulate(map(len, files), initial=0))

        def example_at(index: int) -> PathExample:
            number = bisect_right(starts, index) - 1
            return files[number][index - starts[number]]

        everything = range(starts[-1])
        stretches, held_out = job.split(
            [list(everything[i:][:_STRETCH]) for i in everything[::_STRETCH]]
        )
        order, sizes = sorted(chain(*stretches)), list(chain(*(file.sizes for file in files)))
        validation, dialect = list(map(example_at, held_out)), dialect_of(paths[0])
        sizes = [sizes[index] for index in order]
        namer = _train(job, model_type, dialect, lambda i: example_at(order[i]), sizes, validation)
    contexts, names = zip(*validation, strict=True)
    outcomes = (p.outcome(name) for p, name in zip(namer.predict(contexts), names, strict=True))
    cases = [Case(str(dialect)[1:], outcome, namer.threshold) for outcome in outcomes]
    return Trained(namer, f"{len(order):,} functions", score(cases))


def _train(
    job: Job,
    model_type: str,
    dialect: str | None,
    example_at: Callable[[int], PathExample],
    sizes: Sequence[int],
    validation: Sequence[PathExample],
) -> PathNamer:
    kind, tokens, rate = _MODELS[model_type]
    rng = random.Random(job.seed)
    changes: dict[str, Any]
    if isinstance(job.base, PathNamer):
        if job.base.dialect != dialect:
            learned = job.base.dialect or "source"
            raise HeedfulError(f"the model to start from learned from {learned} files")
        namer, changes = job.base, {"learning_rate": rate / 4, "adam_boost": 1.0}
    else:
        sample = sorted(rng.sample(range(len(sizes)), min(len(sizes), _VOCABULARY_SAMPLE)))
        torch.manual_seed(job.seed)
        namer, changes = kind.learn(list(map(example_at, sample)), dialect), {"learning_rate": rate}
    chosen = rng.sample(validation, min(len(validation), _TO_VALIDATE))
    job.run(
        PathTask(namer, example_at, sizes, chosen),
        namer.predict,
        [example.contexts for example in validation],
        batch_tokens=min(tokens, max(256, len(sizes))),
        validations=3,
        **changes,
    )
    namer.calibrate(validation)
    return namer
