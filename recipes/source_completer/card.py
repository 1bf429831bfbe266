"""The bundled completer's model card."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import torch

from heedful.source.completing.outline import Outline
from heedful.source.completing.task import CompletingTask
from heedful.training.checkpoint import Progress
from recipes.common import millions_of_parameters
from recipes.source_namer.card import package_rows
from recipes.source_namer.corpus import Package

_CARD = """\
# source-completer

The model behind `heedful complete`, in the languages of `source-namer`, but mostly trained on Java,
Python and C#. It grows an expression's tree node by node. A pre-norm Transformer with tree paths as
attention biases: {shape.encoder_layers} encoder and {shape.decoder_layers} decoder layers of \
width {shape.width}, {parameters:.1f} million parameters, stored in 16 bits.

## Training

`python -m recipes.source_completer WORK` trained it for {cpu_minutes:.0f} CPU minutes with seed 0:
{steps:,} updates, over {contexts:,} stretches of code with up to six holes each, from the packages
below. Tests, generated files, bundled copies of other projects and files with syntax errors were
left out.

## Held-out figures

Its loss is {loss:.1f} nats an expression, on {scored} from the validation packages. Those gave no
training data, but chose the checkpoint. `docs/results.md` has the accuracy on other projects.

## Limits

- A candidate parses, but may not compile: the model knows no types, and reads one file.
- A string or a number must be in the file, or be a very common one.
- It can only use the productions that it saw in training.

## Packages

The licence is each package's main one; some of its files may carry others.

| Package | From | Version | Licence | Languages | Used for | Files |
|---|---|---|---|---|---|--:|
{packages}
"""


def write(
    task: CompletingTask, files: Mapping[Package, Sequence[Outline]], progress: Progress
) -> str:
    return _CARD.format(
        shape=task.model.config,
        parameters=millions_of_parameters(task.model),
        cpu_minutes=torch.get_num_threads() * progress.seconds / 60,
        steps=progress.step,
        contexts=progress.examples,
        loss=-progress.best_score,
        scored=len(task.validation),
        packages=package_rows(files),
    )
