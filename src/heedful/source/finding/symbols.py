"""A function's body as a row of 16-bit symbols, by which copies are compared."""

from __future__ import annotations

import re
from functools import lru_cache
from zlib import crc32

import numpy as np

from heedful.source.finding.kinds import is_test
from heedful.source.finding.shapes import is_name
from heedful.source.reading import nodes
from heedful.source.reading.functions import Definition, SourceFile
from heedful.source.reading.tags import measure_trait
from heedful.source.reading.tree import AbstractTree

# A symbol is one of these, plus a hash: of a node's type, of a literal's text, or of a name.
SYNTAX, LITERAL, NAME = 0x0000, 0x4000, 0x8000
HASH = 0x3FFF
# Tests, and functions that only build a value or pass a call on, are meant to differ in a detail.
# Such a body begins with this symbol, and only an identical one is its copy.
VERBATIM = HASH

_LITERAL = re.compile("literal|string|integer|float|number|regex|jsx_text|_type$")
_INTERPOLATION = re.compile(rb"\{[A-Za-z_][\w.]*")  # it holds a name, which a copy may change
_TEST_NAME = re.compile(r"([Tt]est|TEST|Benchmark|bench_)(?![a-z])")
_LOGIC = re.compile(
    r"^(if|for|while|do|loop|try|switch|match|conditional|ternary)|_operator|binary"
)
_ONE_STATEMENT = measure_trait("statements", 1)
_GENERATED = re.compile(
    rb"(?im)^[^\w\n]*(@generated|<auto-?generated|.{0,80}generated.{0,120}do not (edit|modify)"
    rb"|(this \w+ (is|was|has been) |auto-?|automatically |(?-i:(?=G)))+generated (by|from|file)\b)"
)
_HEADER_BYTES, _MINIFIED_BYTES = 2000, 1000


def symbols_of(function: Definition, tree: AbstractTree, file: SourceFile) -> bytes:
    """None for a function that is never to be reported: one that is ignored, or minified."""
    source, line = file.source, file.line_of(function.offset)
    start, end, *_ = *file.line_starts[line - 1 : line + 1], len(source)
    if function.is_ignored or end - start > _MINIFIED_BYTES:
        return b""
    symbols = [_traits(kind)[0] for kind in tree.kinds]
    for leaf, (start, end) in zip(tree.leaves, tree.spans, strict=True):
        if (sort := _traits(tree.kinds[leaf])[1]) == NAME:
            symbols[leaf] = NAME | crc32(source[start:end]) & HASH
        elif sort == LITERAL:
            text = _INTERPOLATION.sub(b"{", source[start:end].strip(b"\"'"))
            symbols[leaf] = LITERAL | crc32(b" ".join(text.split())) & HASH
    body = max((node for node, parent in enumerate(tree.parents) if parent == 0), default=0)
    if _TEST_NAME.match(function.key) or is_test(function):
        # Its decorators may hold its cases, and its parameters its fixtures.
        head = source[
            function.span[0] : (nodes.last_child(function.node) or function.node).start_byte
        ]
        head = head.replace(function.name.encode(), b"")
        symbols[body:body] = VERBATIM, LITERAL | crc32(b"".join(head.split())) & HASH
    elif function.traits & _ONE_STATEMENT and not any(map(_LOGIC.search, set(tree.kinds[body:]))):
        symbols.insert(body, VERBATIM)
    return np.array(symbols[body:], np.uint16).tobytes()


def is_generated(header: bytes) -> bool:
    """Whether the text above a file's first function says that a tool wrote it."""
    return bool(_GENERATED.search(header[:_HEADER_BYTES]))


@lru_cache(maxsize=4096)
def _traits(kind: str) -> tuple[int, int]:
    """The symbol of a node of this type, and its sort if it is a leaf."""
    sort = NAME if is_name(kind) else LITERAL if _LITERAL.search(kind) else SYNTAX
    return SYNTAX | crc32(kind.encode()) % HASH, sort
