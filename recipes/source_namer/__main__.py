"""Rebuild the bundled source namer: `python -m recipes.source_namer WORK`, on Debian 12.

Each stage keeps what it has finished in WORK, so the same command resumes an interrupted run.
Runs with different names share the examples, and can go side by side to compare sizes.
Once the examples are extracted, `torchrun` can share the training among processes.
"""

from __future__ import annotations

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from statistics import mean

from heedful.api.models import SOURCE_NAMER
from heedful.naming.fitting import BASE
from heedful.naming.namer import Namer
from heedful.naming.vocabulary import Vocabulary
from heedful.runtime.devices import choose_device
from heedful.source.placeholders.kinds import SourceKind
from heedful.source.reading.groups import ALL_GROUPS
from heedful.training.process_group import join
from recipes.common import option_parser, score_rows, train
from recipes.source_namer import card, corpus, dataset, training
from recipes.source_namer.disguises.tools import disguise

MINUTES = 300
WORDS, SAYABLE = 10_000, 2000
SIZES = ("width", "heads", "hidden", "encoder_layers", "decoder_layers")
# Of each language or kind: a few functions to choose the weights, and more to calibrate.
TO_VALIDATE, TO_CALIBRATE = 300, 1500
TO_CALIBRATE_A_KIND = 3000  # since each has a calibration of its own


def parse_options() -> argparse.Namespace:
    parser = option_parser(__doc__, SOURCE_NAMER, MINUTES)
    add = parser.add_argument
    add("--device", choices=["cpu", "cuda"], default="cpu")
    add("--epochs", type=float, help="stop after so many passes, if there are minutes left")
    add("--run", default="run", help="the folder in WORK for the checkpoint")
    add("--until", choices=["extracted", "scored", "saved"], default="saved")
    add("--measured", type=Path, nargs="+", default=[], help="projects whose functions to shun")
    add("--share", type=float, default=1.0, help="of the files, for a run too short to see all")
    add(
        "--from",
        dest="start",
        type=Path,
        help="a namer whose size, words and weights to go on from",
    )
    for size in SIZES:
        add(f"--{size.replace('_', '-')}", type=int, default=getattr(BASE, size))
    add("--words", type=int, default=WORDS, help="that it has a vector for")
    add("--sayable", type=int, default=SAYABLE, help="words that it can say without copying")
    add("--batch", type=int, default=768, help="functions to an update")
    add("--rate", type=float, default=4e-3)
    add("--without", nargs="+", choices=ALL_GROUPS, default=[], help="groups of features")
    add("--validations", type=int, default=4)
    return parser.parse_args()


def main() -> None:
    options, packages = parse_options(), corpus.packages(extra=True)
    corpus.fetch(options.work / "corpus", packages)
    disguise(options.work / "corpus", corpus.packages())
    dataset.extract(
        options.work / "corpus",
        options.work / "examples",
        packages,
        options.measured,
        options.share,
    )
    if options.until == "extracted":
        return
    data = dataset.load(options.work / "examples", packages)
    if options.without:
        data = data.without(options.without)
    print(card.language_counts(data), file=sys.stderr)

    projects = [project for found in data.training.values() for project in found]
    if options.start:
        namer = Namer.from_pretrained(options.start)
    else:
        counts = (project.counts() for project in projects)
        config = replace(BASE, **{size: getattr(options, size) for size in SIZES})
        vocabulary = Vocabulary.of_counts(counts, options.words, options.sayable)
        namer = Namer(config, vocabulary).initialise(training.SEED)
    namer.groups = tuple(group for group in ALL_GROUPS if group not in options.without)
    processes = join(device := choose_device(options.device))
    namer.network.to(device)
    task = training.PackedTask(namer, projects, data.held_out(TO_VALIDATE))
    schedule = training.schedule(
        device, options.minutes, options.epochs, options.rate, options.batch, options.validations
    )
    progress = train(task, schedule, options.work / options.run, processes)
    if not processes.is_leader:
        return
    print(f"{progress.step} updates, {progress.examples} examples, {progress.seconds:.0f} s")

    namer.network.half().float()  # measure and calibrate the weights as they will be stored
    held_out = data.held_out(TO_CALIBRATE)
    kinds = [kind.value for kind in SourceKind if kind]
    if options.until == "saved":
        namer.calibrate(
            [one for group in held_out if group not in kinds for one in held_out[group]]
        )
        disguised = data.held_out(TO_CALIBRATE_A_KIND)
        for kind in kinds:
            namer.calibrate(disguised.get(kind, []), kind)
    tallies = training.tallies(namer, held_out)
    print(score_rows(tallies))
    languages = [tally.f1 for group, tally in tallies.items() if group not in kinds]
    print(f"Mean F1 of the languages: {mean(languages):.2f}")
    if options.until == "saved":
        namer.card = card.write(
            namer, data.sizes(), tallies, TO_CALIBRATE, progress, options.share, bool(options.start)
        )
        namer.save_pretrained(options.out, half=True)


if __name__ == "__main__":
    main()
