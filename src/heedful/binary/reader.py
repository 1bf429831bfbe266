"""An executable's content to a program that is ready for the namers."""

from __future__ import annotations

from dataclasses import replace

from heedful.binary.analysis.routines import PathSampler, analyse
from heedful.binary.facts import toolchain
from heedful.binary.facts.gathering import read_facts
from heedful.binary.facts.go import go_functions
from heedful.binary.formats.debug_files import DebugFiles
from heedful.binary.formats.image import GO, Image, Names
from heedful.binary.formats.loading import load
from heedful.binary.labels import labels, shown, underscores
from heedful.binary.program import Program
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
    true_names, image = (image.symbols, replace(image, symbols={})) if labelled else ({}, image)
    go_names = _read_go_table(image)
    image.written_in = written_in = GO if go_names else toolchain.written_in(image)
    routines = analyse(image, paths)
    surviving = image.symbols | image.exports
    return Program(
        routines=routines,
        language=image.language,
        written_in=written_in,
        library_name=image.library_name,
        facts=read_facts(image, routines, written_in),
        exports=_usual(image.exports) | go_names,
        unstripped=_usual(image.symbols),
        symbols={at: shown(min(names, key=underscores)) for at, names in surviving.items()}
        | go_names,
        labels={at: found for at, names in true_names.items() if (found := labels(names))},
    )


def _usual(symbols: Names) -> dict[int, str]:
    return {at: found[0] for at, names in symbols.items() if (found := labels(names))}


def _read_go_table(image: Image) -> dict[int, str]:
    """Gives the image the functions' bounds."""
    functions = go_functions(image)
    image.unwind |= {start: end for start, end, _ in functions}
    return {start: name for start, _, name in functions}
