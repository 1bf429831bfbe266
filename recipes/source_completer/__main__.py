"""Rebuild the bundled completer: `python -m recipes.source_completer WORK`, on Debian 12.

It shares WORK and its corpus with the source namer's recipe. The same command resumes a run.
"""

from __future__ import annotations

from itertools import chain

from heedful.api.models import COMPLETER
from heedful.source.completing.task import CompletingTask
from heedful.source.completing.training import BATCH_TOKENS, new_completer
from heedful.training.loop import Schedule
from recipes.common import lasting_objects, parse_options, train
from recipes.source_completer import card, dataset
from recipes.source_namer import corpus

SEED = 0
MINUTES = 30


def main() -> None:
    options = parse_options(__doc__, COMPLETER, MINUTES)
    corpus.fetch(options.work / "corpus")
    with lasting_objects():
        files = dataset.read(options.work / "corpus")
    training, held_out = (
        [found for package, found in files.items() if package.split == split]
        for split in ("train", "validation")
    )
    completer = new_completer("completer", training, SEED)
    task = CompletingTask(completer, list(chain(*training)), list(chain(*held_out)))
    schedule = Schedule(
        minutes=options.minutes,
        batch_tokens=BATCH_TOKENS,
        learning_rate=3e-3,
        adam_boost=2,
        validations=4,
        seed=SEED,
    )
    progress = train(task, schedule, options.work / "completing")
    completer.card = card.write(task, files, progress)
    completer.save_pretrained(options.out, half=True)


if __name__ == "__main__":
    main()
