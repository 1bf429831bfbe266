"""The bundled describer's model card."""

from __future__ import annotations

from collections import defaultdict

import torch

from heedful.source.describing.scores import SentenceTally
from heedful.source.describing.task import DescribingTask
from heedful.training.checkpoint import Progress
from recipes.common import millions_of_parameters
from recipes.source_describer.training import Dataset
from recipes.source_namer.card import package_rows

_SCORED = 200  # functions of each validation package
_CARD = """\
# source-describer

The model behind `heedful search`, `similar`, `analogy` and `describe`, in the languages of
`source-namer`. One pre-norm encoder of {shape.encoder_layers} layers and width \
{shape.width} serves a decoder with a pointer, a code
vector, and a score for each word. It has {parameters:.1f} million parameters, stored in 16 bits, \
and vectors for
{names:,} common names, in 8.

## Training

`python -m recipes.source_describer WORK` started from `source-namer` and trained for \
{cpu_minutes:.0f} CPU minutes
with seed 0: {steps:,} updates over the first sentences of the doc comments of {functions:,} \
functions,
from the packages below. Tests, generated files, bundled copies of other projects and duplicate
functions were left out, and a package gives one sentence at most twice.

## Held-out figures

F1 over content words in percent, on up to {scored} documented functions of each validation package.
These gave no training data, but chose the checkpoint. `docs/results.md` has the figures on projects
that chose nothing, and those for search.

| Language | Functions | Repeating the name | The model |
|---|--:|--:|--:|
{figures}

## Limits

- A sentence reads fluently whether or not it is true. It mostly rewords the name, so a misleading
  name gives a misleading sentence.
- It knows English words, and can only copy others. Identifiers come out as separate words.
- It reads one function, with its enclosing type and file name, and none that it calls.

## Packages

The licence is each package's main one; some of its files may carry others. Functions without a
summary, which are not counted here, went only into the name vectors.

| Package | From | Version | Licence | Languages | Used for | Functions |
|---|---|---|---|---|---|--:|
{packages}
"""


def write(task: DescribingTask, dataset: Dataset, progress: Progress) -> str:
    describer, tallies = task.describer, defaultdict(lambda: (SentenceTally(), SentenceTally()))
    documented = {package: [f for f in found if f.summary] for package, found in dataset.items()}
    for package, found in documented.items():
        scored = found[:_SCORED] if package.split == "validation" else []
        for one, said in zip(scored, describer.describe([f.features for f in scored]), strict=True):
            for tally, words in zip(
                tallies[package.languages], (one.name, said.words), strict=True
            ):
                tally.add(words, one.summary)
    return _CARD.format(
        shape=describer.network.config,
        parameters=millions_of_parameters(describer.network),
        names=len(describer.names),
        cpu_minutes=torch.get_num_threads() * progress.seconds / 60,
        steps=progress.step,
        functions=sum(map(len, task.training)),
        scored=_SCORED,
        figures="\n".join(
            f"| {language} | {ours.content.functions:,} | {name.content.f1:.1f} "
            f"| {ours.content.f1:.1f} |"
            for language, (name, ours) in sorted(tallies.items())
        ),
        packages=package_rows(documented),
    )
