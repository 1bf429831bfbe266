"""The kinds of program on which a model's guesses may be confident: those it was measured on."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from heedful.naming.confidence import LEAST_CONFIDENT, MIN_FUNCTIONS, confident_from
from heedful.naming.metrics import Outcome

# What a guess rests on. Each is measured apart, or a well-known library in the held-out programs
# would make up for the decoder's mistakes. Facts and exact matches hold on any program.
SURE, MEMORY, STRING, DECODER = "sure", "memory", "string", "decoder"

# By kind of program, such as `pe-x86 C++`, and then by basis: the confidence from which held-out
# guesses were 85% right. It is 0 where the model's own threshold will do.
Earned: TypeAlias = Mapping[str, Mapping[str, float]]

# For a model that does not say. No other kind could be read and labelled when it was trained.
_AT_FIRST = {"elf-x86-64 C": {MEMORY: 0, STRING: 0, DECODER: 0.85}}
_FEW = 20
UNSURE = LEAST_CONFIDENT - 0.01  # below any threshold that training chooses


def restored(config: Mapping[str, Any]) -> Earned:
    if "earned" not in config:
        return _AT_FIRST
    return {
        kind: {basis: float(least) for basis, least in bases.items()}
        for kind, bases in config["earned"].items()
    }


def is_withdrawn(kind: str, earned: Earned) -> bool:
    """Whether a model of format 1 was confident on this kind, and is so no longer."""
    return earned is _AT_FIRST and kind.startswith("elf-x86-64 ") and kind not in earned


def on_trial(kinds: Iterable[str]) -> Earned:
    """For a model that is being measured."""
    return {kind: dict.fromkeys((MEMORY, STRING, DECODER), 0.0) for kind in kinds}


def earned_by(
    outcomes: Iterable[tuple[str, str, Outcome]],
    threshold: float | None,
    before: Earned,
    with_names: Sequence[tuple[str, str, Outcome]] = (),
) -> Earned:
    """From held-out guesses, each with its kind and its basis. What was earned `before` stays.

    The guesses that were made `with_names` known can only ask for more confidence.
    """
    found: dict[str, dict[str, list[Outcome]]] = defaultdict(lambda: defaultdict(list))
    for kind, basis, outcome in outcomes:
        found[kind][basis].append(outcome)
    earned = dict(before)
    for kind, bases in sorted(found.items()):
        measured = {basis: confident_from(bases[basis]) for basis in sorted(bases)}
        for basis, least in measured.items():
            told = [one for *both, one in with_names if both == [kind, basis]]
            measured[basis] = least and _also_for(told, least)
        new = {basis: at * (at > (threshold or 0)) for basis, at in measured.items() if at}
        if new and sum(map(len, bases.values())) >= MIN_FUNCTIONS:
            earned[kind] = {**new, **before.get(kind, {})}
    return earned


def _also_for(outcomes: Sequence[Outcome], least: float) -> float | None:
    """Too few guesses that reach it prove nothing against it."""
    if sum(one.confidence >= least for one in outcomes) < _FEW:
        return least
    needed = confident_from(outcomes)
    return needed and max(least, needed)


def hedged(confidence: float, kind: str, basis: str, earned: Earned) -> float:
    if basis == SURE or confidence >= earned.get(kind, {}).get(basis, math.inf):
        return confidence
    return min(confidence, UNSURE) if kind in earned else confidence * UNSURE
