"""Write the suggested names back: as the symbols of an executable, or into source."""

from __future__ import annotations

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Unpack

from heedful.binary.formats.symbols import Symbol
from heedful.binary.writing import copies
from heedful.files.decoding import read_bytes, read_start
from heedful.files.errors import HeedfulError, cause_of
from heedful.files.inputs import MAX_PROGRAM_BYTES
from heedful.pipeline.outputs import PathLike, check_output, writing
from heedful.pipeline.pairing import as_functions
from heedful.pipeline.renaming import check_renaming, holds_source, write_renamed
from heedful.pipeline.sources import SourceOptions, Sources
from heedful.records import Error, Function, FunctionPair
from heedful.report.safe import printable
from heedful.report.scripts import Loaded, script, unique_names

_START_BYTES = 16


def write_symbols(
    path: PathLike,
    functions: Iterable[Function | FunctionPair | Error],
    out: PathLike,
    **source_options: Unpack[SourceOptions],
) -> int:
    """Write the confident names to `out`, where names are gone. Returns how many were added.

    `functions` are what `name` gave for `path`. An executable, a script or a file of C is copied
    with them. Java, in a file or a folder, gets a ProGuard mapping. A repeated name gets a number.
    """
    if holds_source(path):
        return write_renamed(Sources(path, **source_options), as_functions(functions), out)
    return _write_program(path, functions, out)


def check_symbols(
    path: PathLike, out: PathLike, used: Iterable[PathLike], **source_options: Unpack[SourceOptions]
) -> None:
    """Refuse now what `write_symbols` would refuse. `used` are the run's other files."""
    if holds_source(path):
        check_renaming(Sources(path, **source_options), out, used)
    else:
        check_output(out, used, partial(is_copy, path))


def script_for(tool: str, records: Iterable[object]) -> Iterator[str]:
    """The script that gives the names of these programs to `tool`."""
    programs = []
    for (path, language), functions in _by_program(records).items():
        if functions[0].address is None:
            raise HeedfulError(f"--format {tool} is for executables, and this is source", path)
        with _content_of(path) as content:
            layout = copies.layouts(content)[language]
        starts = [layout.read(one.address or 0, _START_BYTES) for one in functions]
        programs.append(Loaded(layout.base, functions, starts))
    yield from script(tool, programs)


def _write_program(
    path: PathLike, functions: Iterable[Function | FunctionPair | Error], out: PathLike
) -> int:
    """Its symbol table has the names that survived, and the suggestions for the other functions."""
    check_output(out, [path], is_earlier := partial(is_copy, path))
    functions = list(functions)
    is_guessing = any(isinstance(one, Function) for one in functions)  # a pair has a true name
    records = [record for record in as_functions(functions) if record.path == os.fspath(path)]
    if error := next((record for record in records if isinstance(record, Error)), None):
        raise HeedfulError(error.message, path)
    symbols, added = defaultdict[str, list[Symbol]](list), 0
    for (_, language), found in _by_program(records).items():
        for function, name in zip(found, unique_names(found, printable, "."), strict=True):
            if name and function.address is not None and function.size is not None:
                name = printable(function.name or name)  # overloads may share theirs
                is_guess = is_guessing and function.name is None
                symbols[language].append(Symbol(name, function.address, function.size, is_guess))
                added += function.name is None
    with _content_of(path) as content:
        copy = copies.with_symbols(content, os.fspath(path), symbols)
    with writing(out, [path], is_earlier, Path(path).stat().st_mode & 0o777 | 0o200) as file:
        file.write(copy.content)
    if copy.warning:
        logging.getLogger("heedful").warning("warning: %s: %s", printable(str(path)), copy.warning)
    return added


def is_copy(program: PathLike, other: Path) -> bool:
    with suppress(HeedfulError), _content_of(program) as content:
        return copies.is_copy(content, read_start(other, 2 * MAX_PROGRAM_BYTES))
    return False


def _by_program(records: Iterable[object]) -> dict[tuple[str, str], list[Function]]:
    found = defaultdict(list)
    for record in records:
        if isinstance(record, Function):
            found[record.path, record.language].append(record)
    return found


@contextmanager
def _content_of(path: PathLike) -> Iterator[bytes]:
    """What goes wrong with it is told under its name."""
    try:
        yield read_bytes(Path(path), MAX_PROGRAM_BYTES)
    except (OSError, HeedfulError) as error:
        raise HeedfulError(cause_of(error), path) from error
