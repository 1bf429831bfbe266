"""One pass over a syntax tree, without recursion, that lists its tokens and its functions."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

from tree_sitter import Node, Tree

from heedful.source.reading.languages import Language
from heedful.source.reading.roles import descend
from heedful.source.reading.tags import KEYWORD_TRAITS, Role

_TEXT = re.compile(
    r"(string|string_literal)_(content|fragment)$|multiline_string_fragment|raw_string_content"
    r"|verbatim_string_literal|jsx_text"
)
_NAME = re.compile(
    r"identifier|^(primitive|predefined|boolean|integral|floating_point)_type$|implicit_parameter"
)
# Escapes, format specifiers and markup come first, so that they do not stick to a word.
_PROSE = re.compile(
    r"\\(?:[nrt]|b(?!rief))|%[-#\d.]*[a-z]{1,3}\b|</?\w+|\bcref=|(\w(?:[\w\u0300-\u036f]|\$(?=\w))*)"
)
# Enough ancestors to reach from a function to the start of its declaration.
_ANCESTORS = 8


class Token(NamedTuple):
    """A name, or the whole of a string or comment."""

    text: str
    offset: int  # in bytes
    role: Role
    zones: int


# From a tuple, and twice as fast as the class itself. For the loops over all tokens.
token_of: Callable[[tuple[str, int, Role, int]], Token] = partial(tuple.__new__, Token)


class FunctionNode(NamedTuple):
    node: Node
    ancestors: list[Node]  # nearest first
    scope: Node | None


class Listing(NamedTuple):
    tokens: list[Token]
    keyword_offsets: list[int]
    keyword_traits: list[int]
    functions: list[FunctionNode]
    annotation_offsets: set[int]  # of the tokens in attributes and decorators, strings included


def spelling(name: str) -> str:
    """A name without the sigils that differ between its declaration and its mentions."""
    return name.removeprefix("r#").strip("#@$") or name


def is_label(text: str) -> bool:
    """Whether it stands for a placeholder, as `0_12`: it tells things apart, and has no words."""
    return text.startswith("0_")


def prose_runs(text: str, limit: int) -> list[re.Match[str]]:
    """The first words and names in a string or comment."""
    return list(islice((match for match in _PROSE.finditer(text) if match[1]), limit))


class _WalkState:
    """All that a node's place in the tree decides, worked out once for each distinct place."""

    __slots__ = ("children", "is_function", "is_scope", "kind", "reads", "role", "trait", "zones")

    def __init__(self, language: Language, kind: str, named: bool, role: Role, zones: int) -> None:
        self.kind = kind
        self.children: dict[tuple[int | None, int], _WalkState] = {}
        self.is_function = named and kind in language.functions
        self.is_scope = named and kind in language.scopes
        self.trait = KEYWORD_TRAITS.get(kind, 0)
        # What surrounds a function says nothing about the code inside it.
        self.role, self.zones = (Role.VALUE, 0) if self.is_function else (role, zones)
        self.reads: Role | None = None
        if named and kind.endswith("comment"):
            self.reads = Role.COMMENT
        elif named and _TEXT.search(kind):
            self.reads = Role.STRING
        elif named and _NAME.search(kind) and not re.match("scoped|qualified|nested", kind):
            self.reads = role


_state = cache(_WalkState)


def list_tokens(tree: Tree, source: bytes, language: Language) -> Listing:
    listing = Listing([], [], [], [], set())
    tokens, keyword_offsets, keyword_traits, functions, annotation_offsets = listing
    cursor, annotation = tree.walk(), Role.ANNOTATION
    states, nodes = [_state(language, "", True, Role.VALUE, 0)], [tree.root_node]
    scopes: list[Node | None] = [None]
    while True:
        node, parent = cursor.node, states[-1]
        assert node is not None
        place = (cursor.field_id, node.kind_id)
        if (state := parent.children.get(place)) is None:
            role, zones = descend(
                parent.role, parent.zones, parent.kind, cursor.field_name, node.type
            )
            state = parent.children[place] = _state(language, node.type, node.is_named, role, zones)

        if state.trait:
            keyword_offsets.append(node.start_byte)
            keyword_traits.append(state.trait)
        if state.reads is not None:
            start, end = node.byte_range
            text = source[start:end].decode(errors="replace")
            if not text.isidentifier() and state.reads not in (Role.COMMENT, Role.STRING):
                text = spelling(text)
            tokens.append(token_of((text, start, state.reads, state.zones)))
            if state.role is annotation:
                annotation_offsets.add(start)
        elif cursor.goto_first_child():
            if state.is_function:
                functions.append(FunctionNode(node, nodes[: -_ANCESTORS - 1 : -1], scopes[-1]))
            states.append(state)
            nodes.append(node)
            scopes.append(node if state.is_scope else scopes[-1])
            continue

        while not cursor.goto_next_sibling():
            if not cursor.goto_parent():
                return listing
            del states[-1], nodes[-1], scopes[-1]
