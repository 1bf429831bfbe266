"""The method tables of a Python extension: rows of a name, a function, flags and a docstring."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from heedful.binary.facts.fact import Fact, name_at, number_at
from heedful.binary.formats.image import Image

REASON = "method table"
_ALONE, _SHARED = 0.95, 0.4
# The ways to take arguments, as CPython's `METH_` flags, and the flags that may go with any.
_CONVENTIONS, _BINDINGS = {0x1, 0x3, 0x4, 0x8, 0x80, 0x82, 0x282}, 0x70


def facts(image: Image) -> Iterator[tuple[int, Fact]]:
    names = chain(image.imports.values(), *image.exports.values())
    if not any(name.startswith(("Py", "_Py")) for name in names):
        return
    word = image.word
    found: dict[int, dict[str, None]] = defaultdict(dict)
    for slot, function in sorted(image.pointers.items()):
        flags, docstring = slot + word, slot + 2 * word
        if (
            slot - word in image.pointers
            and number_at(image, flags, word) & ~_BINDINGS in _CONVENTIONS
            and (docstring in image.pointers or not number_at(image, docstring, word))
            and (name := name_at(image, image.pointers[slot - word])).isidentifier()
        ):
            found[function][name] = None
    for function, (name, *others) in found.items():
        yield function, Fact(name, _SHARED if others else _ALONE, REASON, f"{name}() in Python")
