"""Names as vectors, and arithmetic on them."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

import numpy as np

from heedful.files.errors import HeedfulError
from heedful.naming.words import Words, split_words
from heedful.source.finding.lexicon import Lexicon, unit
from heedful.source.style import NameStyle

WORDS_WEIGHT = 0.5  # of what a name's words mean, beside what the functions with that name do
_TERM = re.compile(r"\s*([-+]?)\s*([\w$]+)(?:\(\))?\s*")


class NameSpace:
    """`compose` gives a vector to a name that is not listed, or zero."""

    def __init__(
        self,
        names: Sequence[Words],
        vectors: np.ndarray,
        compose: Callable[[Words], np.ndarray] | None = None,
    ) -> None:
        self.names, self.vectors, self._compose = names, unit(vectors), compose
        self._rows = {name: row for row, name in enumerate(names)}

    @classmethod
    def of(cls, lexicon: Lexicon) -> NameSpace:
        names = [tuple(name.split("_")) for name in lexicon.names]
        words = np.array(list(map(lexicon.vector, names))).reshape(-1, lexicon.width)
        return cls(names, unit(lexicon.name_vectors) + WORDS_WEIGHT * words, lexicon.vector)

    def nearest(self, terms: Sequence[tuple[int, Words]], top: int) -> list[tuple[Words, float]]:
        """The names whose cosine with the signed sum is highest, without those in it."""
        total = np.sum([sign * self._vector(name) for sign, name in terms], axis=0)
        if np.abs(total).max() < 1e-6:
            raise HeedfulError("the terms cancel out")
        scores, given = self.vectors @ unit(total), {"".join(name) for _, name in terms}
        rows = np.argsort(-scores, kind="stable")[: top + 4 * len(terms)]
        found = [(self.names[row], float(scores[row])) for row in rows]
        return [(name, score) for name, score in found if "".join(name) not in given][:top]

    def _vector(self, name: Words) -> np.ndarray:
        if name in self._rows:
            return self.vectors[self._rows[name]]
        if self._compose is None or not (vector := self._compose(name)).any():
            raise HeedfulError(f"the model does not know the name {'_'.join(name)!r}")
        return vector


def style_of(expression: str) -> NameStyle:
    """The answers are written as the question is."""
    is_pascal = re.match(r"\W*[A-Z][a-z]", expression)
    is_camel = re.search("[a-z][A-Z]", expression)
    return NameStyle("pascal" if is_pascal else "camel" if is_camel else "snake")


def parse_expression(expression: str) -> list[tuple[int, Words]]:
    """`get_x - get + set` as signs and names."""
    terms: list[tuple[int, Words]] = []
    text, end = expression.replace("\u2212", "-").replace("\u2013", "-"), 0
    while (found := _TERM.match(text, end)) and (found[1] or not terms) and split_words(found[2]):
        terms.append((-1 if found[1] == "-" else 1, split_words(found[2])))
        end = found.end()
    if not terms or end < len(text):
        raise HeedfulError(
            f"an expression is names joined by + and -, such as 'get_x - get + set', "
            f"not {expression[:80]!r}"
        )
    return terms
