"""Rebuild the bundled binary namer: `python -m recipes.binary_namer WORK`, on Debian 12.

It needs micromamba, clang, lld, and g++ for AArch64, x86 and both of MinGW's processors. Every
stage goes on from what WORK has.
"""

from __future__ import annotations

import sys
import time
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

from heedful.api.models import BINARY_NAMER, BUNDLED
from heedful.binary.groups import ALL_GROUPS
from heedful.binary.namer import BinaryNamer
from heedful.binary.recognised import RecognisedProgram
from heedful.binary.recognition.recogniser import Recogniser
from heedful.binary.training import (
    DecoderTask,
    LabelledProgram,
    earn_confidence,
    examples,
    with_groups,
)
from heedful.naming.namer import Namer
from heedful.training.loop import Schedule
from recipes.binary_namer import card, corpus, dataset, transfer
from recipes.binary_namer.dataset import SEED
from recipes.binary_namer.registries import Registries
from recipes.common import lasting_objects, option_parser, train

MINUTES = 3
STAGES = ("fetch", "analyse", "remember")
_BEGAN = time.monotonic()

Recognised = list[tuple[RecognisedProgram, LabelledProgram]]


def say(stage: str) -> None:
    print(f"{time.monotonic() - _BEGAN:4.0f} s  {stage}", file=sys.stderr)


def train_decoder(
    recognised: Recognised, groups: list[str], minutes: float, folder: Path
) -> tuple[Namer, float]:
    """And the minutes that it took."""
    bundled = BinaryNamer.from_pretrained(BUNDLED / BINARY_NAMER)
    read = partial(examples, groups=groups, guesser=bundled if "guesses" in groups else None)
    with lasting_objects():
        training, validation = defaultdict(list), []
        for known, one in recognised:
            training[one.project] += read(known, one.training)
            validation += read(known, one.validation)
    say(f"gathered {sum(map(len, training.values())):,} examples")
    learned = transfer.without_jargon(training)
    decoder = with_groups(groups, transfer.starting_decoder(SEED), learned)
    task = DecoderTask(decoder, learned, validation, word_dropout=0.1)
    schedule = Schedule(
        minutes=minutes, accumulate=2, learning_rate=1.5e-3, validations=4, seed=SEED
    )
    progress = train(task, schedule, folder)
    decoder.network.half().float()  # calibrate the weights as they will be stored
    decoder.calibrate(validation)
    return decoder, progress.seconds / 60


def main() -> None:
    parser = option_parser(__doc__, BINARY_NAMER, MINUTES)
    parser.add_argument("--until", choices=STAGES, help="stop after this stage")
    parser.add_argument("--at-hand", action="store_true", help="use only what WORK has analysed")
    parser.add_argument("--only-memory", action="store_true", help="keep the bundled decoder")
    parser.add_argument(
        "--with", dest="groups", nargs="+", default=[], choices=ALL_GROUPS, help="further inputs"
    )
    options = parser.parse_args()
    work, packages = options.work, corpus.packages()
    if options.at_hand:
        packages = [one for one in packages if dataset.analysed(one, work).exists()]
    if options.only_memory:
        packages = [replace(one, split="") if one.split == "train" else one for one in packages]
    packages = [one for one in packages if one.split or one.remembered == "yes"]

    corpus.fetch(packages, work / "corpus", Registries(work / "apt"))
    if options.until == "fetch":
        return
    for package in packages:
        dataset.analyse(package, work)
    if options.until == "analyse":
        return
    with lasting_objects():
        recogniser = Recogniser(dataset.remember(packages, work))
        say(f"remembered {len(recogniser.memory.entries):,} functions")
        if options.until == "remember":
            return
        recognised = [
            (RecognisedProgram.of(one.program, recogniser, hidden), one)
            for one, hidden in dataset.labelled(packages, work)
        ]
        say(f"recognised {len(recognised):,} programs")

    rebuilt = {one.name for one in packages if one.split == "build"}
    unseen = [(known, one) for known, one in recognised if one.source not in rebuilt]
    if options.only_memory:
        bundled = BinaryNamer.from_pretrained(BUNDLED / BINARY_NAMER)
        namer, minutes = BinaryNamer(bundled.decoder, recogniser, bundled.earned), None
    else:
        groups = [group for group in ALL_GROUPS if group in options.groups]
        decoder, minutes = train_decoder(unseen, groups, options.minutes, work / "run")
        namer = BinaryNamer(decoder, recogniser)
    held_out = [(known, one.validation) for known, one in recognised if one.validation]
    earn_confidence(namer, held_out, keeps_threshold=options.only_memory)
    licences = {one: corpus.licence_of(one, work / "corpus") for one in packages}
    namer.card = card.write(namer, licences, unseen, minutes)
    namer.save_pretrained(options.out, half=True)


if __name__ == "__main__":
    main()
