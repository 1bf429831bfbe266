"""The sequences of calls that Nero reads: a few paths through a function. No torch."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable

from heedful.binary.analysis.flow import Block
from heedful.binary.analysis.values import CallSite

_MAX_PATHS, _MAX_CALLS = 8, 24


def sample_calls(
    blocks: list[Block], along: Callable[[list[Block]], list[CallSite]]
) -> tuple[tuple[CallSite, ...], ...]:
    paths = ([blocks[block] for block in walk] for walk in _walks(blocks, 4 * _MAX_PATHS))
    sequences = (tuple(along(path)[:_MAX_CALLS]) for path in paths)
    return tuple(dict.fromkeys(filter(None, sequences)))[:_MAX_PATHS]


def _walks(blocks: list[Block], tries: int) -> list[tuple[int, ...]]:
    """Distinct paths from the entry that repeat no block. The same graph gives the same paths."""
    rng, visits = random.Random(0), Counter[int]()
    paths: dict[tuple[int, ...], None] = {}
    for _ in range(tries):
        path = {(last := 0): None}
        while open_ways := [block for block in blocks[last].successors if block not in path]:
            # Ways not yet taken go first, so that a few paths cover much of the graph.
            last = min(open_ways, key=lambda block: visits[block] + 2 * rng.random())
            path[last] = None
        visits.update(path.keys())
        paths[tuple(path)] = None
    return list(paths)
