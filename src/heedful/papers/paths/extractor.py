"""From syntax trees to path contexts, as each paper's own extractor makes them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np

from heedful.naming.features import MASK
from heedful.naming.words import Words, split_words
from heedful.source.reading.contexts import MAX_CONTEXTS, MAX_SUBTOKENS, Contexts
from heedful.source.reading.reader import Extractor
from heedful.source.reading.tokens import spelling
from heedful.source.reading.tree import NO_NODE, AbstractTree

MAX_LENGTH, MAX_WIDTH = 8, 2  # edges; and the gap between the branches under the top node
MAX_TREE_NODES = 128


class Scheme(NamedTuple):
    """Where the two published extractors differ."""

    max_rank: int
    collapses_numbers: bool


SCHEMES = {"code2vec": Scheme(99, False), "code2seq": Scheme(3, True)}
NUMBER, BLANK = "<number>", "<blank>"
_KEPT_NUMBERS = ("0", "1", "32", "64")
_ORDER_MATTERS = re.compile(
    r"assignment|call|invocation|argument_list|^arguments|access|subscript|index_expression"
    r"|^attribute$|(member|field|selector)_expression"
)
_ESCAPE = re.compile(rb"\\[nrt]|%[sd]")
_IDENTIFIER = re.compile(r"(?:r#)?[\w$\u0300-\u036f]+")
_LONGEST_LEAF, _AT_ONCE = 200, 64


def extractor(model_type: str) -> Extractor:
    return partial(contexts_of, scheme=SCHEMES[model_type]) if model_type in SCHEMES else nodes_of


def contexts_of(
    trees: Sequence[AbstractTree], names: Sequence[str], source: bytes, scheme: Scheme
) -> Iterator[Contexts]:
    """At most MAX_CONTEXTS for each function, evenly spread, with its name masked throughout."""
    for start in range(0, len(trees), _AT_ONCE):
        batch = trees[start : start + _AT_ONCE]
        forest = _Forest(batch)
        labels, label_of = _labels(forest, scheme.max_rank)
        ends, nodes, tops, counts = _paths(forest)
        ends = (ends - forest.first_leaves.repeat(counts)[:, None]).astype(np.uint16)
        paths, tops = label_of[nodes], tops.astype(np.uint8)
        bounds = pairwise(accumulate(counts.tolist(), initial=0))
        for tree, name, (first, last) in zip(batch, names[start:], bounds, strict=False):
            tokens = _tokens(tree, source, name, scheme.collapses_numbers)
            yield Contexts(tokens, labels, ends[first:last], paths[first:last], tops[first:last])


def nodes_of(
    trees: Sequence[AbstractTree], names: Sequence[str], source: bytes
) -> Iterator[Contexts]:
    return (_nodes(*both, source) for both in zip(trees, names, strict=True))


def _nodes(tree: AbstractTree, name: str, source: bytes) -> Contexts:
    """The tree's first nodes, each as the step from its parent, between its first and last leaf."""
    labels, parents = ("", *sorted(set(tree.kinds))), np.array(tree.parents[:MAX_TREE_NODES])
    kinds = np.array(list(map(labels.index, tree.kinds[: len(parents)])), np.uint16)
    first = np.searchsorted(tree.leaves, np.arange(len(parents))).clip(max=len(tree.leaves) - 1)
    last = first.copy()
    for node in range(len(parents) - 1, 0, -1):
        last[parents[node]] = max(last[parents[node]], last[node])
    read = tree._replace(spans=tree.spans[: last[0] + 1])
    paths = np.column_stack([np.where(parents < 0, 0, kinds[parents]), kinds])
    tokens, tops = _tokens(read, source, name, True), np.zeros(len(parents), np.uint8)
    return Contexts(tokens, labels, np.column_stack([first, last]), paths, tops, parents)


class _Forest:
    """Trees in one set of arrays, since NumPy's overhead would exceed its work on a single one.

    The last node is a spare, so that NO_NODE can be an index.
    """

    def __init__(self, trees: Sequence[AbstractTree]) -> None:
        parents, ranks, leaves = ([*chain(*(t[part] for t in trees))] for part in (1, 2, 3))
        sizes, leaf_counts = np.array([(len(t.kinds), len(t.leaves)) for t in trees]).T
        roots = sizes.cumsum() - sizes
        self.parents = np.append(parents + roots.repeat(sizes), NO_NODE)
        self.parents[roots] = NO_NODE
        self.kinds = [*(kind for tree in trees for kind in tree.kinds), ""]
        self.ranks = np.array([*ranks, 0])
        self.leaves = leaves + roots.repeat(leaf_counts)
        self.owners = np.arange(len(trees)).repeat(leaf_counts)  # of each leaf
        self.first_leaves = leaf_counts.cumsum() - leaf_counts


def _labels(forest: _Forest, max_rank: int) -> tuple[tuple[str, ...], np.ndarray]:
    """The distinct labels, and each node's. A leaf's has its rank, as do some others'."""
    kinds = sorted(set(forest.kinds))
    kind_of = np.array([*map({kind: i for i, kind in enumerate(kinds)}.get, forest.kinds)])
    is_ranked = np.array([*map(_order_matters, kinds)])[kind_of[forest.parents]]
    is_ranked[forest.leaves] = True
    base = max_rank + 2
    keys = kind_of * base + is_ranked * (1 + np.minimum(forest.ranks, max_rank))
    keys, label_of = np.unique(keys, return_inverse=True)
    parts = (divmod(key, base) for key in keys.tolist())
    labels = tuple([f"{kinds[kind]}{rank - 1}" if rank else kinds[kind] for kind, rank in parts])
    return labels, label_of.astype(np.uint16)


def _paths(forest: _Forest) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each path's two leaves, nodes (padded with NO_NODE) and top; and how many each tree has.

    A path is two *branches*, each a leaf and one of its ancestors, whose ancestors are siblings.
    Sorted by that ancestor and then by height, a branch's partners under one sibling are adjacent.
    So the paths can be counted and sampled without being listed.
    """
    parents = forest.parents
    above = np.empty((MAX_LENGTH, len(forest.leaves)), np.intp)  # [height, leaves]
    above[0] = forest.leaves
    for height in range(1, MAX_LENGTH):
        above[height] = parents[above[height - 1]]

    # Siblings get consecutive places, and families are MAX_WIDTH apart.
    family = np.bincount(parents + 1) + MAX_WIDTH
    places = (family.cumsum() - family)[parents + 1] + forest.ranks
    heights, leaves = np.nonzero(above[1:] != NO_NODE)
    keys = places[above[heights, leaves]] * MAX_LENGTH + heights
    order = keys.argsort(kind="stable")
    keys, heights, leaves = keys[order], heights[order], leaves[order]

    siblings = (keys - heights)[:, None] + MAX_LENGTH * np.arange(1, MAX_WIDTH + 1)
    first = keys.searchsorted(siblings.ravel())
    last = keys.searchsorted((siblings + (MAX_LENGTH - 1 - heights)[:, None]).ravel())
    sizes = last - first
    owners, trees = forest.owners[leaves].repeat(MAX_WIDTH), len(forest.first_leaves)
    chosen, counts = _spread(np.bincount(owners, sizes, trees).astype(np.intp))
    run = (totals := sizes.cumsum()).searchsorted(chosen, "right")
    left, right = run // MAX_WIDTH, chosen + (last - totals)[run]

    # Each leaf's row reads up from the left and down to the right, with padding beyond.
    rows = np.concatenate([above, above[::-1], np.full_like(above, NO_NODE)]).T
    tops, steps = heights[left] + 1, np.arange(MAX_LENGTH + 1)
    ends = np.stack([leaves[left], leaves[right]], 1)
    starts = ends * rows.shape[1]
    down = starts[:, 1] + 2 * MAX_LENGTH - 2 - tops - heights[right]
    cells = np.where(steps <= tops[:, None], starts[:, :1], down[:, None]) + steps
    return ends, rows.ravel()[cells], tops, counts


def _spread(totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Up to MAX_CONTEXTS numbers from each of these consecutive ranges, and how many."""
    counts = np.minimum(totals, MAX_CONTEXTS)
    within = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
    steps = within * totals.repeat(counts) // counts.repeat(counts)
    return (totals.cumsum() - totals).repeat(counts) + steps, counts


def _tokens(tree: AbstractTree, source: bytes, name: str, collapses: bool) -> tuple[Words, ...]:
    texts, hidden = [source[start:end] for start, end in tree.spans], name.encode()
    return tuple(
        [
            _masked(t, name, collapses) if hidden in t else _token(t[:_LONGEST_LEAF], collapses)
            for t in texts
        ]
    )


@cache
def _order_matters(kind: str) -> bool:
    return bool(_ORDER_MATTERS.search(kind))


@lru_cache(maxsize=1 << 16)
def _token(content: bytes, collapses_numbers: bool) -> Words:
    text = content.decode(errors="replace")
    if text[:1].isdigit():
        return (NUMBER if collapses_numbers and text not in _KEPT_NUMBERS else text[:20],)
    words = split_words(_ESCAPE.sub(b" ", content).decode(errors="replace"))
    return words[:MAX_SUBTOKENS] or (BLANK,)


def _masked(content: bytes, name: str, collapses_numbers: bool) -> Words:
    """Without a regular expression for each name, which would be slow to compile."""
    runs = _IDENTIFIER.findall(_ESCAPE.sub(b" ", content).decode(errors="replace"))
    if name not in (spellings := list(map(spelling, runs))):
        return _token(content[:_LONGEST_LEAF], collapses_numbers)
    words = (word for one in spellings for word in ([MASK] if one == name else split_words(one)))
    return tuple(words)[:MAX_SUBTOKENS]
