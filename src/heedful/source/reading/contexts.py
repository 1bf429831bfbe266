"""Path contexts: two leaves, and the node types on the way from one to the other.

The papers' namers read them in place of features, and `papers/paths/extractor.py` makes them.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from heedful.naming.words import Words

if TYPE_CHECKING:
    import numpy as np

MAX_CONTEXTS, MAX_SUBTOKENS = 1000, 5


class Contexts(NamedTuple):
    tokens: tuple[Words, ...]  # of each leaf
    labels: tuple[str, ...]  # the node types; label 0 is padding
    ends: np.ndarray  # [contexts, 2]: indexes of `tokens`
    paths: np.ndarray  # [contexts, nodes]: indexes of `labels`
    tops: np.ndarray  # [contexts]: where the path turns from up to down
    parents: np.ndarray | None = None  # [contexts], if each stands for one node of the tree

    def route(self, index: int) -> str:
        """Such as `identifier0 ↑ assignment_expression:= ↓ identifier1`."""
        labels, top = [self.labels[i] for i in self.paths[index] if i], int(self.tops[index])
        return " ↓ ".join([" ↑ ".join(labels[: top + 1]), *labels[top + 1 :]])


class PathExample(NamedTuple):
    contexts: Contexts
    name: Words
