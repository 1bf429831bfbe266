"""`describe`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial

from heedful.api.models import ModelLike, load_describer
from heedful.files.inputs import Paths
from heedful.pipeline.sources import Sources
from heedful.records import Description, Error
from heedful.source.describing.descriptions import descriptions


def describe(
    paths: Paths,
    *,
    model: ModelLike | None = None,
    excerpts: bool = False,
    exclude: Iterable[str] = (),
    stdin_filename: str | None = None,
    encoding: str | None = None,
    jobs: int | None = None,
    device: str = "auto",
) -> Iterator[Description | Error]:
    """A sentence about every source function under `paths`. Its own doc comment is never read."""
    inputs = Sources(paths, exclude, stdin_filename, encoding).inputs()
    yield from descriptions(partial(load_describer, model, device), inputs, jobs, excerpts)
