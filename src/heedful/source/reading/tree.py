"""A function's abstract syntax tree: the grammar's, without punctuation, keywords and comments."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from tree_sitter import Node

# The rest of a larger function is not read.
MAX_NODES = 20_000
NO_NODE = -1

_OPERATES = re.compile(
    r"(binary|unary|update|assignment|pointer)_expr|_operator$|^augmented_|^assignment_statement$"
)
_ONE_TOKEN = re.compile(r"^(\w+_)?(string|char|character|rune)(_literal)?$|^regex$")


class AbstractTree(NamedTuple):
    """Nodes depth first, so that the leaves are in the order of the text."""

    kinds: list[str]  # with the operator, if there is one: `binary_expression:+`
    parents: list[int]
    ranks: list[int]  # among the parent's children
    leaves: list[int]
    spans: list[tuple[int, int]]  # of the leaves, in bytes


@cache
def has_operator(kind: str) -> bool:
    return bool(_OPERATES.search(kind))


@cache
def _traits(kind: str) -> tuple[bool, bool, bool]:
    return kind.endswith("comment"), has_operator(kind), bool(_ONE_TOKEN.search(kind))


def abstract_tree(root: Node, leave_out: int = -1) -> AbstractTree:
    """`leave_out` is an offset in the statement that is the function's docstring."""
    tree = kinds, parents, ranks, leaves, spans = AbstractTree([], [], [], [], [])
    pending, children_of = [(root, NO_NODE)], [0] * (min(root.descendant_count, MAX_NODES) + 1)
    while pending and (index := len(kinds)) < MAX_NODES:
        node, parent = pending.pop()
        kind = node.type
        is_comment, operates, is_one_token = _traits(kind)
        if is_comment:
            continue
        if kind == "expression_statement" and node.start_byte <= leave_out < node.end_byte:
            continue
        if operates:
            kind += "".join([f":{child.type}" for child in node.children if not child.is_named][:1])
        kinds.append(kind)
        parents.append(parent)
        ranks.append(children_of[parent])
        children_of[parent] += 1
        if not is_one_token and (children := node.named_children):
            pending += [(child, index) for child in reversed(children)]
        else:
            leaves.append(index)
            spans.append(node.byte_range)
    return tree
