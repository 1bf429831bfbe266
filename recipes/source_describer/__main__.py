"""Rebuild the bundled describer: `python -m recipes.source_describer WORK`, on Debian 12.

It shares WORK and its corpus with the source namer's recipe, and starts from that model's weights.
Each stage keeps what it has finished in WORK, so the same command resumes an interrupted run.
"""

from __future__ import annotations

from heedful.api.models import DESCRIBER
from recipes.common import lasting_objects, parse_options, train
from recipes.source_describer import card, dataset, training
from recipes.source_namer import corpus

MINUTES = 30


def main() -> None:
    options = parse_options(__doc__, DESCRIBER, MINUTES)
    corpus.fetch(options.work / "corpus")
    dataset.extract(options.work / "corpus", options.work / "documented")
    with lasting_objects():
        functions = dataset.load(options.work / "documented")

    task = training.new_task(functions)
    progress = train(task, training.schedule(options.minutes), options.work / "describing")

    describer = task.describer
    describer.network.half().float()  # as the weights will be stored
    describer.learn_names(training.common_names(functions))
    describer.card = card.write(task, functions, progress)
    describer.save_pretrained(options.out, half=True)


if __name__ == "__main__":
    main()
