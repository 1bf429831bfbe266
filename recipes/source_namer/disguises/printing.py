"""Print a syntax tree again, with some of its nodes spelled otherwise."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, product
from string import ascii_lowercase
from typing import TypeAlias

from tree_sitter import Node

from heedful.source.reading.functions import SourceFile

Pieces: TypeAlias = Sequence[Node | str]
# What to print for a node, or None to print its parts.
Spell: TypeAlias = Callable[[Node], Pieces | None]

_WHOLE = ("string", "string_literal", "char_literal", "character_literal", "regex")
_WOULD_JOIN = re.compile(r"[\w$]{2}|\+\+|--|/[/*]")
_KEYWORDS = ("as", "do", "if", "in", "is", "of")


def printed(file: SourceFile, roots: Iterable[Node], spell: Spell, is_dense: bool = False) -> str:
    """Without comments. Unless it is dense, each statement has a line."""
    out, pending = ["\n"], list[Node | str](roots)[::-1]
    while pending:
        piece = pending.pop()
        if isinstance(piece, str):
            if piece:
                is_apart = not is_dense or _WOULD_JOIN.fullmatch(out[-1][-1] + piece[0])
                out.append(" " + piece if is_apart else piece)
        elif not piece.type.endswith("comment"):
            if not is_dense and piece.type.endswith(
                ("statement", "declaration", "definition", "{")
            ):
                pending.append("\n")
            if (parts := spell(piece)) is None:
                is_leaf = piece.type in _WHOLE or not piece.child_count
                parts = [text(file, piece)] if is_leaf else piece.children
            pending += reversed(parts)
    return "".join(out)


def text(file: SourceFile, node: Node) -> str:
    return file.source[node.start_byte : node.end_byte].decode(errors="replace")


def descendants(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += node.named_children[::-1]


def short_names(letters: str = ascii_lowercase) -> dict[str, str]:
    """Gives each name that it is asked for the next of `a`, `b`, ... `aa`."""
    names = ("".join(name) for size in count(1) for name in product(letters, repeat=size))
    return defaultdict((name for name in names if name not in _KEYWORDS).__next__)
