"""Which files a run reads, and how."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress

from heedful.api.reading import MAX_PROGRAM_BYTES, Input, Paths, arguments_of
from heedful.binary.headers import ELF_MAGIC, is_program
from heedful.files.decoding import codec_named, read_start, read_stream
from heedful.files.discovery import RealPaths, discover
from heedful.files.errors import HeedfulError
from heedful.source.languages import language_of
from heedful.source.reader import MAX_SOURCE_BYTES

_log = logging.getLogger("heedful")


class Sources:
    """The code that a user asked for. Without an `encoding`, each file's is detected."""

    def __init__(
        self,
        paths: Paths,
        exclude: Iterable[str] = (),
        stdin_filename: str | None = None,
        encoding: str | None = None,
    ) -> None:
        self.paths, self.exclude = arguments_of(paths), list(exclude)
        self.stdin_filename, self.encoding = stdin_filename, encoding and codec_named(encoding)

    def only(self, paths: Paths) -> Sources:
        """Other paths, read in the same way."""
        return Sources(paths, self.exclude, self.stdin_filename, self.encoding)

    def inputs(self, programs: bool = False) -> Iterator[Input]:
        """Each file once. A folder gives its source files or, if it has none, its `programs`."""
        return (item for _, item in self.by_real_path(programs))

    def by_real_path(self, programs: bool = False) -> Iterator[tuple[str, Input]]:
        seen: set[str] = set()
        real_path = RealPaths()
        for argument in self.paths:
            for path, content in self._files_of(argument, programs):
                if (real := real_path(path)) not in seen:
                    seen.add(real)
                    yield real, Input(path, content, self.encoding)

    def _files_of(
        self, argument: str, programs: bool
    ) -> Iterator[tuple[str, bytes | HeedfulError | None]]:
        if argument == "-":
            yield self.stdin_filename or "-", _standard_input(self.stdin_filename)
        elif not os.path.isdir(argument):  # noqa: PTH112 (Path("") would be a folder)
            yield argument, None
        else:
            for wanted in (language_of, _is_program) if programs else (language_of,):
                count = 0
                for found in discover(argument, wanted, self.exclude):
                    count += isinstance(found, str)
                    yield (found, None) if isinstance(found, str) else (found.path or "", found)
                if count:
                    return
            _log.warning("warning: no source files%s in %a", " or programs" * programs, argument)


def _is_program(path: str) -> bool:
    with suppress(OSError, HeedfulError):
        return is_program(read_start(path, 64))
    return False


def _standard_input(filename: str | None) -> bytes | HeedfulError:
    limit = MAX_SOURCE_BYTES if language_of(filename or "") else MAX_PROGRAM_BYTES
    try:
        content = read_stream(sys.stdin.buffer, limit)
    except HeedfulError as error:
        return error
    if filename is None and not content.startswith(ELF_MAGIC):
        return HeedfulError("give --stdin-filename, to tell the language")
    return content
