"""`name` and `check`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from heedful.api.baseline import Baseline
from heedful.api.models import SOURCE_NAMER, ModelLike, load_model
from heedful.api.stream import Named, Paths, as_paths, predictions
from heedful.files.errors import HeedfulError
from heedful.naming.clues import MASK
from heedful.report.records import Error, Evidence, Excerpt, Function, Suggestion
from heedful.source.reader import find_inputs, reading
from heedful.source.tags import place_of

MAX_TOP = 50
_EVIDENCE = 5


def name(
    paths: Paths,
    *,
    model: ModelLike = SOURCE_NAMER,
    top: int = 3,
    context: bool = True,
    threshold: float | None = None,
    excerpts: bool = False,
    exclude: Iterable[str] = (),
    stdin_filename: str | None = None,
    jobs: int | None = None,
    device: str = "auto",
) -> Iterator[Function | Error]:
    """Suggest names for every function under `paths`, in the order of files and lines.

    Without `context`, only the signature and body are read. `threshold` replaces the confidence
    from which the model calls a suggestion `confident`. With `excerpts`, each record carries its
    code and the attention on every word. A file that cannot be read gives an `Error` record.
    """
    _check_top(top)
    inputs = find_inputs(as_paths(paths), exclude, stdin_filename)
    with reading(inputs, context=context, excerpts=excerpts, jobs=jobs) as files:
        namer = load_model(model, device=device)
        if threshold is None:
            threshold = namer.calibration.confident_from
        for found in predictions(files, namer, top=top, attention=True):
            yield found if isinstance(found, Error) else _record(found, top, threshold)


def check(
    paths: Paths,
    *,
    baseline: Baseline | None = None,
    model: ModelLike = SOURCE_NAMER,
    top: int = 3,
    context: bool = True,
    threshold: float | None = None,
    excerpts: bool = False,
    exclude: Iterable[str] = (),
    stdin_filename: str | None = None,
    jobs: int | None = None,
    device: str = "auto",
) -> Iterator[Function | Error]:
    """Like `name`, but only the functions whose names mislead.

    Those with a `heedful: ignore` comment, and those in `baseline`, are left out.
    """
    _check_top(top)
    inputs = find_inputs(as_paths(paths), exclude, stdin_filename)
    with reading(inputs, context=context, excerpts=excerpts, jobs=jobs) as files:
        namer = load_model(model, device=device)
        if (limit := namer.calibration.misleading_from) is None:
            raise HeedfulError("this model was trained on too few functions to judge names")
        if threshold is None:
            threshold = namer.calibration.confident_from
        for found in predictions(files, namer, top=top, attention=True, misfit=True):
            if isinstance(found, Error):
                yield found
            elif found.prediction.misfit >= limit and not found.function.is_ignored:
                finding = _record(found, top, threshold)
                if baseline is None or finding not in baseline:
                    yield finding


def _check_top(top: int) -> None:
    if not 1 <= top <= MAX_TOP:
        raise HeedfulError(f"top is from 1 to {MAX_TOP}, not {top}")


def _record(found: Named, top: int, threshold: float | None) -> Function:
    path, function, prediction = found
    suggestions, ceiling = [], 1.0
    for candidate, precision in prediction.ranked[:top]:
        # A shorter runner-up may be surer, but a ranked list reads best with falling figures.
        ceiling = min(ceiling, round(precision, 3))
        written = function.style.write(candidate.words, function.digits)
        suggestions.append(Suggestion(name=written, words=candidate.words, confidence=ceiling))

    clues, weights = function.clues, prediction.attention
    heaviest = sorted(range(len(weights)), key=weights.__getitem__, reverse=True)
    shown = [index for index in heaviest if clues.words[index] != MASK and weights[index] >= 0.001]
    evidence = tuple(
        Evidence(
            word=clues.words[index],
            weight=round(weights[index], 3),
            source=place_of(clues.tags_of(index)),
            line=function.word_lines[index] or None,
        )
        for index in (shown if function.excerpt else shown[:_EVIDENCE])
    )
    excerpt = None
    if function.excerpt:
        excerpt = Excerpt(line=function.excerpt[0], text=function.excerpt[1], attention=evidence)
    return Function(
        path=path,
        language=function.language,
        name=function.name,
        line=function.line,
        column=function.column,
        scope=function.scope,
        suggestions=tuple(suggestions),
        confident=threshold is not None and suggestions[0].confidence >= threshold,
        evidence=evidence[:_EVIDENCE],
        excerpt=excerpt,
    )
