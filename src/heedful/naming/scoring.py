"""Scores of suggested names, by language."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate
from statistics import mean
from typing import NamedTuple

from heedful.files.errors import HeedfulError
from heedful.naming.metrics import Outcome, Tally, percent
from heedful.records import Error, Metrics


class Case(NamedTuple):
    language: str
    outcome: Outcome
    threshold: float | None
    is_accessor: bool = False


def is_confident(confidence: float, threshold: float | None) -> bool:
    return threshold is not None and round(confidence, 3) >= threshold


def falling(confidences: Iterable[float]) -> list[float]:
    """A shorter runner-up may be surer, but a ranked list reads best with falling figures."""
    return list(accumulate((round(confidence, 3) for confidence in confidences), min))


def score(cases: Iterable[Case | Error]) -> Iterator[Metrics | Error]:
    tallies: dict[str, dict[str, Tally]] = defaultdict(lambda: defaultdict(Tally))
    for case in cases:
        if isinstance(case, Error):
            yield case
            continue
        suggested, true, confidence = case.outcome
        groups = ["all", "accessors" if case.is_accessor else "others"]
        groups += ["confident"] * is_confident(confidence, case.threshold)
        for language in (case.language, "all"):
            for group in groups:
                tallies[language][group].add(suggested, true)
    if not tallies:
        raise HeedfulError("there are no functions to evaluate")

    pooled = tallies.pop("all")
    for language in sorted(tallies):
        yield Metrics(language=language, figures=_figures(tallies[language], [tallies[language]]))
    yield Metrics(language="all", figures=_figures(pooled, list(tallies.values())))


def _figures(
    groups: dict[str, Tally], languages: list[dict[str, Tally]]
) -> dict[str, float | None]:
    def measure(group: str, metric: str) -> float | None:
        return round(getattr(groups[group], metric), 2) if groups[group].functions else None

    metrics = ("precision", "recall", "f1", "exact_match")
    functions = groups["all"].functions
    return {
        "functions": functions,
        **{metric: measure("all", metric) for metric in metrics},
        "mean_f1": round(mean(language["all"].f1 for language in languages), 2),
        "accessors": groups["accessors"].functions,
        **{f"{g}_{m}": measure(g, m) for g in ("accessors", "others") for m in metrics},
        "confident_share": round(percent(groups["confident"].functions, functions), 2),
        "confident_precision": measure("confident", "precision"),
    }
