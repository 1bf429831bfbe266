"""The kinds of program on which a model's guesses may be confident: those it was measured on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from heedful.naming.confidence import LEAST_CONFIDENT, MIN_FUNCTIONS, confident_from
from heedful.naming.metrics import Outcome

# For each kind, such as `pe-x86 C++`: the confidence from which held-out guesses were 85% right.
Earned: TypeAlias = Mapping[str, float]

# A model that does not say was trained when nothing else could be read, or labelled in full.
_FIRST_KIND = "elf-x86-64 C"
_UNEARNED = LEAST_CONFIDENT - 0.01


def restored(config: Mapping[str, Any]) -> Earned:
    return {kind: float(least) for kind, least in config.get("earned", {_FIRST_KIND: 0}).items()}


def earned_by(outcomes: Iterable[tuple[str, Outcome]], threshold: float | None) -> Earned:
    """From held-out guesses, each with its kind. 0 where the model's own threshold will do."""
    by_kind = defaultdict(list)
    for kind, outcome in outcomes:
        by_kind[kind].append(outcome)
    return {
        kind: least * (least > (threshold or 0))
        for kind, found in sorted(by_kind.items())
        if len(found) >= MIN_FUNCTIONS and (least := confident_from(found))
    }


def hedged(confidence: float, kind: str, earned: Earned) -> float:
    """Below any threshold that training chooses, unless it was earned. The order stays."""
    return confidence if confidence >= earned.get(kind, 2) else confidence * _UNEARNED
