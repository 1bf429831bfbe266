"""Name in rounds: a confident name goes where its placeholder stood, and others are asked again."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from heedful.naming.features import MAX_WORDS, Features
from heedful.naming.words import Words, split_words
from heedful.source.answers import NamedFunction
from heedful.source.reading.builder import SourceFeatureBuilder
from heedful.source.reading.reader import Origins, SourceFunction

if TYPE_CHECKING:
    from heedful.naming.model import NamePrediction, NamingModel

ROUNDS = 3
# From the model's inputs, all of one kind, and that kind.
Predict: TypeAlias = Callable[[list[Any], str], Sequence["NamePrediction"]]


def named_in_rounds(
    files: Sequence[tuple[str, Sequence[SourceFunction]]],
    namer: NamingModel[Any],
    predict: Predict,
    rounds: int = ROUNDS,
) -> list[list[NamedFunction]]:
    """The files share batches, but not names. A confident answer is never changed."""
    answers: list[dict[int, NamedFunction]] = [{} for _ in files]
    known: list[dict[str, str]] = [{} for _ in files]
    asked = [dict(enumerate(functions)) for _, functions in files]
    for left in reversed(range(rounds)):
        by_kind = defaultdict(list)
        for file, functions_asked in enumerate(asked):
            for index, function in functions_asked.items():
                by_kind[function.kind].append((file, index, function))
        for kind, group in by_kind.items():
            found = predict([function.model_input for _, _, function in group], kind)
            for (file, index, function), prediction in zip(group, found, strict=True):
                threshold = None if function.is_stray else namer.threshold_for(kind)
                answers[file][index] = NamedFunction(
                    files[file][0], function, prediction, threshold
                )
        if left:
            asked = list(map(_helped, (functions for _, functions in files), answers, known))
    return [list(file.values()) for file in answers]


def _helped(
    functions: Sequence[SourceFunction], answers: Mapping[int, NamedFunction], known: dict[str, str]
) -> dict[int, SourceFunction]:
    """Adds the newly confident names to `known`, and gives the unsure functions that read one."""
    new = {
        answer.function.label: "_".join(answer.allowed().ranked[0][0].words)
        for answer in answers.values()
        if answer.function.label and answer.function.label not in known and answer.is_confident
    }
    known |= new
    return {
        index: with_names(function, known)
        for index, function in enumerate(functions if new else ())
        if any(blank.label in new for blank in function.blanks) and not answers[index].is_confident
    }


def with_names(function: SourceFunction, names: Mapping[str, str]) -> SourceFunction:
    """As it reads when these labels have names."""
    added, taken = SourceFeatureBuilder(""), list(function.features.taken)
    for label, role, line, marks in function.blanks:
        if label in names and len(added.tags) < MAX_WORDS // 2:
            added.add("_".join(split_words(names[label])), role, line, marks)
            taken.append(split_words(names[label]))
    if not added.tags:
        return function

    tags: dict[str, int] = defaultdict(int)
    links: dict[tuple[str, str], int] = defaultdict(int)
    for features in (function.features, added.features()):
        words: Words = features.words
        for index, word in enumerate(words):
            tags[word] |= features.tags_of(index)
        for first, second, kinds in zip(*[iter(features.links)] * 3, strict=True):
            links[words[first], words[second]] |= kinds
    places = [added.origins[word] for word in list(tags)[len(function.features.words) :]]
    lines, roles = function.origins
    traits = int.from_bytes(function.features.traits, "little")
    return function._replace(
        features=Features.pack(tags, links, traits, tuple(dict.fromkeys(taken))),
        origins=Origins(
            (*lines, *(line for line, _ in places)), roles + bytes(role for _, role in places)
        ),
    )
