"""`write_symbols`."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from heedful.api.reading import MAX_PROGRAM_BYTES
from heedful.binary.symbols import Symbol, with_symbols
from heedful.files.atomic import replacing
from heedful.files.decoding import read_bytes
from heedful.files.errors import HeedfulError, cause_of
from heedful.report.records import Error, Function


def write_symbols(
    path: str | os.PathLike[str], functions: Iterable[Function | Error], out: str | os.PathLike[str]
) -> int:
    """Copy the ELF file `path` to `out`, with a symbol table. Returns how many names were added.

    `functions` are what `name` gave for `path`. The table has the names that survived in the file,
    and the confident suggestions for the other functions. A repeated name gets a number.
    """
    found = [f for f in functions if isinstance(f, Function) and f.path == os.fspath(path)]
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
        if Path(out).exists() and Path(out).samefile(path):
            raise HeedfulError("the copy with symbols needs a path of its own")
        content = with_symbols(read_bytes(Path(path), MAX_PROGRAM_BYTES), symbols)
    except (OSError, HeedfulError) as error:
        raise HeedfulError(cause_of(error), path) from error
    with replacing(Path(out), mode=Path(path).stat().st_mode & 0o777) as file:
        file.write(content)
    return added
