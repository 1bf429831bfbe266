"""Training a completer on source files."""

from __future__ import annotations

import random
from collections.abc import Iterable, Sequence

from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input
from heedful.runtime.choices import Choices
from heedful.source.completing.completer import Completer
from heedful.source.completing.fitting import BATCH_TOKENS, new_completer
from heedful.source.completing.outline import Outline
from heedful.source.completing.scoring import outline_in, sample_holes, score_holes
from heedful.source.completing.targets import targets_of
from heedful.source.completing.task import CompletingTask
from heedful.source.reading.inputs import reading_with
from heedful.training.job import Closing, Job, Trained
from heedful.training.splits import shuffled

_MOST_HELD_OUT, _SCORED = 200, 100  # files, and holes in them


def train_completer(job: Job, inputs: Sequence[Input], choices: Choices) -> Trained:
    with reading_with(outline_in, inputs, choices.jobs) as stream:
        files = list(_distinct(job.readable(stream)))
    if len(files) < 2:
        raise job.too_little("two different files with expressions", len(files))
    kept, held = shuffled(files, job.seed, _MOST_HELD_OUT)
    training, held_out = [outline for _, outline in kept], dict(held)

    if isinstance(job.base, Completer):
        completer = job.base
        if new := {outline.language for outline in training} - set(completer.grammar.languages):
            raise HeedfulError(f"the model to start from has no grammar of {min(new)}")
    else:
        completer = new_completer(choices.model_type, [training], job.seed)
    task = CompletingTask(completer, training, list(held_out.values()))
    holes, _ = sample_holes(
        (item for item in inputs if item.path in held_out), choices.jobs, _SCORED
    )
    holes = random.Random(job.seed).sample(holes, min(len(holes), _SCORED))
    job.run(
        task,
        lambda some: list(score_holes(completer, some)),
        holes,
        closing=Closing(sample=5, passes=1, most=0.1),
        batch_tokens=BATCH_TOKENS,
        validations=3,
    )
    scores = score_holes(completer, job.while_time_lasts(holes, least=10))
    return Trained(completer, f"{len(training):,} files", scores)


def _distinct(files: Iterable[tuple[str, Outline]]) -> Iterable[tuple[str, Outline]]:
    """Those with something to learn, and of copies only the first."""
    seen = set()
    for path, outline in files:
        key = hash((outline.kinds.tobytes(), *outline.strings))
        if key not in seen and len(targets_of(outline).compound):
            seen.add(key)
            yield path, outline
