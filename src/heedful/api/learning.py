"""`learn`: add the functions of unstripped programs to a model's memory."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import cast

from heedful.api.models import BINARY_NAMER, ModelLike, load_model, of_type
from heedful.binary.learning import save_with
from heedful.binary.namer import BinaryNamer
from heedful.binary.program import Program
from heedful.files.errors import HeedfulError, first_causes
from heedful.files.inputs import Paths
from heedful.pipeline.reading import Options, reading
from heedful.pipeline.sources import Sources
from heedful.pipeline.training import check_folder
from heedful.records import Error, Metrics


def learn(
    paths: Paths,
    *,
    out: str | os.PathLike[str],
    library: str | None = None,
    start_from: ModelLike | None = None,
    overwrite: bool = False,
    exclude: Iterable[str] = (),
    jobs: int | None = None,
) -> list[Metrics | Error]:
    """Write a model to the folder `out` that also recognises the functions of these executables.

    It is the bundled one, or `start_from`, with a larger memory. Nothing is trained. They are
    recognised as part of `library`, or else of one named after their file. Returns an `Error` for
    each unreadable file, then the number of functions that each library gained.
    """
    sources = Sources(paths, exclude)
    if "-" in sources.paths:
        raise HeedfulError("learning reads executables from files, not from standard input")
    check_folder(Path(out), False, overwrite, sources.paths)
    model = of_type(start_from or BINARY_NAMER, BinaryNamer.model_type)
    errors, programs = [], []
    with reading(sources.inputs(programs=True), Options(labelled=True, warn=False), jobs) as files:
        base = cast("BinaryNamer", load_model(model, device="cpu"))
        _ = base.recogniser  # unpacking is slow, so do it while the workers read
        for path, content in files:
            if isinstance(content, Program):
                programs += [(Path(path).name, one) for one in content.slices]
            else:
                cause = (
                    content.message if isinstance(content, HeedfulError) else "not an executable"
                )
                errors.append(Error(path=path, message=cause))
    if not programs:
        raise HeedfulError(
            f"there is no executable with symbols to learn from{first_causes(errors)}"
        )
    gained = save_with(base, programs, library, Path(out))
    counts = [Metrics(setting={"library": n}, figures={"functions": c}) for n, c in gained.items()]
    return [*errors, *counts]
