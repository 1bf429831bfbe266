"""`describe`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Unpack

from heedful.api.models import ModelLike, load_describer
from heedful.files.inputs import Paths
from heedful.pipeline.sources import SourceOptions, Sources
from heedful.records import Description, Error
from heedful.source.describing.descriptions import descriptions


def describe(
    paths: Paths,
    *,
    model: ModelLike | None = None,
    excerpts: bool = False,
    jobs: int | None = None,
    device: str = "auto",
    **source_options: Unpack[SourceOptions],
) -> Iterator[Description | Error]:
    """A sentence about every source function under `paths`. Its own doc comment is never read."""
    inputs = Sources(paths, **source_options).inputs()
    yield from descriptions(partial(load_describer, model, device), inputs, jobs, excerpts)
