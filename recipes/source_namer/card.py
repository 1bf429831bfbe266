"""The bundled source namer's model card."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sized

import torch

from heedful.naming.metrics import Tally
from heedful.naming.namer import Namer
from heedful.runtime.batching import usable_cores
from heedful.training.checkpoint import Progress
from recipes.common import millions_of_parameters, score_rows
from recipes.source_namer.corpus import Package
from recipes.source_namer.dataset import Dataset

_CARD = """\
# source-namer

The model behind `heedful name` on source code: Java, C#, Python, JavaScript, TypeScript, Go, Rust,
C and C++. A pre-norm Transformer with a pointer: {shape.encoder_layers} encoder layers and \
{shape.decoder_layers} decoder layer of width {shape.width},
{parameters:.1f} million parameters, stored in 16 bits.

## Training

`python -m recipes.source_namer WORK` trained it for {minutes:.0f} minutes on {machine},
with seed 0: {steps:,} updates, or {epochs:.1f} passes over {functions:,} functions from the \
packages below.{origin}
Tests, generated files, bundled copies of other projects and duplicate functions were left out.
The count includes copies whose names are gone: through terser, esbuild, or ProGuard and Procyon, or
rewritten as these and C decompilers would leave them. Each such kind has its own calibration.

## Held-out figures

Percentages, on up to {scored} functions of each row, from the validation packages. These gave no
training data, but they chose the checkpoint and calibrated the confidence. `docs/results.md` has
the figures on projects that chose nothing.

| Language or kind | Functions | Word precision | Recall | F1 | Exact |
|---|--:|--:|--:|--:|--:|
{figures}

## Limits

- It knows English words. Others it can only copy, and it does not split `getaddrinfo` into words.
- It predicts what authors tend to write, which is not always what they should.
- Most of its C# comes from one package, Mono, and little of it is newer than C# 8.

## Packages

The licence is the main one that each package states; some of its files may carry others.

| Package | From | Version | Licence | Languages | Used for | Functions |
|---|---|---|---|---|---|--:|
{packages}
"""


def write(
    namer: Namer,
    sizes: Mapping[Package, int],
    tallies: Mapping[str, Tally],
    scored: int,
    progress: Progress,
    share: float,
    is_continued: bool,
) -> str:
    functions = sum(size for package, size in sizes.items() if package.split == "train")
    is_gpu = namer.device.type == "cuda"
    return _CARD.format(
        shape=namer.network.config,
        parameters=millions_of_parameters(namer.network),
        minutes=progress.seconds / 60,
        machine=f"one {torch.cuda.get_device_name()}" if is_gpu else f"{usable_cores()} cores",
        steps=progress.step,
        epochs=progress.examples / functions,
        functions=functions,
        origin=f"\nIt read {share:.0%} of their files (`--share`)." * (share < 1)
        + "\nIt went on from an earlier namer's weights and words (`--from`)." * is_continued,
        scored=scored,
        figures=score_rows(tallies),
        packages=package_rows({package: range(size) for package, size in sizes.items()}),
    )


def language_counts(data: Dataset) -> str:
    counts: Counter[str] = Counter()
    for package, size in data.sizes().items():
        counts[package.languages if package.split == "train" else "validation"] += size
    return ", ".join(f"{language} {count:,}" for language, count in counts.most_common())


def package_rows(functions: Mapping[Package, Sized]) -> str:
    return "\n".join(
        f"| {p.package} | {p.registry} | {p.version} | {p.licence} | {p.languages} | {p.split} "
        f"| {len(found):,} |"
        for p, found in functions.items()
    )
