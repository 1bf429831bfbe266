"""`name --check` over many files: judge each, then rank what was found."""

from __future__ import annotations

import logging
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from heedful.files.errors import HeedfulError
from heedful.files.history import EVERY_LINE, Changes, Lines
from heedful.files.inputs import Input
from heedful.pipeline.baseline import Baseline
from heedful.pipeline.namers import Namers
from heedful.pipeline.naming import FileRecords, Named, Request
from heedful.pipeline.reading import Options, content_of
from heedful.records import Error, Function, Repeat
from heedful.source.checking.findings import findings
from heedful.source.checking.reader import Suspect, read_suspects
from heedful.source.reading.inputs import unparsed_in
from heedful.source.reading.languages import PYTHON, language_of
from heedful.workers.executor import executor_for
from heedful.workers.reading import in_chunks, in_workers

THRESHOLD = 0.5

_log = logging.getLogger("heedful")


def check_files(
    inputs: Iterable[Input],
    models: Namers,
    request: Request,
    jobs: int | None,
    scheduler: str | None,
) -> Generator[Named, None, None]:
    extractor = Options().for_type(models.kind).tree_paths
    read = partial(
        read_suspects,
        context=request.context,
        excerpts=request.excerpts,
        extractor=extractor,
        groups=models.groups,
    )
    with (
        executor_for(jobs, scheduler) as executor,
        in_workers(read, inputs, executor, content_of) as files,
    ):
        for chunk in executor.run(partial(_check_chunk, models, request), in_chunks(files)):
            yield from chunk


def _check_chunk(
    models: Namers, request: Request, files: list[tuple[str, list[Suspect] | HeedfulError]]
) -> list[Named]:
    files = [(path, models.accepted(content)) for path, content in files]
    readable = [(path, content) for path, content in files if isinstance(content, list)]
    if readable and not models.source.calibration.is_fitted:
        raise HeedfulError("this model was trained on too few functions to judge names")
    threshold = THRESHOLD if request.threshold is None else request.threshold
    found = findings(models.source, readable, threshold, request.top) if readable else iter(())
    return [
        Error(path=path, message=content.message)
        if isinstance(content, HeedfulError)
        else FileRecords(
            unparsed_in(path, content), next(found), [(s.function.line, *s.lines) for s in content]
        )
        for path, content in files
    ]


def worst_first(
    check: Callable[[Iterable[Input]], Iterator[Named]],
    inputs: Iterable[Input],
    changed_lines: Callable[[Input], Lines],
    baseline: Baseline | None,
) -> Iterator[Function | Error]:
    """Errors as they come, and then the findings. Those with one name and one fault are one."""
    pending: deque[Lines] = deque()

    def changed() -> Iterator[Input]:
        for item in inputs:
            if lines := changed_lines(item):
                pending.append(lines)
                yield item

    found, judged = [], 0
    for file in check(changed()):
        lines = pending.popleft()
        if isinstance(file, Error):
            yield file
            continue

        def has_changed(first: int, last: int, lines: Lines = lines) -> bool:
            return any(first <= end and start <= last for start, end in lines)

        yield from (one for one in file.unparsed if has_changed(one.line or 1, one.end_line))
        wanted = [line for line, first, last in file.judged if has_changed(first, last)]
        found += [
            one for one in file.functions if one.line in wanted and one not in (baseline or ())
        ]
        judged += len(wanted)
    _log.info("judged %s function%s", f"{judged:,}", "s" * (judged != 1))
    by_name: dict[object, list[Function]] = {}
    for one in sorted(found, key=lambda one: -(one.score or 0)):
        by_name.setdefault((one.language, one.name, one.word), []).append(one)
    for first, *others in by_name.values():
        repeats = tuple(
            Repeat(path=one.path, line=one.line or 0, scope=one.scope or "") for one in others
        )
        yield replace(first, repeats=repeats or None)


def changed_since(ref: str | None, paths: Sequence[str]) -> Callable[[Input], Lines]:
    if ref is None:
        return lambda item: EVERY_LINE
    if "-" in paths:
        raise HeedfulError("--since compares files with git's, so it cannot read standard input")
    by_root: dict[Path, Changes] = {}
    for path in filter(os.path.exists, paths):
        if not any(Path(path).resolve().is_relative_to(root) for root in by_root):
            changes = Changes(path, ref)
            by_root[changes.root] = changes

    def changed_lines(item: Input) -> Lines:
        real = Path(item.path).resolve()
        around = (one for root, one in by_root.items() if real.is_relative_to(root))
        changes = next(around, None)
        lines = changes.lines_of(item.path) if changes and real.exists() else EVERY_LINE
        if language_of(item.path) is PYTHON:  # no brace follows a function's deleted last lines
            return [(first // 1, last) for first, last in lines]
        return lines

    return changed_lines
