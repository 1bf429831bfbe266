"""An executable's content to a program that is ready for the namers."""

from __future__ import annotations

from dataclasses import replace

from heedful.binary.analysis.routines import PathSampler, analyse
from heedful.binary.analysis.slicing import FUNCTION
from heedful.binary.formats.debug_files import DebugFiles
from heedful.binary.formats.image import Image
from heedful.binary.formats.loading import load
from heedful.binary.labels import labels
from heedful.binary.processors.x86 import X86Disassembler
from heedful.binary.program import Program, Routine
from heedful.files.errors import HeedfulError


def read_program(
    content: bytes,
    debug_files: DebugFiles | None = None,
    *,
    labelled: bool = False,
    paths: PathSampler | None = None,
) -> Program:
    """With `labelled`, the symbols become labels, and nothing else sees them."""
    images = [one for one in load(content, found=debug_files) if one.symbols or not labelled]
    if not images:
        raise HeedfulError("it is stripped, so there are no true names to learn from or score by")
    first, *others = (_program(image, labelled, paths) for image in images)
    return first._replace(other_slices=tuple(others))


def _program(image: Image, labelled: bool, paths: PathSampler | None) -> Program:
    symbols, image = (image.symbols, replace(image, symbols={})) if labelled else ({}, image)
    routines = analyse(image, X86Disassembler(image), paths)
    surviving = image.symbols | image.exports
    return Program(
        routines=routines,
        library_name=image.library_name,
        language=image.language,
        main=image.main or _main(routines, image.entry),
        exports={at: found[0] for at, names in image.exports.items() if (found := labels(names))},
        symbols={at: min(names, key=_underscores) for at, names in surviving.items()},
        labels={at: found for at, names in symbols.items() if (found := labels(names))},
    )


def _underscores(name: str) -> int:
    return len(name) - len(name.lstrip("_"))


def _main(routines: list[Routine], entry: int) -> int | None:
    """The entry point hands `main` to the C library, as the first argument of its only call."""
    calls = next((routine.calls for routine in routines if routine.address == entry), ())
    if len(calls) == 1 and calls[0].arguments and calls[0].arguments[0].origin == FUNCTION:
        address = calls[0].arguments[0].content
        return address if isinstance(address, int) else None
    return None
