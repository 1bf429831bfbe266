"""From the best hypothesis about a function to a finding that says what is wrong, and where."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from heedful.naming.model import BEAMS, NamingModel
from heedful.naming.words import split_words, word_spans
from heedful.records import Evidence, Function
from heedful.source.answers import WORDS_SHOWN, NamedFunction
from heedful.source.checking.antipatterns import with_an_s
from heedful.source.checking.contradiction import Contradiction
from heedful.source.checking.hypotheses import (
    OPPOSITE,
    REVERSED,
    SWAPPED,
    JudgedFunction,
    NameHypothesis,
    hypotheses,
)
from heedful.source.checking.opposites import is_verb
from heedful.source.checking.reader import Mention, Suspect
from heedful.source.checking.scores import score_of
from heedful.source.finding.terms import stem
from heedful.source.reading.tags import Role

_AS_GOOD = 2.0  # in nats: a word's plainest opposite is named, unless it is this much less likely
# What a function does shows best in its calls, and least in its prose.
_TELLING = {Role.CALLEE: 3, Role.ASSIGNED: 2, Role.STRING: -1, Role.COMMENT: -2}


def findings(
    namer: NamingModel[Any],
    files: Sequence[tuple[str, Sequence[Suspect]]],
    threshold: float,
    top: int,
) -> Iterator[list[Function]]:
    """For each file, the functions whose worst contradiction scores at least `threshold`."""
    trials, found = hypotheses(namer, [suspects for _, suspects in files])
    worst = {t: t.suspect.contradiction for file in trials for t in file}
    for one in found:
        known, score = worst[one.trial], round(score_of(one), 3)
        if score >= threshold and (known is None or score > known.score):
            worst[one.trial] = _explained(one, score)
    for (path, _), file in zip(files, trials, strict=True):
        yield [
            _record(path, trial, wrong, namer, top)
            for trial in file
            if (wrong := worst[trial]) and wrong.score >= threshold
        ]


def _explained(hypothesis: NameHypothesis, score: float) -> Contradiction:
    kind, trial, place, *_, sides, partner = hypothesis
    function, rival, word = trial.suspect.function, hypothesis.rival, trial.name[place]
    least = trial.in_context[rival] - _AS_GOOD
    rival = next((one for one in hypothesis.direct_rivals if trial.in_context[one] > least), rival)
    fresh = [one for one in rival if one not in trial.name] or list(rival)
    instead, better = fresh[0], function.style.write(rival, function.digits)
    if kind == OPPOSITE and is_verb(word) and is_verb(instead) and place == 0:
        claim = with_an_s(instead)
    elif kind == REVERSED:
        word, instead = trial.name[place - 1], trial.name[place + 1]
        claim = f"goes the other way, like `{better}`"
    elif kind == SWAPPED and partner:
        other = partner.suspect.function
        claim = f"seems to have swapped names with `{other.name}` (line {other.line})"
    else:
        claim = f"says {word}, but reads like `{_replaced(function.name, word, instead)}`"
    shown = _showing(trial, [*fresh, *(sides.opposed if sides else ())])
    code, line = (shown.receiver + shown.text, shown.line) if shown else ("", None)
    return Contradiction(word, instead, claim, score, code, line)


def _replaced(name: str, word: str, instead: str) -> str:
    """The rest keeps its spelling: its digits, its acronyms and its repeated words."""
    for start, end in reversed(word_spans(name)):
        if (old := name[start:end]).lower() == word:
            case = str.lower if old.islower() else str.title if old.istitle() else str.upper
            name = name[:start] + case(instead) + name[end:]
    return name


def _showing(trial: JudgedFunction, words: Sequence[str]) -> Mention | None:
    """The mention that has one of these words, or else the words that drew most attention."""
    wanted, read = set(map(stem, words)), trial.suspect.function.features.words
    attention = dict(zip(read, trial.prediction.attention, strict=False))

    def worth(one: Mention) -> tuple[bool, float]:
        own, role = split_words(one.text), _TELLING.get(one.role, 0)
        drawn = max((attention.get(word, 0.0) for word in own), default=0.0)
        return not wanted.isdisjoint(map(stem, own)) and role > -2, drawn + role / 4

    return max(trial.suspect.mentions, key=worth, default=None)


def _record(
    path: str, trial: JudgedFunction, wrong: Contradiction, namer: NamingModel[Any], top: int
) -> Function:
    function, prediction = trial.suspect.function, trial.prediction
    if top > BEAMS:  # a trial's beam is always as wide, so that no score depends on `top`
        (prediction,) = namer.predict([function.model_input], top=top, attention=True)
    record = NamedFunction(path, function, prediction, namer.threshold).record(top)
    message, evidence = f"`{function.name}` {wrong.claim}", record.evidence
    if wrong.code:
        message += f": see `{wrong.code}` on line {wrong.line}"
        shown = Evidence(text=wrong.code, weight=1.0, source="contradiction", line=wrong.line)
        evidence = (shown, *evidence)[:WORDS_SHOWN]
    return replace(
        record,
        word=wrong.word,
        instead=wrong.instead,
        score=wrong.score,
        message=message,
        evidence=evidence,
    )
