"""What every model of machine code says about a function, and how that is scored."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from heedful.binary.earning import DECODER, SURE
from heedful.binary.labels import STARTUP, label, words_of
from heedful.binary.program import Program, Routine
from heedful.binary.recognition.recogniser import Likeness
from heedful.naming.metrics import Outcome, shared_words
from heedful.naming.scoring import Case, falling, is_confident
from heedful.naming.words import Words
from heedful.records import Evidence, Excerpt, Function, Overview, Suggestion

RECOGNISED, RESEMBLES, OWN_WORDS, DECODED = "recognised", "resembles", "own words", "decoded"
_EVIDENCE_SHOWN, _SURE_FROM = 12, 0.8


class Guess(NamedTuple):
    name: str
    words: Words
    confidence: float
    reason: str
    basis: str = DECODER
    likeness: Likeness | None = None  # on the best guess: the function's best match


class Answer(NamedTuple):
    guesses: list[Guess]  # best first
    evidence: list[Evidence]  # every call site in order, then the rest


class Setting(NamedTuple):
    """What the rest of its program tells of a function."""

    library: str | None = None
    topics: tuple[str, ...] = ()
    callers: tuple[int, ...] = ()
    overview: Overview | None = None  # one function carries it to the page


class NamedRoutine(NamedTuple):
    path: str
    program: Program
    routine: Routine
    answer: Answer
    threshold: float | None
    setting: Setting = Setting()

    def case(self) -> Case | None:
        if not is_scored(self.program, self.routine):
            return None
        best, labels = self.answer.guesses[0], self.program.labels[self.routine.address]
        outcome = Outcome(best.words, true_words(labels, best.words), best.confidence)
        return Case(self.program.language, outcome, self._needed())

    def _needed(self) -> float | None:
        """Facts and exact matches hold even if the model was never measured."""
        is_sure = self.threshold is None and self.answer.guesses[0].basis == SURE
        return _SURE_FROM if is_sure else self.threshold

    def record(self, excerpts: bool) -> Function:
        path, program, routine, (guesses, evidence), _, setting = self
        called = dict.fromkeys((*(site.callee for site in routine.calls), *routine.references))
        calls = (one for one in evidence if one.address is not None)
        # Call sites are shown even where they drew no attention, while there is room.
        worth_showing = (one for one in evidence if one.address is not None or one.weight >= 0.0195)
        shown = sorted(worth_showing, key=lambda one: -round(one.weight, 3))[:_EVIDENCE_SHOWN]
        confidences = falling(guess.confidence for guess in guesses)
        return Function(
            path=path,
            language=program.language,
            name=program.symbols.get(routine.address),
            address=routine.address,
            size=routine.size,
            library=setting.library,
            topics=setting.topics,
            callers=setting.callers,
            callees=tuple(at for at in called if isinstance(at, int) and at != routine.address),
            imports=tuple(label(name) or name for name in called if isinstance(name, str)),
            strings=routine.strings,
            suggestions=tuple(
                Suggestion(name=guess.name, words=guess.words, confidence=p, reason=guess.reason)
                for guess, p in zip(guesses, confidences, strict=True)
            ),
            confident=is_confident(guesses[0].confidence, self._needed())
            and not routine.is_fragment,
            evidence=_rounded(shown),
            excerpt=Excerpt(attention=_rounded(calls), overview=setting.overview)
            if excerpts
            else None,
        )


def _rounded(evidence: Iterable[Evidence]) -> tuple[Evidence, ...]:
    return tuple(
        Evidence(text=one.text, weight=round(one.weight, 3), source=one.source, address=one.address)
        for one in evidence
    )


def label_of(program: Program, routine: Routine) -> str | None:
    """Its true name, unless that has no words or is the C runtime's."""
    name = program.labels.get(routine.address, ("",))[0]
    return name if words_of(name) and name not in STARTUP else None


def is_scored(program: Program, routine: Routine) -> bool:
    """Exported names survive stripping, so getting them right proves nothing."""
    return label_of(program, routine) is not None and routine.address not in program.exports


def true_words(labels: Sequence[str], suggested: Words) -> Words:
    """Where one address has several names, any of them is right."""
    aliases = map(words_of, labels)
    return max(aliases, key=lambda words: (words == suggested, shared_words(suggested, words)))
