"""The bundled binary namer's model card."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from heedful.binary.namer import BinaryNamer
from heedful.binary.recognised import RecognisedProgram
from heedful.binary.training import LabelledProgram, outcomes
from heedful.naming.metrics import Tally
from recipes.binary_namer.corpus import Package
from recipes.common import millions_of_parameters, score_rows

_TRAINED = """\
`python -m recipes.binary_namer WORK` fills the memory, and trains the decoder for {:.0f} minutes,
with seed 0. The decoder starts from `source-namer`, whose card lists its packages, and learns from
{:,} functions of the packages below. Each was read from a stripped copy, with its own project
hidden from the memory."""
_KEPT = """\
`python -m recipes.binary_namer WORK --only-memory` fills the memory from the packages below. The
decoder is that of the model before, whose card lists what it learned from."""
_CARD = """\
# binary-namer

The model behind `heedful name` on executables. It has two parts: a memory of {entries:,} known
functions, as names and hashed features, and a Transformer with a pointer, of {parameters:.1f} \
million parameters.

## Training

{training}

## Held-out figures

Percentages, on a sample of the unexported functions of the validation projects, each hidden from
the memory in turn, less those that another package has instruction for instruction.
They chose the checkpoint and the threshold. `docs/results.md` has the figures on projects that
chose nothing.

| Project | Functions | Word precision | Recall | F1 | Exact |
|---|--:|--:|--:|--:|--:|
{figures}

## Limits

- Its guesses have earned confidence on these kinds of program: {kinds}. On any other, only facts
  and exact matches are confident.
- New code that has no telling strings or calls gets vague names, and they are marked unsure.
- It trusts strings, so a program that lies in them misleads it.

## Packages

The licence is the main one that a package states. The memory holds names and hashes, and no code.

| Package | From | Version | Platform | Build | Licence | Used for | Learned from | Remembered |
|---|---|---|---|---|---|---|--:|--:|
{packages}
"""


def write(
    namer: BinaryNamer,
    licences: Mapping[Package, str],
    recognised: Sequence[tuple[RecognisedProgram, LabelledProgram]],
    minutes: float | None,
) -> str:
    """Without `minutes`, the decoder is that of an earlier model."""
    tallies: dict[str, Tally] = defaultdict(Tally)
    for known, one in recognised:
        for suggested, true, _ in outcomes(namer, [(known, one.validation)] * bool(one.validation)):
            tallies[f"{one.project}, {known.program.language}"].add(suggested, true)
    learned = Counter(one.source for _, one in recognised for _ in one.training)
    entries = namer.recogniser.memory.entries
    remembered = Counter(entries.sources[source] for source in entries.source.tolist())
    return _CARD.format(
        entries=len(entries),
        parameters=millions_of_parameters(namer.decoder.network),
        training=_KEPT if minutes is None else _TRAINED.format(minutes, learned.total()),
        figures=score_rows(tallies),
        kinds=", ".join(namer.earned),
        packages="\n".join(
            f"| {p.package} | {p.registry} | {p.version} | {p.platform} | {p.build} | {licence} "
            f"| {p.split} | {learned[p.name]:,} | {remembered[p.name]:,} |"
            for p, licence in licences.items()
        ),
    )
