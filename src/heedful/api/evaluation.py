"""`evaluate`: how well a model's suggestions match the names that the authors chose."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from statistics import mean

from heedful.api.models import SOURCE_NAMER, ModelLike, load_model
from heedful.api.stream import Named, Paths, as_paths, predictions
from heedful.files.errors import HeedfulError
from heedful.naming.metrics import Tally, percent
from heedful.report.records import Error, Metrics
from heedful.source.reader import find_inputs, reading


def evaluate(
    paths: Paths,
    *,
    model: ModelLike = SOURCE_NAMER,
    context: bool = True,
    exclude: Iterable[str] = (),
    stdin_filename: str | None = None,
    jobs: int | None = None,
    device: str = "auto",
) -> Iterator[Metrics | Error]:
    """An `Error` for each unreadable file, then `Metrics` for each language and last for "all"."""
    inputs = find_inputs(as_paths(paths), exclude, stdin_filename)
    with reading(inputs, context=context, jobs=jobs) as files:
        namer = load_model(model, device=device)
        yield from score(predictions(files, namer), namer.calibration.confident_from)


def score(stream: Iterable[Named | Error], threshold: float | None) -> Iterator[Metrics | Error]:
    tallies: dict[str, dict[str, Tally]] = defaultdict(lambda: defaultdict(Tally))
    for found in stream:
        if isinstance(found, Error):
            yield found
            continue
        function, (best, confidence) = found.function, found.prediction.ranked[0]
        groups = ["all", "accessors" if function.is_accessor else "others"]
        if threshold is not None and round(confidence, 3) >= threshold:
            groups.append("confident")
        for language in (function.language, "all"):
            for group in groups:
                tallies[language][group].add(best.words, function.example.name)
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
