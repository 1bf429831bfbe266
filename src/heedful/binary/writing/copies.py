"""The writers of all formats, behind one door."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain

from heedful.binary.formats.debug_files import debug_files
from heedful.binary.formats.guesses import guessed_in
from heedful.binary.formats.magic import format_of
from heedful.binary.formats.symbols import Symbol, functions_elsewhere
from heedful.binary.writing import elf, macho, pe
from heedful.binary.writing.common import Layout, NamedCopy, stamp
from heedful.files.errors import HeedfulError

_LAYOUTS = {"elf": elf.layouts, "pe": pe.layouts, "macho": macho.layouts}


def layouts(content: bytes) -> dict[str, Layout]:
    """By language."""
    with _reading_headers():
        return _LAYOUTS[_format(content)](content)


def with_symbols(content: bytes, path: str, symbols: Mapping[str, list[Symbol]]) -> NamedCopy:
    """`symbols` are by language. A function that the file's own table has keeps that name."""
    if guessed_in(content):
        raise HeedfulError(
            "it is a copy with guessed names, which would stay; start from its original"
        )
    together = list(chain.from_iterable(symbols.values()))
    with _reading_headers():
        if _format(content) == "macho":
            return macho.with_symbols(content, symbols, stamp(content))
        if _format(content) == "pe":
            return pe.with_symbols(content, together, stamp(content))
    # Tools look no further once a file has a table, so these must be in it too.
    true = functions_elsewhere(content, debug_files(content, path))
    named = {symbol.address for symbol in true}
    return NamedCopy(
        elf.with_symbols(content, true + [s for s in together if s.address not in named])
    )


def is_copy(content: bytes, other: bytes) -> bool:
    """Whether `other` came from `with_symbols`, and nobody has patched it since."""
    if _format(content) == "elf":
        return elf.is_copy(content, other)
    return stamp(content).encode() in other and layouts(other) == layouts(content)


def _format(content: bytes) -> str:
    if name := format_of(content):
        return name
    raise HeedfulError("not an executable")


@contextmanager
def _reading_headers() -> Iterator[None]:
    """The reader may have passed over what a writer needs, or never have seen the file."""
    try:
        yield
    except (struct.error, KeyError) as error:
        raise HeedfulError("damaged: its headers cannot be read") from error
