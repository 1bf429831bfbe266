"""`overview`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import cast

from heedful.api.models import BINARY_NAMER, ModelLike, load_model, of_type, versions_of
from heedful.binary.namer import BinaryNamer
from heedful.files.cache import ResultCache
from heedful.files.inputs import Paths
from heedful.pipeline.overviews import kept_overviews, overviews_of
from heedful.pipeline.programs import is_one_program
from heedful.pipeline.sources import Sources
from heedful.records import Error, Overview


def overview(
    paths: Paths,
    *,
    model: ModelLike | None = None,
    exclude: Iterable[str] = (),
    jobs: int | None = None,
    device: str = "auto",
    cache: bool = True,
) -> Iterator[Overview | Error]:
    """What each executable is made of: its libraries, the author's code, and what that deals with.

    A universal file has an overview for each processor. One that cannot be read gives an `Error`.
    With `cache`, the analysis of a single executable is shared with `name` and `search`.
    """
    namer = cast(
        BinaryNamer, load_model(of_type(model or BINARY_NAMER, BINARY_NAMER), device=device)
    )
    sources = Sources(paths, exclude)
    inputs = (item for _, item in sources.programs())
    if cache and is_one_program(sources.paths) and (versions := versions_of(model, device)):
        for item in inputs:
            yield from kept_overviews(item, namer, ResultCache("programs", versions))
    else:
        yield from overviews_of(inputs, namer, jobs)
