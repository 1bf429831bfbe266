"""Training a describer on the doc comments of source files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from heedful.files.inputs import Input
from heedful.naming.features import Example
from heedful.naming.fitting import SMALL
from heedful.naming.vocabulary import Vocabulary
from heedful.naming.words import split_words
from heedful.runtime.choices import Choices
from heedful.source.describing.describer import Describer
from heedful.source.describing.descriptions import Described
from heedful.source.describing.reader import reading_functions
from heedful.source.describing.scores import score_sentences
from heedful.source.describing.task import DescribingTask, Documented
from heedful.source.training import distinct_functions
from heedful.training.job import Job, Trained

_MOST_NAMES = 10_000


def train_describer(job: Job, inputs: Sequence[Input], choices: Choices) -> Trained:
    with reading_functions(inputs, choices.jobs) as stream:
        files = distinct_functions([found for _, found in job.readable(stream)])
    documented = [[function for function in file if function.summary] for file in files]
    parts, held_out = job.split(documented, "functions with a sentence in their doc comment")
    training, validation = (
        [Documented(one.features, split_words(one.name), one.summary) for one in functions]
        for functions in (chain(*parts), held_out)
    )
    if isinstance(job.base, Describer):
        describer = job.base
    else:
        examples = [Example(one.features, one.summary) for one in training]
        vocabulary = Vocabulary.learn([examples], size=12_000, sayable=3000)
        describer = Describer(SMALL, vocabulary).initialise(job.seed)

    names = [(split_words(function.name), function.features) for function in chain(*files)]
    kept = dict(Counter(name for name, _ in names).most_common(_MOST_NAMES))
    names = [(name, features) for name, features in names if name in kept][: 2 * _MOST_NAMES]
    features = [one.features for one in validation]
    task = DescribingTask(describer, [training], [validation])
    job.run(
        task, describer.describe, features, batch_tokens=min(6144, max(1024, 4 * len(training)))
    )
    describer.learn_names(names)
    said = zip(held_out, describer.describe(features), strict=True)
    return Trained(
        describer,
        f"{len(training):,} functions",
        score_sentences(Described("", *one) for one in said),
    )
