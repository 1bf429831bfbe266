"""A file's syntax tree as arrays, from which any subtree can be printed again.

Punctuation and keywords are not nodes. Those before a child are part of its *edge*, along with its
field, and those after the last child are the parent's *closing*.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from tree_sitter import Node

from heedful.source.completing.syntax import HOLE, is_token
from heedful.source.reading.tree import has_operator

NO_TEXT = 0
FIELD = "\t"  # between an edge's tokens and its field
_GAP_TOKEN = re.compile(r"\w+|[()\[\]{},;]|[^\w\s()\[\]{},;]+")
_FIELDED = 12  # looking up a field takes longer the later the child is


class Outline(NamedTuple):
    """Each array has an entry for each node, depth first."""

    language: str
    labels: list[str]  # what kinds, edges and closings index
    strings: list[str]  # what texts index
    parents: np.ndarray
    depths: np.ndarray
    ranks: np.ndarray  # among the parent's children
    kinds: np.ndarray  # with the operator, if there is one: `binary_expression:+`
    edges: np.ndarray
    closings: np.ndarray
    texts: np.ndarray  # of tokens, and of leaves such as `this`; otherwise NO_TEXT
    starts: np.ndarray  # in bytes
    stops: np.ndarray
    ends: np.ndarray  # the node after its last descendant

    def kind(self, node: int) -> str:
        return self.labels[self.kinds[node]]

    def ancestors(self, node: int) -> Iterator[int]:
        """Nearest first."""
        while (node := int(self.parents[node])) >= 0:
            yield node


def outline_of(
    root: Node, source: bytes, language: str, within: tuple[int, int] = (0, sys.maxsize)
) -> Outline:
    """Without comments, and without the nodes that lie outside the bytes `within`."""
    labels, strings, hole = {"": 0}, {"": NO_TEXT}, HOLE.encode()
    rows: list[tuple[int, ...]] = []
    pending = [(root, -1, 0, 0, FIELD)]
    while pending:
        node, parent, depth, rank, edge = pending.pop()
        kind, (start, stop), closing, text = node.type, node.byte_range, "", ""
        if is_token(kind) and not (hole in source[start:stop] and node.named_child_count):
            text = source[start:stop].decode(errors="replace")
        else:
            children, closing = _children(node, source, within)
            if has_operator(kind):
                gaps = (before.partition(FIELD)[0] for _, before in children)
                kind = f"{kind}:{next(filter(None, gaps), closing)}"
            text = closing if not children and closing[:1].isalpha() else ""
            for place in reversed(range(len(children))):
                pending.append(
                    (children[place][0], len(rows), depth + 1, place, children[place][1])
                )
        rows.append(
            (
                *(parent, depth, rank),
                labels.setdefault(kind, len(labels)),
                labels.setdefault(edge, len(labels)),
                labels.setdefault(closing, len(labels)),
                *(strings.setdefault(text, len(strings)), start, stop),
            )
        )
    ends = list(range(1, len(rows) + 1))
    for index in reversed(range(1, len(rows))):
        ends[rows[index][0]] = max(ends[rows[index][0]], ends[index])
    columns = np.vstack([np.array(rows, np.int32).T, np.array(ends, np.int32)])
    return Outline(language, list(labels), list(strings), *columns)


def _children(
    node: Node, source: bytes, within: tuple[int, int]
) -> tuple[list[tuple[Node, str]], str]:
    """Each with its edge; and the closing."""
    children, done, gap = [], node.start_byte, b""
    for index, child in enumerate(node.named_children):
        start, stop = child.byte_range
        gap, done = gap + source[done:start], stop
        if child.is_extra and not child.is_error:
            gap += b" "
            continue
        if stop >= within[0] and start <= within[1]:
            field = node.field_name_for_named_child(index) if index < _FIELDED else None
            children.append((child, f"{_tokens(gap)}{FIELD}{field or ''}"))
        gap = b""
    return children, _tokens(gap + source[done : node.end_byte])


@lru_cache(maxsize=1 << 14)
def _tokens(gap: bytes) -> str:
    return " ".join(_GAP_TOKEN.findall(gap.decode(errors="replace")))


def flattened(outline: Outline) -> tuple[Outline, np.ndarray]:
    """For the token baseline: all tokens, punctuation too, as the children of one root.

    Also gives each old node's range of new ones, [nodes, 2].
    """
    labels, strings = outline.labels, {text: index for index, text in enumerate(outline.strings)}
    gaps = [
        [strings.setdefault(token, len(strings)) for token in label.partition(FIELD)[0].split()]
        for label in labels
    ]
    texts, starts, ranges = [NO_TEXT], [0], np.zeros((len(outline.kinds), 2), np.int32)
    kinds, edges, closings, own, offsets, _, ends = (column.tolist() for column in outline[6:])
    opened: list[int] = []
    for node in range(len(kinds) + 1):
        while opened and ends[opened[-1]] == node:
            texts += gaps[closings[opened[-1]]]
            ranges[opened.pop(), 1] = len(texts)
        if node < len(kinds):
            texts += gaps[edges[node]]
            ranges[node, 0] = len(texts)
            texts += [own[node]] * (own[node] != NO_TEXT and is_token(labels[kinds[node]]))
            opened.append(node)
        starts += [offsets[min(node, len(kinds) - 1)]] * (len(texts) - len(starts))
    place = np.arange(len(texts))
    is_leaf, zeros, at = np.minimum(place, 1), 0 * place, np.array(starts)
    columns = is_leaf - 1, is_leaf, zeros, is_leaf, zeros, zeros, np.array(texts), at, at, place + 1
    return Outline(
        outline.language, ["", "token"], list(strings), *np.array(columns, np.int32)
    ), ranges
