"""Training the namers that read syntax trees, on source files or on extracted paths."""

from __future__ import annotations

import random
from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import accumulate, chain

import torch

from heedful.files.errors import HeedfulError
from heedful.naming.scoring import Case, score
from heedful.papers.paths.code2seq import Code2Seq
from heedful.papers.paths.code2vec import Code2Vec
from heedful.papers.paths.diffuser import DiffuserNamer
from heedful.papers.paths.extracted import open_extracted
from heedful.papers.paths.namer import PathNamer
from heedful.papers.paths.task import PathTask
from heedful.records import Error
from heedful.runtime.choices import Choices
from heedful.source.preparing.rows import CorpusFunction
from heedful.source.reading.contexts import PathExample
from heedful.source.reading.languages import dialect_of
from heedful.source.training import Functions, distinct_functions, source_cases
from heedful.training.job import Job, Trained
from heedful.training.streaming import size_of
from heedful.training.task import Task

# The papers' batches of 512 and 1,024 methods would leave a CPU too few updates.
_MODELS: dict[str, tuple[type[PathNamer], int, float]] = {
    "code2vec": (Code2Vec, 12_288, 4e-3),  # with the batch's tokens, and the learning rate
    "code2seq": (Code2Seq, 4096, 3e-3),
    "diffuser": (DiffuserNamer, 3072, 3e-3),
}
_VOCABULARY_SAMPLE, _TO_VALIDATE = 100_000, 500
_STRETCH = 100  # lines of an extracted file that are held back together


def train_on_source(job: Job, functions: Functions, choices: Choices) -> Trained:
    files, prepared = functions
    parts, held_out = job.split(distinct_functions(files))
    training, validation = list(chain(*parts)), [function.path_example for function in held_out]
    namer, chosen = _begin(
        job, choices, None, lambda i: training[i].path_example, len(training), validation
    )

    def task_of(some: list[CorpusFunction]) -> PathTask:
        examples = [function.path_example for function in some]
        sizes = [len(example.contexts.ends) for example in examples]
        return PathTask(namer, examples.__getitem__, sizes, chosen)

    task = prepared.streamed(task_of, held_out) if prepared else task_of(training)
    _train(job, namer, task, validation)
    predictions = namer.predict([example.contexts for example in validation])
    cases = source_cases(held_out, predictions, namer.threshold)
    return Trained(namer, f"{size_of(task):,} functions", score(cases))


def train_on_extracted(job: Job, paths: Sequence[str], choices: Choices) -> Trained:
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

        def training_at(index: int) -> PathExample:
            return example_at(order[index])

        namer, chosen = _begin(job, choices, dialect, training_at, len(order), validation)
        _train(job, namer, PathTask(namer, training_at, sizes, chosen), validation)
    contexts, names = zip(*validation, strict=True)
    outcomes = (p.outcome(name) for p, name in zip(namer.predict(contexts), names, strict=True))
    cases = [Case(str(dialect)[1:], outcome, namer.threshold) for outcome in outcomes]
    return Trained(namer, f"{len(order):,} functions", score(cases))


def _begin(
    job: Job,
    choices: Choices,
    dialect: str | None,
    example_at: Callable[[int], PathExample],
    count: int,
    held_out: Sequence[PathExample],
) -> tuple[PathNamer, list[PathExample]]:
    """The model, and the examples that will choose its weights."""
    rng = random.Random(job.seed)
    if isinstance(namer := job.base, PathNamer):
        if namer.dialect != dialect:
            learned = namer.dialect or "source"
            raise HeedfulError(f"the model to start from learned from {learned} files")
    else:
        sample = sorted(rng.sample(range(count), min(count, _VOCABULARY_SAMPLE)))
        torch.manual_seed(job.seed)
        namer = _MODELS[choices.model_type][0].learn(list(map(example_at, sample)), dialect)
    return namer, rng.sample(held_out, min(len(held_out), _TO_VALIDATE))


def _train(job: Job, namer: PathNamer, task: Task, held_out: Sequence[PathExample]) -> None:
    _, tokens, rate = _MODELS[namer.model_type]
    job.run(
        task,
        namer.predict,
        [example.contexts for example in held_out],
        batch_tokens=min(tokens, max(256, size_of(task))),
        validations=3,
        learning_rate=rate if job.base is None else rate / 4,
        adam_boost=1.0,
    )
    namer.calibrate(held_out)
