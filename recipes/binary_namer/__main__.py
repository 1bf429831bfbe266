"""Rebuild the bundled binary namer: `python -m recipes.binary_namer WORK`, on Debian 12.

Downloads and training resume from WORK if they were interrupted.
"""

from __future__ import annotations

import random
import sys
import time
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

from heedful.api.models import BINARY_NAMER, BUNDLED
from heedful.binary.answers import is_scored
from heedful.binary.groups import ALL_GROUPS
from heedful.binary.namer import BinaryNamer
from heedful.binary.program import Program
from heedful.binary.recognition.memory import Memory
from heedful.binary.recognition.recogniser import Recogniser
from heedful.binary.training import (
    DecoderTask,
    LabelledProgram,
    as_unseen,
    calibrated,
    earn_confidence,
    examples,
    learnable,
    with_groups,
)
from heedful.pipeline.reading import Options, reading
from heedful.pipeline.sources import Sources
from heedful.training.loop import Schedule
from recipes.binary_namer import card, corpus, transfer
from recipes.common import lasting_objects, option_parser, train

SEED = 0
MINUTES = 3
FUNCTIONS_A_PROJECT = 2000
# A file that mostly repeats its package's larger files is passed over.
NEW_SHARE, NEW_FUNCTIONS = 0.25, 30


def read_dataset(folder: Path, packages: list[corpus.Package]) -> list[LabelledProgram]:
    """One for each program worth reading, with a sample of each project's functions to train on."""
    files = {
        str(file): package
        for package in packages
        for file in sorted(
            (folder / package.package).iterdir(), key=lambda f: (-f.stat().st_size, f)
        )
    }
    dataset, seen = [], set()
    with reading(Sources(files).inputs(programs=True), Options(labelled=True)) as programs:
        for path, program in programs:
            if not isinstance(program, Program):
                sys.exit(f"{path}: {program}")
            package, indexes = files[path], learnable(program, seen)
            if len(indexes) >= min(NEW_FUNCTIONS, NEW_SHARE * len(program.routines)):
                hidden = [i for i in indexes if is_scored(program, program.routines[i])]
                parts = (indexes, []) if package.split == "train" else ([], hidden)
                dataset.append(LabelledProgram(package.project, package.package, program, *parts))
    sizes, rng = Counter(), random.Random(SEED)
    for one in dataset:
        sizes[one.project] += len(one.training)
    for one in dataset:
        share = FUNCTIONS_A_PROJECT / max(1, sizes[one.project])
        one.training[:] = [index for index in one.training if rng.random() < share]
    return dataset


def replace_memory(memory: Memory, dataset: list[LabelledProgram], out: Path) -> None:
    """For when labels or features have changed too little to need another training."""
    namer = BinaryNamer.from_pretrained(BUNDLED / BINARY_NAMER)
    namer.recogniser = Recogniser(memory, namer.recogniser.weights)
    held_out = [
        (as_unseen(namer.recogniser, one, dataset), one) for one in dataset if one.validation
    ]
    namer.card = card.write(namer, dataset, held_out, MINUTES)
    namer.save_pretrained(out, half=True)


def main() -> None:
    parser = option_parser(__doc__, BINARY_NAMER, MINUTES)
    parser.add_argument("--only-memory", action="store_true", help="keep the bundled decoder")
    parser.add_argument("--without", action="append", default=[], choices=ALL_GROUPS)
    options = parser.parse_args()
    groups = [group for group in ALL_GROUPS if group not in options.without]
    corpus.fetch(options.work / "corpus")
    began = time.monotonic()

    def say(stage: str) -> None:
        print(f"{time.monotonic() - began:4.0f} s  {stage}", file=sys.stderr)

    with lasting_objects():
        packages = corpus.packages()
        dataset = read_dataset(options.work / "corpus", packages)
        say(f"read {sum(len(one.program.routines) for one in dataset):,} functions")
        remembered = {package.package for package in packages if package.remembered == "yes"}
        memory = Memory.empty().extended(
            (one.source, one.program) for one in dataset if one.source in remembered
        )
        say(f"remembered {len(memory.entries):,}")
        if options.only_memory:
            return replace_memory(memory, dataset, options.out)
        largest = list({one.source: one for one in reversed(dataset)}.values())
        recogniser = calibrated(memory, largest, SEED)
        say("calibrated recognition")

        bundled = BinaryNamer.from_pretrained(BUNDLED / BINARY_NAMER)
        read = partial(examples, groups=groups, guesser=bundled if "guesses" in groups else None)
        training, held_out = defaultdict(list), []
        for one in dataset:
            known = as_unseen(recogniser, one, dataset)
            training[one.project] += read(known, one.training)
            held_out += [(known, one)] if one.validation else []
        validation = [e for known, one in held_out for e in read(known, one.validation)]
        say(f"gathered {sum(map(len, training.values())):,} examples")

    learned = transfer.without_jargon(training)
    decoder = with_groups(groups, transfer.starting_decoder(SEED), learned)
    task = DecoderTask(decoder, learned, validation, word_dropout=0.1)
    schedule = Schedule(
        minutes=options.minutes, accumulate=2, learning_rate=1.5e-3, validations=4, seed=SEED
    )
    progress = train(task, schedule, options.work / "run")

    decoder.network.half().float()  # calibrate the weights as they will be stored
    decoder.calibrate(validation)
    namer = BinaryNamer(decoder, recogniser)
    scored = [(known, one.validation) for known, one in held_out]
    earn_confidence(namer, scored)
    namer.card = card.write(namer, dataset, held_out, progress.seconds / 60)
    namer.save_pretrained(options.out, half=True)


if __name__ == "__main__":
    main()
