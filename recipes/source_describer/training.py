"""The describer's first weights, task and schedule, and the names that get vectors."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import torch

from heedful.api.models import BUNDLED, SOURCE_NAMER
from heedful.naming.features import Example, Features, role_shift
from heedful.naming.namer import Namer
from heedful.naming.vocabulary import Vocabulary
from heedful.naming.words import Words
from heedful.source.describing.describer import Describer
from heedful.source.describing.task import OBJECTIVES, DescribingTask, Documented
from heedful.source.finding.terms import stem
from heedful.source.reading.tags import Role
from heedful.training.loop import Schedule
from recipes.source_namer.corpus import Package

Dataset = Mapping[Package, Sequence[Documented]]

SEED = 0
TO_VALIDATE = 192  # functions of each validation package
NAMES, FUNCTIONS_A_NAME, FROM_ONE_PACKAGE = 10_000, 12, 2


def summarised(functions: Dataset, split: str) -> list[list[Documented]]:
    chosen = (found for package, found in functions.items() if package.split == split)
    return [[one for one in found if one.summary] for found in chosen]


def new_task(functions: Dataset, objectives: dict[str, float] = OBJECTIVES) -> DescribingTask:
    training = summarised(functions, "train")
    validation = [found[:TO_VALIDATE] for found in summarised(functions, "validation")]
    examples = ([Example(one.features, one.summary) for one in found] for found in training)
    describer = _from_the_namer(Vocabulary.learn(examples, size=11_000, sayable=2500))
    return DescribingTask(describer, training, validation, objectives)


def schedule(minutes: float) -> Schedule:
    return Schedule(
        minutes=minutes,
        batch_tokens=6144,
        learning_rate=2e-3,
        adam_boost=2,
        validations=4,
        seed=SEED,
    )


def common_names(functions: Dataset) -> Iterator[tuple[Words, Features]]:
    """Some functions for each of the names that the most training packages use."""
    packages = [found for package, found in functions.items() if package.split == "train"]
    users = Counter(name for found in packages for name in {one.name: 0 for one in found})
    wanted = {name: FUNCTIONS_A_NAME for name, _ in users.most_common(NAMES)}
    for found in packages:
        here: Counter[Words] = Counter()
        for features, name, _ in found:
            if wanted.get(name) and here[name] < FROM_ONE_PACKAGE:
                wanted[name], here[name] = wanted[name] - 1, here[name] + 1
                yield name, features


def _from_the_namer(vocabulary: Vocabulary) -> Describer:
    """A word that the namer lacks starts as one with its stem, or else as a rare one."""
    namer = Namer.from_pretrained(BUNDLED / SOURCE_NAMER)
    describer = Describer(namer.config, vocabulary).initialise(SEED)
    weights, known = namer.network.state_dict(), namer.vocabulary
    table = weights["word.weight"]
    table = torch.cat([table, table[-len(table) // 3 :].mean(0, keepdim=True)])
    by_stem = {stem(word): index for word, index in reversed(known.ids.items())}
    rows = [known.ids.get(word, by_stem.get(stem(word), -1)) for word in vocabulary.words]
    weights["word.weight"] = table[rows]
    # The name is to a summary what a summary was to the name.
    tags = weights["tags.weight"]
    tags.narrow(1, role_shift(Role.NAME), 4).copy_(tags.narrow(1, role_shift(Role.DOC), 4))
    del weights["prior"], weights["positions.table"]
    describer.network.load_state_dict(weights, strict=False)
    return describer
