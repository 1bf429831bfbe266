"""Rebuild the bundled source namer: `python -m recipes.source_namer WORK`, on Debian 12.

Each stage keeps what it has finished in WORK, so the same command resumes an interrupted run.
"""

from __future__ import annotations

import random

from heedful.api.models import SOURCE_NAMER
from heedful.naming.fitting import BASE, BASE_ACCUMULATE, new_namer
from heedful.naming.task import NamingTask
from heedful.training.loop import Schedule
from recipes.common import lasting_objects, parse_options, train
from recipes.source_namer import card, corpus, dataset

SEED = 0
MINUTES = 45
# Of each validation package: a few functions to choose the weights, and more to calibrate.
TO_VALIDATE, TO_CALIBRATE = 150, 800


def main() -> None:
    options = parse_options(__doc__, SOURCE_NAMER, MINUTES)
    corpus.fetch(options.work / "corpus")
    dataset.extract(options.work / "corpus", options.work / "dataset")
    with lasting_objects():
        examples = dataset.load(options.work / "dataset")

    training = [found for package, found in examples.items() if package.split == "train"]
    held_out = [found for package, found in examples.items() if package.split == "validation"]
    for found in held_out:
        random.Random(SEED).shuffle(found)
    namer = new_namer(training, SEED, BASE)
    task = NamingTask(
        namer.network,
        namer.vocabulary,
        [example for found in training for example in found],
        [example for found in held_out for example in found[:TO_VALIDATE]],
    )
    schedule = Schedule(
        minutes=options.minutes,
        accumulate=BASE_ACCUMULATE,
        learning_rate=4e-3,
        checkpoint_seconds=120,
        seed=SEED,
    )
    progress = train(task, schedule, options.work / "run")

    namer.network.half().float()  # calibrate the weights as they will be stored
    namer.calibrate([example for found in held_out for example in found[:TO_CALIBRATE]])
    namer.card = card.write(namer, examples, progress)
    namer.save_pretrained(options.out, half=True)


if __name__ == "__main__":
    main()
