"""How likely a hypothesis is. For each kind, a small network weighs the namer's likelihood ratios
and what the code itself mentions. `recipes/checker` fits its weights.
"""

from __future__ import annotations

import json
import math
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from heedful.naming.words import split_words
from heedful.source.checking.hypotheses import REVERSED, NameHypothesis
from heedful.source.checking.opposites import NEGATIONS, is_verb
from heedful.source.finding.terms import STOP_WORDS, stem
from heedful.source.reading.tags import Role

WEIGHTS = Path(__file__).with_name("weights.json")


def score_of(hypothesis: NameHypothesis) -> float:
    weights, signals = _weights()[hypothesis.kind], signals_of(hypothesis) | {"bias": 1.0}
    hidden = np.array([signals[name] for name in weights["signals"]]) @ weights["hidden"]
    return (1 + math.tanh((hidden.clip(min=0) @ weights["output"] + weights["bias"]) / 2)) / 2


@cache
def _weights() -> dict[str, dict[str, Any]]:
    return {
        kind: one | {"signals": list(one["hidden"]), "hidden": np.array([*one["hidden"].values()])}
        for kind, one in json.loads(WEIGHTS.read_bytes()).items()
    }


def signals_of(hypothesis: NameHypothesis) -> dict[str, float]:
    kind, trial, place, *_, sides, partner = hypothesis
    name, rival, suspect = trial.name, hypothesis.rival, trial.suspect
    stems, doc = set(map(stem, trial.words)), set(map(stem, suspect.doc))
    own, other = (
        {stem(word) for word in a if word not in b} for a, b in ((name, rival), (rival, name))
    )
    best = math.log(max(trial.beam.values()) + 1e-30)
    signals = {
        **_ratios("context", hypothesis.ratio(trial.in_context)),
        **_ratios("body", hypothesis.ratio(trial.by_body)),
        "rival's likelihood": max(trial.in_context[rival], -12) / 4,
        "rival behind the best": min(best - trial.in_context[rival], 12) / 4,
        "confidence": trial.prediction.ranked[0][1],
        "own words in the code": _part(own, stems),
        "rival's words in the code": _part(other, stems),
        "own words in the doc": _part(own, doc),
        "rival's words in the doc": _part(other, doc),
        "documented": float(bool(doc)),
        "calls its own name": float(
            any(one.text == suspect.function.name for one in suspect.mentions)
        ),
        "size": math.log(2 + len(suspect.mentions)) / 3,
        "one word": float(len(name) == 1),
        "rival is taken": float(rival in trial.siblings),
        "calls the rival": float(any(split_words(one.text) == rival for one in suspect.mentions)),
        "length": math.log(len(name)),
        "own likelihood": max(trial.in_context[name], -24) / 8,
        "is an accessor": float(suspect.function.is_accessor),
    }
    if sides:
        synonyms = sides.synonyms | {name[place]}
        calls = {
            w for one in suspect.mentions if one.role == Role.CALLEE for w in split_words(one.text)
        }
        plain, negated = (
            {
                stem(w)
                for one in suspect.mentions
                if one.is_negated == side
                for w in split_words(one.text)
            }
            for side in (False, True)
        )
        direct = max(trial.in_context[one] for one in hypothesis.direct_rivals)
        nearby = list(islice(trial.siblings, 200))
        signals |= {
            "suggestions for": trial.share(synonyms),
            "suggestions against": trial.share(sides.opposed),
            "calls for": float(not synonyms.isdisjoint(calls)),
            "calls against": float(not sides.opposed.isdisjoint(calls)),
            "synonym in the code": float(not synonyms.isdisjoint(trial.words)),
            "only the opposite in the code": _part(other, stems) * synonyms.isdisjoint(trial.words),
            "own word, plain": _part(own, plain),
            "own word, negated": _part(own, negated),
            "opposite, plain": _part(other, plain),
            "opposite, negated": _part(other, negated),
            "negated name": float(not NEGATIONS.isdisjoint(name)),
            "siblings for": math.log1p(sum(name[place] in one for one in nearby if one != name)),
            "siblings against": math.log1p(sum(rival[place] in one for one in nearby)),
            "verb": float(is_verb(name[place])),
            "last word": float(place + 1 == len(name)),
            "preposition": float(name[place] in STOP_WORDS),
            "direct ratio": max(-5, min(direct - trial.in_context[name], 20)) / 4,
            "first word": float(place == 0),
            "get or set": float({name[place], rival[place]} == {"get", "set"}),
        }
    if partner:
        there = [-hypothesis.ratio(view) for view in (partner.in_context, partner.by_body)]
        theirs = set(map(stem, partner.words))
        signals |= {
            **_ratios("partner's context", there[0]),
            **_ratios("partner's body", there[1]),
            "own words in the partner": _part(own, theirs),
            "rival's words in the partner": _part(other, theirs),
            "fit": trial.fit(rival) - trial.fit(name),
            "partner's fit": partner.fit(name) - partner.fit(rival),
        }
    if kind == REVERSED:
        taken, given = (
            {w for one in suspect.mentions if one.role in roles for w in split_words(one.text)}
            for roles in (
                (Role.PARAMETER, Role.PARAMETER_TYPE),
                (Role.RETURN_TYPE, Role.CONSTRUCTED),
            )
        )
        source, target = name[place - 1], name[place + 1]
        signals["takes its target"] = (target in taken) - (source in taken)
        signals["gives its source"] = (source in given) - (target in given)
    return signals


def _ratios(view: str, nats: float) -> dict[str, float]:
    """The first few nats tell the most."""
    return {f"{view} ratio": max(-10, min(nats, 20)) / 4, f"{view} sign": math.tanh(nats / 3)}


def _part(words: set[str], among: set[str]) -> float:
    return len(words & among) / max(1, len(words))
