"""What a namer says about a source function, and what it looked at."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

from heedful.naming.confidence import NameCandidate
from heedful.naming.features import MASK, Features
from heedful.naming.scoring import Case, falling, is_confident
from heedful.naming.words import word_spans
from heedful.records import Evidence, Excerpt, Function, Span, Suggestion
from heedful.source.placeholders.shapes import looks_made_up
from heedful.source.reading.reader import Leaf, Origins, SourceFunction
from heedful.source.reading.tags import place_of

if TYPE_CHECKING:
    from heedful.naming.model import NamePrediction
    from heedful.source.reading.contexts import Contexts

WORDS_SHOWN = 5
_NO_NAME = NameCandidate(("unnamed",), -math.inf, ())


class NamedFunction(NamedTuple):
    path: str
    function: SourceFunction
    prediction: NamePrediction
    threshold: float | None

    def allowed(self) -> NamePrediction:
        """Without placeholders or keywords. If only keywords were found, they get an underscore."""
        _, function, prediction, _ = self
        style, digits = function.style, function.digits
        named = [
            entry
            for entry in prediction.ranked
            if not looks_made_up(style.write(entry[0].words, digits), function.kind)
        ]
        legal = [entry for entry in named if style.allows(entry[0].words, digits)]
        return prediction._replace(ranked=legal or named or [(_NO_NAME, 0.0)])

    @property
    def is_confident(self) -> bool:
        return is_confident(self.allowed().ranked[0][1], self.threshold)

    def case(self) -> Case | None:
        """None if its true name is gone."""
        _, function, _, threshold = self
        if function.is_placeholder:
            return None
        outcome = self.allowed().outcome(function.example.name)
        return Case(function.language, outcome, threshold, function.is_accessor)

    def record(self, top: int) -> Function:
        path, function, prediction, threshold = self
        candidates, confidences = zip(*self.allowed().ranked[:top], strict=True)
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
                    name=function.style.write(one.words, function.digits),
                    words=one.words,
                    confidence=p,
                )
                for one, p in zip(candidates, falling(confidences), strict=True)
            ),
            confident=is_confident(confidences[0], threshold),
            evidence=evidence[:WORDS_SHOWN],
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
        for index in (read if everything else read[:WORDS_SHOWN])
    )


def excerpt_with(code: tuple[int, str] | None, evidence: tuple[Evidence, ...]) -> Excerpt | None:
    if code is None:
        return None
    line, text = code
    return Excerpt(line=line, text=text, attention=evidence, words=tuple(word_spans(text)))


def _path_evidence(
    contexts: Contexts, leaves: list[Leaf], weights: list[float]
) -> tuple[Evidence, ...]:
    evidence = []
    for index in _heaviest(weights)[:WORDS_SHOWN]:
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
