"""Where the names of a stripped program may lie beside it: a debug file, a PDB or a dSYM.

A program chooses at most a file's name, and never its folder. The loaders check that what is found
belongs to the program. The cache asks here too, so nothing here needs a native parser.
"""

from __future__ import annotations

import mmap
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import TypeAlias

from heedful.binary.formats import headers
from heedful.binary.formats.magic import format_of
from heedful.files.errors import HeedfulError

DebugFiles: TypeAlias = Mapping[str, headers.Content]  # by path

SYSTEM_FOLDER = Path("/usr/lib/debug")
BY_BUILD_ID = ".build-id"

_CODEVIEW = re.compile(rb"(?s)RSDS.{20}([^\0]{1,1024}\.(?i:pdb))\0")
_BUNDLES = (".app", ".appex", ".bundle", ".framework", ".kext")
_MOST = 8


def debug_files(content: bytes, path: str) -> DebugFiles:
    """They are mapped, since they may be huge and little of them is read."""
    found = {}
    if places := _PLACES.get(format_of(content) or ""):
        for program in dict.fromkeys([Path(path).absolute(), Path(os.path.realpath(path))]):
            for place in places(content, program):
                with suppress(OSError, ValueError):
                    if place.is_file():
                        with place.open("rb") as file:
                            found[str(place)] = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return found


def _elf_places(content: bytes, program: Path) -> Iterator[Path]:
    """Those of gdb."""
    with suppress(HeedfulError):
        if identity := headers.build_id(content).hex():
            yield SYSTEM_FOLDER / BY_BUILD_ID / identity[:2] / f"{identity[2:]}.debug"
        link = headers.section_named(content, ".gnu_debuglink")
        if name := _last_part(link.partition(b"\0")[0]):
            folder = program.parent
            mirrored = SYSTEM_FOLDER.joinpath(*folder.parts[1:])
            yield from (one / name for one in (folder, folder / ".debug", mirrored))


def _pe_places(content: bytes, program: Path) -> Iterator[Path]:
    yield program.parent / f"{program.stem}.pdb"
    for record in islice(_CODEVIEW.finditer(content), _MOST):
        yield program.parent / _last_part(record[1])


def _macho_places(_: bytes, program: Path) -> Iterator[Path]:
    for owner in program, *(folder for folder in program.parents if folder.suffix in _BUNDLES):
        with suppress(OSError, ValueError):
            yield from sorted(Path(f"{owner}.dSYM/Contents/Resources/DWARF").iterdir())[:_MOST]


def _last_part(path: bytes) -> str:
    return PureWindowsPath(os.fsdecode(path)).name  # it splits at either slash


_PLACES = {"elf": _elf_places, "pe": _pe_places, "macho": _macho_places}
