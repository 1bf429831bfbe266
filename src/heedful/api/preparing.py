"""`prepare`: read source files once, into shards that `train name` streams."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from heedful.api.registry import MODEL_TYPES
from heedful.files.errors import HeedfulError
from heedful.files.inputs import Paths
from heedful.pipeline.reading import Options, read_input
from heedful.pipeline.sources import Sources
from heedful.records import Error, Metrics
from heedful.source.preparing.rows import PREPARED_TYPES
from heedful.source.preparing.writing import write_corpus
from heedful.source.project.survey import some_alone
from heedful.source.reading.groups import ALL_GROUPS, known
from heedful.training.shards import Manifest, is_prepared, read_manifest


def prepare(
    paths: Paths,
    *,
    out: str | os.PathLike[str],
    model_type: str = "namer",
    context: bool = True,
    exclude: Iterable[str] = (),
    encoding: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    watch: Callable[[int, int], None] | None = None,
) -> list[Metrics | Error]:
    """Extract the functions under `paths` into the folder `out`, each distinct one once.

    The same call goes on from where an interrupted one stopped. Returns an `Error` for each
    unreadable file, then the counts. `watch` is told how many files and functions are done.
    """
    if model_type not in PREPARED_TYPES:
        types = ", ".join(PREPARED_TYPES)
        raise HeedfulError(f"the model type is one of {types}, not {model_type!r}")
    groups = list(ALL_GROUPS if model_type == "namer" else ())
    if is_prepared(Path(out)):  # it goes on as it began
        groups = list(known(read_manifest(Path(out)).groups, out))
    inputs = some_alone(
        Sources(paths, exclude, encoding=encoding).in_projects(groups, context, jobs=jobs)
    )
    options = Options(context, groups=groups).for_type(MODEL_TYPES[model_type])
    read, wanted = partial(read_input, options=options), Manifest(model_type, context, None, groups)
    return write_corpus(inputs, read, Path(out), wanted, jobs, scheduler, watch)
