"""`overview`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import cast

from heedful.api.models import BINARY_NAMER, ModelLike, load_model, of_type
from heedful.binary.namer import BinaryNamer
from heedful.files.inputs import Paths
from heedful.pipeline.overviews import overviews_of
from heedful.pipeline.sources import Sources
from heedful.records import Error, Overview


def overview(
    paths: Paths,
    *,
    model: ModelLike | None = None,
    exclude: Iterable[str] = (),
    jobs: int | None = None,
    device: str = "auto",
) -> Iterator[Overview | Error]:
    """What each executable is made of: its libraries, the author's code, and what that deals with.

    A universal file has an overview for each processor. One that cannot be read gives an `Error`.
    """
    namer = load_model(of_type(model or BINARY_NAMER, BINARY_NAMER), device=device)
    inputs = (item for _, item in Sources(paths, exclude).programs())
    yield from overviews_of(inputs, cast(BinaryNamer, namer), jobs)
