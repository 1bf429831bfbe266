"""Ask a namer whether a name, or a rival that contradicts it, better fits the code.

A rival is the name with one word turned into its opposite, with its direction reversed, or the name
of another function of the file. A likelier name that only differs is no rival: it is most often a
synonym.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from heedful.naming.metrics import shared_words
from heedful.naming.model import NamePrediction, NamingModel
from heedful.naming.words import Words, distinct, split_words
from heedful.source.checking.opposites import Sides, is_verb, sides_of
from heedful.source.checking.reader import Suspect
from heedful.source.reading.features import without_context

OPPOSITE, REVERSED, SWAPPED = "opposite", "reversed", "swapped"
# After these, as after the verbs that have opposites, "to" is no conversion.
_MOVES = ("apply", "move", "go", "jump", "skip", "seek", "scroll", "rewind", "switch", "try")
_MOST_RIVALS = 3  # for one word, on each side
# A rival that is this much less likely, in nats, is not looked at again.
_HOPELESS = -2.0


@dataclass(eq=False)
class JudgedFunction:
    """One function, and the log-probability of each name for it: in context, and by its body."""

    suspect: Suspect
    prediction: NamePrediction
    name: Words
    in_context: dict[Words, float] = field(default_factory=dict)
    by_body: dict[Words, float] = field(default_factory=dict)
    siblings: dict[Words, JudgedFunction] = field(
        default_factory=dict, repr=False
    )  # the file's, by name

    def __post_init__(self) -> None:
        self.beam = {one.words: math.exp(one.log_prob) for one, _ in self.prediction.ranked}
        self.words = {w for one in self.suspect.mentions for w in split_words(one.text)}

    def share(self, words: set[str] | frozenset[str]) -> float:
        """Of the suggestions that have one of these words."""
        having = (p for name, p in self.beam.items() if not words.isdisjoint(name))
        return sum(having) / (sum(self.beam.values()) + 1e-30)

    def fit(self, name: Words) -> float:
        """Its expected overlap with the suggestions."""
        overlaps = (p * _overlap(name, other) for other, p in self.beam.items())
        return sum(overlaps) / (sum(self.beam.values()) + 1e-30)


class NameHypothesis(NamedTuple):
    kind: str
    trial: JudgedFunction
    place: int  # of the word in the name
    rivals: list[Words]
    allies: list[Words]  # the name, and those that only say it in other words
    sides: Sides | None = None
    partner: JudgedFunction | None = None

    def ratio(self, log_probs: dict[Words, float]) -> float:
        rivals, allies = ([log_probs[one] for one in side] for side in (self.rivals, self.allies))
        return float(np.logaddexp.reduce(rivals) - np.logaddexp.reduce(allies))

    @property
    def has_hope(self) -> bool:
        """A swap must suit both functions better."""
        ratio = self.ratio(self.trial.in_context)
        return (
            ratio > 0 > self.ratio(self.partner.in_context) if self.partner else ratio > _HOPELESS
        )

    @property
    def direct_rivals(self) -> list[Words]:
        """Those with the word's own opposite, and not with that of a synonym."""
        own = self.sides.opposites if self.sides else ()
        return [one for one in self.rivals if one[self.place] in own] if own else self.rivals

    @property
    def rival(self) -> Words:
        return max(
            self.rivals, key=lambda one: self.trial.in_context[one] + self.trial.by_body[one]
        )


def hypotheses(
    namer: NamingModel[Any], files: Sequence[Sequence[Suspect]]
) -> tuple[list[list[JudgedFunction]], list[NameHypothesis]]:
    """Each file's trials, and the rivals that are worth scoring."""
    inputs = [_input(suspect) for file in files for suspect in file]
    predictions = iter(namer.predict(inputs, attention=True))
    trials = [
        [
            JudgedFunction(one, next(predictions), distinct(split_words(one.function.name)))
            for one in file
        ]
        for file in files
    ]
    known = getattr(getattr(namer, "vocabulary", None), "ids", ())
    found = [one for file in trials for one in _rivals_in(file, known)]
    _ask(namer, found, by_body=False)
    found = [one for one in found if one.has_hope]
    _ask(namer, found, by_body=True)
    return trials, found


def _input(suspect: Suspect, by_body: bool = False) -> Any:
    function = suspect.function
    return function.contexts or (
        without_context(function.features) if by_body else function.features
    )


def _ask(namer: NamingModel[Any], found: Sequence[NameHypothesis], by_body: bool) -> None:
    wanted: dict[JudgedFunction, dict[Words, None]] = {}
    for one in found:
        for trial in filter(None, (one.trial, one.partner)):
            wanted.setdefault(trial, {}).update(dict.fromkeys(one.rivals + one.allies))
    asked = [(_input(trial.suspect, by_body), list(names)) for trial, names in wanted.items()]
    for (trial, names), log_probs in zip(wanted.items(), namer.log_probs(asked), strict=True):
        finite = (max(log_prob, -60.0) for log_prob in log_probs)
        (trial.by_body if by_body else trial.in_context).update(zip(names, finite, strict=True))


def _rivals_in(file: Sequence[JudgedFunction], known: Any) -> Iterator[NameHypothesis]:
    by_word: dict[str, list[JudgedFunction]] = {}
    by_name = {trial.name: trial for trial in file}
    for trial in file:
        trial.siblings = by_name
        for word in trial.name:
            by_word.setdefault(word, []).append(trial)
    for trial in file:
        name, (best, _) = trial.name, trial.prediction.ranked[0]
        if trial.suspect.is_settled or name == best.words:
            continue
        yield from _opposites(trial, known)
        if "to" in name[1:-1] and not is_verb(name[0]) and name[0] not in _MOVES:
            yield NameHypothesis(REVERSED, trial, name.index("to"), _reversals(name), [name])
        others = dict.fromkeys(one for word in best.words for one in by_word.get(word, ())[:64])
        gains = [
            (trial.fit(one.name) - trial.fit(name) + one.fit(name) - one.fit(one.name), one)
            for one in others
            if not one.suspect.is_settled and set(one.name) != set(name)
        ]
        for gain, other in sorted(gains, key=lambda pair: -pair[0])[:2]:
            if gain > 0:
                place = next((n for n, word in enumerate(name) if word not in other.name), 0)
                yield NameHypothesis(SWAPPED, trial, place, [other.name], [name], partner=other)


def _opposites(trial: JudgedFunction, known: Any) -> Iterator[NameHypothesis]:
    name, said = trial.name, [word for words in trial.beam for word in words]
    at_hand = distinct((*said, *sorted(trial.words)))
    for place, word in enumerate(name):
        sides = sides_of(word, known) or sides_of(word, at_hand)
        if sides is None or not sides.opposed.isdisjoint(name):
            continue

        def names_with(words: Sequence[str], place: int = place) -> list[Words]:
            fresh = [one for one in distinct(tuple(words)) if one not in name][:_MOST_RIVALS]
            return [(*name[:place], one, *name[place + 1 :]) for one in fresh]

        rivals = [
            sides.opposites[0],
            *filter(sides.opposed.__contains__, at_hand),
            *sides.opposites,
        ]
        allies = names_with([one for one in at_hand if one in sides.synonyms])
        yield NameHypothesis(OPPOSITE, trial, place, names_with(rivals), [name, *allies], sides)


def _reversals(name: Words) -> list[Words]:
    """`convert_rgb_to_hsv` may begin with a verb or a prefix, and end with a suffix."""
    at = name.index("to")
    before, after = name[:at], name[at + 1 :]
    near = (*before[:-1], after[0], "to", before[-1], *after[1:])
    whole = ((*before[:n], *after, "to", *before[n:]) for n in range(min(2, at)))
    return list(dict.fromkeys([near, *whole]))


def _overlap(one: Words, other: Words) -> float:
    return 2 * shared_words(one, other) / (len(one) + len(other))
