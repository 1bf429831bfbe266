"""Which functions of two builds are one, by the symbols that the pairing is not shown."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from heedful.binary.demangling import qualified
from heedful.binary.formats.image import Image, Names
from heedful.binary.labels import STARTUP
from heedful.naming.words import split_words

_CLONE = re.compile(r"(\.(\d+|isra|part|constprop|lto_priv|localalias|llvm))+$")
_NO_FUNCTION = re.compile(r".*\.cold|OUTLINED_FUNCTION_|[.$]")
_PLAIN = re.compile(r"\b(unsigned )?(long long|long|int)\b|\b__(1|cxx11)::")


class Score(NamedTuple):
    shared: int  # functions that both builds have
    right: int
    said: int  # pairs
    new: int  # functions that only the new build has
    added: int  # those of them that were left unpaired
    renamed: int  # and those paired with a vanished function whose name has half the same words


class Truth:
    """A function goes by its symbol if both builds have that, and else by a plainer form of it."""

    def __init__(self, old: Names, new: Names) -> None:
        left = [
            {at: names for at, names in side.items() if all(map(_is_function, names))}
            for side in (old, new)
        ]
        self.old, self.new = keys = dict[int, str](), dict[int, str]()
        for level, form in enumerate((str, _stem, _plain)):
            forms = [{at: set(map(form, names)) for at, names in side.items()} for side in left]
            common = set().union(*forms[0].values()) & set().union(*forms[1].values())
            for side, found, own in zip(left, forms, keys, strict=True):
                for at, names in found.items():
                    if names & common:
                        own[at] = f"{level} {min(names & common)}"
                        del side[at]
        # Of these, a clone or a split part of a function that the other has is not new.
        stems = [{_stem(n) for names in side.values() for n in names} for side in (old, new)]
        for side, own, others in zip(left, keys, stems[::-1], strict=True):
            own |= {at: "" for at, names in side.items() if others.isdisjoint(map(_stem, names))}
        self._stems = [
            {at: _stem(names[0]) for at, names in side.items() if _is_function(names[0])}
            for side in (old, new)
        ]

    def is_right(self, old: int, new: int) -> bool:
        return bool(self.old.get(old)) and self.old[old] == self.new.get(new)

    def is_wrong(self, old: int, new: int) -> bool:
        """Not if it pairs a function with a part of itself, or either has no name."""
        before, after = self._stems[0].get(old), self._stems[1].get(new)
        return bool(before and after) and before != after and not self.is_right(old, new)

    def score(self, pairs: Iterable[tuple[int, int]]) -> Score:
        pairs = list(pairs)
        shared = Counter(filter(None, self.old.values())) & Counter(self.new.values())
        right = sum(self.is_right(*pair) for pair in pairs)
        wrong = sum(self.is_wrong(*pair) for pair in pairs)
        new = {at for at, key in self.new.items() if not key}
        added = new - {at for _, at in pairs}
        renamed = sum(at in new and self._is_renamed(old, at) for old, at in pairs)
        return Score(shared.total(), right, right + wrong, len(new), len(added), renamed)

    def _is_renamed(self, old: int, new: int) -> bool:
        if self.old.get(old) != "":
            return False
        before, after = (
            set(split_words(_plain(s[at]))) for s, at in zip(self._stems, (old, new), strict=True)
        )
        return 2 * len(before & after) >= max(len(before), len(after))


def symbols_of(image: Image) -> Names:
    """MinGW's tables also name the stub of each import."""
    imports = set(image.imports.values())
    return {at: names for at, names in image.symbols.items() if imports.isdisjoint(names)}


def _is_function(symbol: str) -> bool:
    return symbol not in STARTUP and not _NO_FUNCTION.match(symbol)


def _stem(symbol: str) -> str:
    return _CLONE.sub("", symbol)


def _plain(symbol: str) -> str:
    """Platforms differ in their types' widths, and Rust's symbols in their hashes."""
    return _PLAIN.sub("", qualified(_stem(symbol)) or _stem(symbol))
