"""Which files a run reads, and how."""

from __future__ import annotations

import logging
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import starmap, tee
from typing import TypedDict

from heedful.files.decoding import codec_named, read_stream
from heedful.files.discovery import Exclusions, RealPaths, discover
from heedful.files.errors import HeedfulError
from heedful.files.inputs import MAX_PROGRAM_BYTES, Input, Paths, arguments_of, is_machine_code
from heedful.pipeline.survey import PROGRAM, SCRIPT, SOURCE, kind_of
from heedful.source.project.survey import in_project
from heedful.source.reading.containers import is_source, size_limit
from heedful.source.reading.groups import Groups

_File = tuple[str, bytes | HeedfulError | None]

_log = logging.getLogger("heedful")


class SourceOptions(TypedDict, total=False):
    """The keyword arguments of every function that takes paths of code."""

    exclude: Iterable[str]  # in .gitignore syntax
    stdin_filename: str | None  # the file that "-" stands for
    encoding: str | None  # without one, each file's is detected


class Sources:
    """The code that a user asked for."""

    def __init__(
        self,
        paths: Paths,
        exclude: Iterable[str | Exclusions] = (),
        stdin_filename: str | None = None,
        encoding: str | None = None,
    ) -> None:
        self.paths, self.exclude = arguments_of(paths), list(exclude)
        self.stdin_filename, self.encoding = stdin_filename, encoding and codec_named(encoding)

    def only(self, paths: Paths) -> Sources:
        """Other paths, read in the same way."""
        return Sources(paths, self.exclude, self.stdin_filename, self.encoding)

    def holds_programs(self, argument: str) -> bool:
        """Whether it is an executable, or a folder that has some and no source file."""
        if not os.path.isdir(argument):  # noqa: PTH112 (Path("") would be a folder)
            return argument != "-" and kind_of(argument, is_thorough=True) == PROGRAM
        found, again = tee(one for one in discover(argument, self.exclude) if isinstance(one, str))
        return SOURCE not in map(kind_of, found) and any(
            kind_of(path, is_thorough=True) == PROGRAM for path in again
        )

    def inputs(self, programs: bool = False) -> Iterator[Input]:
        """Each file once. A folder gives its source files or, if it has none, its `programs`."""
        return (item for _, item in self.by_real_path(programs))

    def in_projects(
        self,
        groups: Groups,
        context: bool,
        programs: bool = False,
        jobs: int | None = 1,
        cache: bool = False,
    ) -> Iterator[Input]:
        """The inputs, each with what a namer that reads these `groups` needs of the others."""
        return in_project(self.inputs(programs), self.paths, groups if context else (), jobs, cache)

    def programs(self) -> Iterator[tuple[str, Input]]:
        """By real path. A folder gives its programs, even if it has source too."""
        return self.by_real_path(programs=True, source=False)

    def by_real_path(
        self, programs: bool = False, source: bool = True
    ) -> Iterator[tuple[str, Input]]:
        seen: set[str] = set()
        passed_over: dict[str, str] = {}  # each file's kind
        real_path = RealPaths()
        for argument in self.paths:
            for path, content in self._files_of(argument, programs, source, passed_over):
                if (real := real_path(path)) not in seen:
                    seen.add(real)
                    yield real, Input(path, content, self.encoding)
        kinds = {real_path(path): kind for path, kind in passed_over.items()}
        if counts := Counter(kind for real, kind in kinds.items() if real not in seen):
            _log.info("passed over %s", ", ".join(starmap(_counted, counts.most_common())))

    def _files_of(
        self, argument: str, programs: bool, source: bool, passed_over: dict[str, str]
    ) -> Iterator[_File]:
        if argument == "-":
            yield self.stdin_filename or "-", _standard_input(self.stdin_filename)
        elif not os.path.isdir(argument):  # noqa: PTH112 (Path("") would be a folder)
            yield argument, None
        else:
            yield from self._files_under(argument, programs, source, passed_over)

    def _files_under(
        self, folder: str, programs: bool, source: bool, passed_over: dict[str, str]
    ) -> Iterator[_File]:
        found = list(discover(folder, self.exclude))
        files = [one for one in found if isinstance(one, str)]
        kinds = {path: kind_of(path) for path in files}
        wanted = {SOURCE, SCRIPT}
        if programs and not (source and SOURCE in kinds.values()):
            kinds = {path: kind_of(path, is_thorough=True) for path in files}
            wanted = {PROGRAM} if PROGRAM in kinds.values() or not source else wanted
        passed_over |= {path: kind for path, kind in kinds.items() if kind and kind not in wanted}
        if wanted.isdisjoint(kinds.values()):
            sought = ["source files"] * source + ["programs"] * programs
            _log.warning("warning: no %s in %a", " or ".join(sought), folder)
        for one in found:
            if isinstance(one, HeedfulError):
                yield one.path or "", one
            elif kinds[one] in wanted:
                yield one, None


def _counted(kind: str, count: int) -> str:
    is_adjective = kind == SOURCE or kind.startswith(".")
    return f"{count:,} {kind}{' file' * is_adjective}{'s' * (count > 1)}"


def _standard_input(filename: str | None) -> bytes | HeedfulError:
    limit = size_limit(filename) if filename and is_source(filename) else MAX_PROGRAM_BYTES
    try:
        content = read_stream(sys.stdin.buffer, limit)
    except HeedfulError as error:
        return error
    if filename is None and not (is_machine_code(content) or is_source("", content)):
        return HeedfulError("give --stdin-filename, to tell the language")
    return content
