"""The functions of a PDB, the file in which Windows' linkers keep a program's names."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

import purepdb

from heedful.binary.formats.headers import Content


class PdbSymbol(NamedTuple):
    offset: int  # from the program's base
    name: str
    is_decorated: bool  # as the linker saw it, and not as the source has it


def functions_in(content: Content, codeview: bytes) -> list[PdbSymbol]:
    """None unless it is sound, and is the PDB that a program's `codeview` record asks for."""
    with suppress(purepdb.PdbError, EOFError):
        pdb = purepdb.PDB.from_bytes(content)
        # An incremental link keeps the GUID, and counts up the age.
        if codeview[4:24] == pdb.info().guid + pdb.dbi.age.to_bytes(4, "little"):
            symbols: list[purepdb.ProcSymbol | purepdb.PublicSymbol] = [*pdb.module_procs()]
            symbols += [symbol for symbol in pdb.public_symbols() if symbol.is_function]
            return [
                PdbSymbol(offset, symbol.name, isinstance(symbol, purepdb.PublicSymbol))
                for symbol in symbols
                if (offset := pdb.to_rva(symbol.segment, symbol.offset))
            ]
    return []
