"""Predictions as the records that users get."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate
from typing import TYPE_CHECKING

from heedful.binary.program import LANGUAGE
from heedful.naming.features import MASK, Features
from heedful.naming.scoring import is_confident
from heedful.pipeline.naming import NamedFunction, NamedRoutine
from heedful.records import Evidence, Excerpt, Function, Span, Suggestion
from heedful.source.reading.reader import Leaf, Origins
from heedful.source.reading.tags import place_of

if TYPE_CHECKING:
    from heedful.source.reading.paths import Contexts

_WORDS_SHOWN, _EVIDENCE_SHOWN = 5, 12


def source_record(found: NamedFunction, top: int) -> Function:
    path, function, prediction, threshold = found
    candidates, confidences = zip(*prediction.ranked[:top], strict=True)
    if function.contexts is None:
        is_excerpt = function.excerpt is not None
        evidence = word_evidence(
            function.features, function.origins, prediction.attention, is_excerpt
        )
    else:
        evidence = _path_evidence(function.contexts, function.leaves, prediction.attention)
    return Function(
        path=path,
        language=function.language,
        name=function.name,
        line=function.line,
        column=function.column,
        scope=function.scope,
        suggestions=tuple(
            Suggestion(
                name=function.style.write(one.words, function.digits), words=one.words, confidence=p
            )
            for one, p in zip(candidates, _falling(confidences), strict=True)
        ),
        confident=is_confident(confidences[0], threshold),
        evidence=evidence[:_WORDS_SHOWN],
        excerpt=excerpt_with(function.excerpt, evidence),
    )


def word_evidence(
    features: Features, origins: Origins, weights: list[float], everything: bool = True
) -> tuple[Evidence, ...]:
    read = [index for index in _heaviest(weights) if features.words[index] != MASK]
    return tuple(
        Evidence(
            text=features.words[index],
            weight=round(weights[index], 3),
            source=place_of(origins.roles[index]),
            line=origins.lines[index] or None,
        )
        for index in (read if everything else read[:_WORDS_SHOWN])
    )


def excerpt_with(code: tuple[int, str] | None, evidence: tuple[Evidence, ...]) -> Excerpt | None:
    return Excerpt(line=code[0], text=code[1], attention=evidence) if code else None


def _path_evidence(
    contexts: Contexts, leaves: list[Leaf], weights: list[float]
) -> tuple[Evidence, ...]:
    evidence = []
    for index in _heaviest(weights)[:_WORDS_SHOWN]:
        left, right = (leaves[leaf] for leaf in contexts.ends[index])
        evidence.append(
            Evidence(
                text=f"{left[2]} ({contexts.route(index)}) {right[2]}",
                weight=round(weights[index], 3),
                source="path",
                line=left[0],
                ends=tuple(Span(line=n, column=c, length=len(t)) for n, c, t in (left, right)),
            )
        )
    return tuple(evidence)


def _heaviest(weights: list[float]) -> list[int]:
    order = sorted(range(len(weights)), key=weights.__getitem__, reverse=True)
    return [index for index in order if weights[index] >= 0.001]


def binary_record(found: NamedRoutine, excerpts: bool) -> Function:
    path, program, routine, (guesses, evidence), threshold = found
    evidence = [replace(one, weight=round(one.weight, 3)) for one in evidence]
    calls = tuple(one for one in evidence if one.address is not None)
    # Call sites are shown even where they drew no attention, while there is room.
    worth_showing = (one for one in evidence if one.address is not None or one.weight >= 0.02)
    confidences = _falling(guess.confidence for guess in guesses)
    return Function(
        path=path,
        language=LANGUAGE,
        name=program.symbols.get(routine.address),
        address=routine.address,
        size=routine.size,
        suggestions=tuple(
            Suggestion(name=guess.name, words=guess.words, confidence=p, reason=guess.reason)
            for guess, p in zip(guesses, confidences, strict=True)
        ),
        confident=is_confident(guesses[0].confidence, threshold) and not routine.is_fragment,
        evidence=tuple(sorted(worth_showing, key=lambda one: -one.weight)[:_EVIDENCE_SHOWN]),
        excerpt=Excerpt(attention=calls) if excerpts else None,
    )


def _falling(confidences: Iterable[float]) -> list[float]:
    """A shorter runner-up may be surer, but a ranked list reads best with falling figures."""
    return list(accumulate((round(confidence, 3) for confidence in confidences), min))
