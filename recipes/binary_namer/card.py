"""The bundled binary namer's model card."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from heedful.binary.namer import BinaryNamer
from heedful.binary.recognised import RecognisedProgram
from heedful.binary.training import LabelledProgram, outcomes
from heedful.naming.metrics import Tally
from recipes.binary_namer.corpus import packages
from recipes.common import millions_of_parameters, score_rows

_CARD = """\
# binary-namer

The model behind `heedful name` on executables. It has two parts: a memory of {entries:,} known
functions, as names and hashed features, and a Transformer with a pointer, of {parameters:.1f} \
million parameters.

## Training

`python -m recipes.binary_namer WORK` fills the memory, and trains the decoder for \
{minutes:.0f} minutes on two
cores, with seed 0. The decoder starts from `source-namer`, whose card lists its packages, and
learns from {functions:,} functions of the packages below. Each was read from a stripped copy,
with its own project hidden from the memory.

## Held-out figures

Percentages, on the unexported functions of the validation projects, each hidden from the memory
in turn, less those that another package has instruction for instruction. They chose the checkpoint
and the threshold. `docs/results.md` has the figures on projects that chose nothing.

| Project | Functions | Word precision | Recall | F1 | Exact |
|---|--:|--:|--:|--:|--:|
{figures}

## Limits

- It learned from optimised GCC builds of C, and a little C++, for x86-64 Linux. On anything else,
  only facts and exact matches are confident.
- New code that has no telling strings or calls gets vague names, and they are marked unsure.
- It trusts strings, so a program that lies in them misleads it.

## Packages

The licence is each package's main one. The memory holds names and hashes, and no code.

| Package | From | Version | Licence | Used for | Functions learned from | Remembered |
|---|---|---|---|---|--:|--:|
{packages}
"""


def write(
    namer: BinaryNamer,
    dataset: Sequence[LabelledProgram],
    held_out: Sequence[tuple[RecognisedProgram, LabelledProgram]],
    minutes: float,
) -> str:
    tallies: dict[str, Tally] = defaultdict(Tally)
    for known, one in held_out:
        for suggested, true, _ in outcomes(namer, [(known, one.validation)]):
            tallies[one.project].add(suggested, true)
    learned = Counter(one.source for one in dataset for _ in one.training)
    remembered = Counter(entry.source for entry in namer.recogniser.memory.entries)
    return _CARD.format(
        entries=remembered.total(),
        parameters=millions_of_parameters(namer.decoder.network),
        minutes=minutes,
        functions=learned.total(),
        figures=score_rows(tallies),
        packages="\n".join(
            f"| {p.package} | {p.registry} | {p.version} | {p.licence} | {p.split} "
            f"| {learned[p.package]:,} | {remembered[p.package]:,} |"
            for p in packages()
        ),
    )
