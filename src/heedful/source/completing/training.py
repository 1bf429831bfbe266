"""Training a completer on source files."""

from __future__ import annotations

import random
from collections.abc import Iterable, Sequence
from dataclasses import replace

from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input
from heedful.nn.config import TransformerConfig
from heedful.runtime.choices import Choices
from heedful.source.completing.completer import Completer
from heedful.source.completing.grammar import Grammar
from heedful.source.completing.outline import Outline
from heedful.source.completing.scoring import outline_in, sample_holes, score_holes
from heedful.source.completing.targets import targets_of
from heedful.source.completing.task import CONTEXT_TOKENS, CompletingTask
from heedful.source.reading.inputs import reading_with
from heedful.training.job import Closing, Job, Trained
from heedful.training.splits import shuffled

SHAPE = TransformerConfig(
    width=128, heads=4, hidden=256, encoder_layers=3, decoder_layers=2, dropout=0.0, placement="pre"
)
# The paper's width of 512 would let a CPU learn about one target a second.
_SLM_SHAPE = replace(SHAPE, width=64, heads=8, hidden=128, encoder_layers=4)
BATCH_TOKENS = 16 * CONTEXT_TOKENS
_MOST_HELD_OUT, _SCORED = 200, 100  # files, and holes in them


def new_completer(model_type: str, projects: Sequence[Sequence[Outline]], seed: int) -> Completer:
    is_slm = model_type == "slm"
    grammar = Grammar.learn(projects, size=8000, sayable=1000 if is_slm else 3000)
    shape = _SLM_SHAPE if is_slm else SHAPE
    return Completer.of_type(model_type)(model_type, shape, grammar).initialise(seed)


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
