"""ELF content to a program that is ready for the namers."""

from __future__ import annotations

from heedful.binary.analysis.routines import PathSampler, analyse
from heedful.binary.analysis.slicing import FUNCTION
from heedful.binary.formats import elf
from heedful.binary.formats.headers import stripped
from heedful.binary.formats.loading import load
from heedful.binary.labels import labels
from heedful.binary.processors.x86 import X86Disassembler
from heedful.binary.program import Program, Routine
from heedful.files.errors import HeedfulError


def read_program(
    content: bytes, *, labelled: bool = False, paths: PathSampler | None = None
) -> Program:
    """With `labelled`, the symbols become labels, and all else is read from a stripped copy."""
    symbols = elf.symbol_table(content) if labelled else {}
    if labelled and not symbols:
        raise HeedfulError("it is stripped, so there are no true names to learn from or score by")
    image = load(stripped(content) if labelled else content)[0]
    routines = analyse(image, X86Disassembler(image), paths)
    surviving = image.symbols | image.exports
    return Program(
        routines=routines,
        library_name=image.library_name,
        main=_main(routines, image.entry),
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
