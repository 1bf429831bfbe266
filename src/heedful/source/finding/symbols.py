"""A function's syntax tree as a row of 16-bit symbols, by which copies are compared."""

from __future__ import annotations

import re
from functools import lru_cache
from zlib import crc32

import numpy as np

from heedful.source.finding.shapes import is_name
from heedful.source.reading.tree import AbstractTree

# A symbol is one of these, plus a hash: of a node's type, of a literal's text, or of a name.
SYNTAX, LITERAL, NAME = 0x0000, 0x4000, 0x8000
_HASH = 0x3FFF

_LITERAL = re.compile("literal|string|integer|float|number|regex|jsx_text|_type$")
_INTERPOLATION = re.compile(rb"\{[A-Za-z_][\w.]*")  # it holds a name, which a copy may change
_GENERATED = re.compile(
    rb"(?im)^\W*(@generated|<auto-?generated"
    rb"|(this (file|code) (is|was|has been) |code )?(auto-?|automatically )?generated (by|from|code"
    rb"|file|automatically)\b|.{0,80}generated.{0,120}do not (edit|modify))"
)
_HEADER_BYTES = 2000


def symbols_of(tree: AbstractTree, source: bytes) -> bytes:
    symbols = [_traits(kind)[0] for kind in tree.kinds]
    for leaf, (start, end) in zip(tree.leaves, tree.spans, strict=True):
        if (sort := _traits(tree.kinds[leaf])[1]) != SYNTAX:
            text = _INTERPOLATION.sub(b"{", source[start:end].strip(b"\"' \t\r\n"))
            symbols[leaf] = sort | crc32(b" ".join(text.split())) & _HASH
    return np.array(symbols, np.uint16).tobytes()


def is_generated(header: bytes) -> bool:
    """Whether the text above a file's first function says that a tool wrote it."""
    return bool(_GENERATED.search(header[:_HEADER_BYTES]))


@lru_cache(maxsize=4096)
def _traits(kind: str) -> tuple[int, int]:
    """The symbol of a node of this type, and its sort if it is a leaf."""
    sort = NAME if is_name(kind) else LITERAL if _LITERAL.search(kind) else SYNTAX
    return SYNTAX | crc32(kind.encode()) & _HASH, sort
