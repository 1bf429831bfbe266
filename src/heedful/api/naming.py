"""`name` and `check`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from heedful.api.baseline import Baseline
from heedful.api.limits import check_top
from heedful.api.models import ModelLike, Models
from heedful.api.presenting import binary_record, source_record
from heedful.api.reading import Options, Paths, find_inputs, reading
from heedful.api.stream import NamedFunction, NamedRoutine, predictions
from heedful.files.errors import HeedfulError
from heedful.report.records import Error, Function


def name(
    paths: Paths,
    *,
    model: ModelLike | None = None,
    top: int = 3,
    context: bool = True,
    threshold: float | None = None,
    excerpts: bool = False,
    exclude: Iterable[str] = (),
    stdin_filename: str | None = None,
    jobs: int | None = None,
    device: str = "auto",
) -> Iterator[Function | Error]:
    """Suggest names for every function of the source files and executables under `paths`.

    Without `context`, only a source function's signature and body are read. `threshold` replaces
    the confidence from which the model calls a suggestion `confident`. With `excerpts`, each record
    carries its code or call sites, and the attention on them. A file that cannot be read gives an
    `Error` record.
    """
    _check_limits(top, threshold)
    models = Models(model, device)
    options = Options(context, excerpts, model_type=models.type, evidence=True)
    with reading(find_inputs(paths, exclude, stdin_filename), options, jobs) as files:
        for found in predictions(files, models, top=top, evidence=True):
            yield _record(found, top, threshold, excerpts)


def check(
    paths: Paths,
    *,
    baseline: Baseline | None = None,
    model: ModelLike | None = None,
    top: int = 3,
    context: bool = True,
    threshold: float | None = None,
    excerpts: bool = False,
    exclude: Iterable[str] = (),
    stdin_filename: str | None = None,
    jobs: int | None = None,
    device: str = "auto",
) -> Iterator[Function | Error]:
    """Like `name`, but only the source functions whose names mislead, with up to four suggestions.

    Those with a `heedful: ignore` comment, and those in `baseline`, are left out.
    """
    _check_limits(top, threshold)
    models = Models(model, device)
    inputs = find_inputs(paths, exclude, stdin_filename)
    options = Options(context, excerpts, model_type=models.type, evidence=True)
    with reading(inputs, options, jobs) as files:
        # The beam keeps its usual width, so that `top` cannot change what is found.
        for found in predictions(files, models, evidence=True, misfit=True):
            if isinstance(found, NamedFunction):
                if (limit := models.source.calibration.misleading_from) is None:
                    raise HeedfulError("this model was trained on too few functions to judge names")
                if found.prediction.misfit < limit or found.function.is_ignored:
                    continue
            record = _record(found, top, threshold, excerpts)
            if isinstance(record, Error) or baseline is None or record not in baseline:
                yield record


def _check_limits(top: int, threshold: float | None) -> None:
    check_top(top)
    if threshold is not None and not 0 <= threshold <= 1:
        raise HeedfulError(f"the threshold is from 0 to 1, not {threshold}")


def _record(
    found: NamedFunction | NamedRoutine | Error, top: int, threshold: float | None, excerpts: bool
) -> Function | Error:
    if isinstance(found, Error):
        return found
    if threshold is not None:
        found = found._replace(threshold=threshold)
    return (
        source_record(found, top)
        if isinstance(found, NamedFunction)
        else binary_record(found, excerpts)
    )
