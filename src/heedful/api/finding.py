"""`search`, `similar` and `duplicates`."""

from __future__ import annotations

import os
from functools import partial
from typing import Unpack

from heedful.api.limits import MAX_MATCHES, check_top
from heedful.api.models import ModelLike, load_describer, load_lexicon, portable
from heedful.files.errors import HeedfulError
from heedful.files.inputs import Paths
from heedful.pipeline.baseline import Baseline
from heedful.pipeline.pairing import is_executable, similar_in
from heedful.pipeline.sources import SourceOptions, Sources
from heedful.records import Duplicate, Error, Match
from heedful.source.finding.copies import LEAST_THRESHOLD, THRESHOLD, duplicates_in, with_excerpts
from heedful.source.finding.indexer import Indexed, Indexer
from heedful.source.finding.matches import check_query, described_by, similar_to


def search(
    query: str,
    paths: Paths,
    *,
    top: int = 10,
    closest: bool = False,
    model: ModelLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    device: str = "auto",
    **source_options: Unpack[SourceOptions],
) -> list[Match | Error]:
    """An `Error` for each unreadable file, then what `query` describes, best first.

    If nothing fits, there is a warning and no match, unless the `closest` are wanted. An
    executable's functions are found by their strings, calls and names, be those known or guessed.
    If there is no source among the `paths`, `model` is the one that names them.
    """
    check_top(top, MAX_MATCHES)
    check_query(query)
    sources = Sources(paths, **source_options)
    programs = list(filter(sources.holds_programs, sources.paths))
    found: list[Match | Error] = []
    if others := [path for path in sources.paths if path not in programs]:
        indexer = indexer_of(model, jobs, device, scheduler)
        indexed = index_of(sources.only(others), indexer)
        found += described_by(indexed, query, indexer.lexicon, top, closest)
    if programs:
        from heedful.api.naming import name
        from heedful.pipeline.program_search import described_in

        namer = None if others else model
        named = name(
            programs, model=namer, jobs=jobs, scheduler=scheduler, device=device, **source_options
        )
        found += described_in(named, query, top)
    errors = [one for one in found if isinstance(one, Error)]
    matches = [one for one in found if isinstance(one, Match)]
    return [*errors, *sorted(matches, key=lambda match: -match.score)[:top]]


def similar(
    file: str | os.PathLike[str],
    line: int,
    paths: Paths,
    *,
    top: int = 10,
    model: ModelLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    device: str = "auto",
    **source_options: Unpack[SourceOptions],
) -> list[Match | Error]:
    """Like `search`, for the functions most like the innermost one around `line` of `file`.

    If `file` is an executable, `line` is an address. That function is sought in the programs under
    `paths`, and a match's score is the chance that it is the same one. No model is used.
    """
    check_top(top, MAX_MATCHES)
    if is_executable(file):
        if model is not None or scheduler is not None:
            raise HeedfulError("executables are compared here, with no model or scheduler", file)
        return similar_in(os.fspath(file), line, Sources(paths, **source_options), top, jobs)
    indexer = indexer_of(model, jobs, device, scheduler)
    if os.path.isdir(file):  # noqa: PTH112 (Path("") would be a folder)
        raise HeedfulError("is a folder, not a file", file)
    found = home = index_of(sources := Sources(paths, **source_options), indexer)
    if os.path.realpath(file) not in found.entries:
        home = indexer.index(sources.only(file).by_real_path())
    return similar_to(found, home, file, line, top)


def duplicates(
    paths: Paths,
    *,
    top: int | None = None,
    threshold: float = THRESHOLD,
    min_lines: int = 1,
    baseline: Baseline | None = None,
    excerpts: bool = False,
    model: ModelLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    device: str = "auto",
    **source_options: Unpack[SourceOptions],
) -> list[Duplicate | Error]:
    """An `Error` for each unreadable file, then every group of copied functions, largest first."""
    if top is not None:
        check_top(top, MAX_MATCHES)
    if not LEAST_THRESHOLD <= threshold <= 1:
        raise HeedfulError(f"the threshold is from {LEAST_THRESHOLD} to 1, not {threshold}")
    found = index_of(Sources(paths, **source_options), indexer_of(model, jobs, device, scheduler))
    groups = duplicates_in(found, threshold, min_lines)
    groups = [group for group in groups if baseline is None or group not in baseline][:top]
    return [*found.errors, *(with_excerpts(groups, found.inputs) if excerpts else groups)]


def indexer_of(
    model: ModelLike | None, jobs: int | None, device: str, scheduler: str | None
) -> Indexer:
    lexicon = load_lexicon(model)
    load = partial(load_describer, portable(model) if scheduler else model, device)
    return Indexer(lexicon, load, jobs, scheduler)


def index_of(sources: Sources, indexer: Indexer) -> Indexed:
    searched = sorted(map(os.path.realpath, sources.paths))
    return indexer.index(sources.by_real_path(), searched, sources.exclude)
