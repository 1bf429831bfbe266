"""The bundled source namer's model card."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Sized

from heedful.naming.features import Example
from heedful.naming.metrics import Tally
from heedful.naming.namer import Namer
from heedful.training.checkpoint import Progress
from recipes.common import millions_of_parameters, score_rows
from recipes.source_namer.corpus import Package

_SCORED = 800  # functions of each validation package
_CARD = """\
# source-namer

The model behind `heedful name` on source code: Java, C#, Python, JavaScript, TypeScript, Go, Rust,
C and C++. A pre-norm Transformer with a pointer: {shape.encoder_layers} encoder layers and \
{shape.decoder_layers} decoder layer of width {shape.width},
{parameters:.1f} million parameters, stored in 16 bits.

## Training

`python -m recipes.source_namer WORK` trained it for {minutes:.0f} minutes on two cores \
(at most {cpu_minutes:.0f} CPU minutes),
with seed 0: {steps:,} updates, or {epochs:.1f} passes over {functions:,} functions from the \
packages below.
Tests, generated files, bundled copies of other projects and duplicate functions were left out.

## Held-out figures

Percentages, on up to {scored} functions of each validation package. These packages gave no
training data, but they chose the checkpoint and calibrated the confidence. `docs/results.md` has
the figures on projects that chose nothing.

| Language | Functions | Word precision | Recall | F1 | Exact |
|---|--:|--:|--:|--:|--:|
{figures}

## Limits

- It reads one file at a time, so it does not see callers, headers or base classes in other files.
- It knows English words. Others it can only copy, and it does not split `getaddrinfo` into words.
- It predicts what authors tend to write, which is not always what they should.
- Most of its C# is older than `async`, and most of that comes from one package.

## Packages

The licence is each package's main one; some of its files may carry others.

| Package | From | Version | Licence | Languages | Used for | Functions |
|---|---|---|---|---|---|--:|
{packages}
"""


def write(namer: Namer, examples: Mapping[Package, Sequence[Example]], progress: Progress) -> str:
    tallies: dict[str, Tally] = {}
    for package, found in examples.items():
        if package.split == "validation":
            features, names = zip(*found[:_SCORED], strict=True)
            for prediction, name in zip(namer.predict(features), names, strict=True):
                best, _ = prediction.ranked[0]
                tallies.setdefault(package.languages, Tally()).add(best.words, name)
    functions = sum(len(found) for package, found in examples.items() if package.split == "train")
    return _CARD.format(
        shape=namer.network.config,
        parameters=millions_of_parameters(namer.network),
        minutes=progress.seconds / 60,
        cpu_minutes=2 * progress.seconds / 60,
        steps=progress.step,
        epochs=progress.examples / functions,
        functions=functions,
        scored=_SCORED,
        figures=score_rows(tallies),
        packages=package_rows(examples),
    )


def package_rows(functions: Mapping[Package, Sized]) -> str:
    return "\n".join(
        f"| {p.package} | {p.registry} | {p.version} | {p.licence} | {p.languages} | {p.split} "
        f"| {len(found):,} |"
        for p, found in functions.items()
    )
