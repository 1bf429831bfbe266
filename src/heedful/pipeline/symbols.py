"""Write the suggested names back: as the symbols of an executable, or into source."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Unpack

from heedful.binary.formats.debug_files import debug_files
from heedful.binary.formats.magic import format_of
from heedful.binary.formats.symbols import Symbol, functions_elsewhere, with_symbols
from heedful.files.decoding import read_bytes, read_start
from heedful.files.errors import HeedfulError, cause_of
from heedful.files.inputs import MAX_PROGRAM_BYTES
from heedful.pipeline.outputs import PathLike, check_output, writing
from heedful.pipeline.pairing import as_functions
from heedful.pipeline.renaming import check_renaming, holds_source, write_renamed
from heedful.pipeline.sources import SourceOptions, Sources
from heedful.records import Error, Function, FunctionPair

_HEADER_BYTES = 64


def write_symbols(
    path: PathLike,
    functions: Iterable[Function | FunctionPair | Error],
    out: PathLike,
    **source_options: Unpack[SourceOptions],
) -> int:
    """Write the confident names to `out`, where names are gone. Returns how many were added.

    `functions` are what `name` gave for `path`. An ELF file, a script or a file of C is copied
    with them. Java, in a file or a folder, gets a ProGuard mapping. A repeated name gets a number.
    """
    records = as_functions(functions)
    if holds_source(path):
        return write_renamed(Sources(path, **source_options), records, out)
    return _write_program(path, records, out)


def check_symbols(
    path: PathLike, out: PathLike, used: Iterable[PathLike], **source_options: Unpack[SourceOptions]
) -> None:
    """Refuse now what `write_symbols` would refuse. `used` are the run's other files."""
    if holds_source(path):
        check_renaming(Sources(path, **source_options), out, used)
    else:
        check_writable(path)
        check_output(out, used, partial(is_copy, path))


def _write_program(path: PathLike, functions: Iterable[Function | Error], out: PathLike) -> int:
    """Its symbol table has the names that survived, and the suggestions for the other functions."""
    check_output(out, [path], is_earlier := partial(is_copy, path))
    check_writable(path)
    found = []
    for record in (record for record in functions if record.path == os.fspath(path)):
        if isinstance(record, Error):
            raise HeedfulError(record.message, path)
        found.append(record)
    taken = Counter(function.name for function in found)
    symbols, added = [], 0
    for function in sorted(found, key=lambda function: -function.suggestions[0].confidence):
        name = function.name
        if name is None and function.confident:
            name, added = function.suggestions[0].name, added + 1
            taken[name] += 1
            name += f".{taken[name]}" * (taken[name] > 1)
        if name and function.address is not None and function.size is not None:
            symbols.append(Symbol(name, function.address, function.size))
    try:
        content = read_bytes(Path(path), MAX_PROGRAM_BYTES)
        # Tools look no further once a file has a table, so these must be in it too.
        true = functions_elsewhere(content, debug_files(content, os.fspath(path)))
        named = {symbol.address for symbol in true}
        content = with_symbols(content, [*true, *(s for s in symbols if s.address not in named)])
    except (OSError, HeedfulError) as error:
        raise HeedfulError(cause_of(error), path) from error
    with writing(out, [path], is_earlier, Path(path).stat().st_mode & 0o777 | 0o200) as file:
        file.write(content)
    return added


def check_writable(path: PathLike) -> None:
    start = b""
    with suppress(OSError, HeedfulError):  # its reader will report that
        start = read_start(Path(path), _HEADER_BYTES)
    if name := {"pe": "PE", "macho": "Mach-O"}.get(format_of(start) or ""):
        raise HeedfulError(
            f"symbols are written only into ELF files, and this is a {name} file; "
            "--format csv gives its addresses and names",
            path,
        )


def is_copy(program: PathLike, other: Path) -> bool:
    """A copy with symbols has all of the program, after a header of its own."""
    with suppress(OSError, HeedfulError):
        content = read_bytes(Path(program), MAX_PROGRAM_BYTES)
        return read_start(other, len(content))[_HEADER_BYTES:] == content[_HEADER_BYTES:] != b""
    return False
