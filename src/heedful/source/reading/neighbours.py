"""What the rest of a file says about each function: callers, look-alikes and naming habits.

Nothing here may depend on how the function in question is spelled. So functions are compared by
whole names, never by words, and every count of words has that name's share taken out.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain

from heedful.naming.words import split_words
from heedful.source.reading.functions import Definition, SourceFile
from heedful.source.reading.tags import Mark, Role
from heedful.source.reading.tokens import Token

# How many functions to either side are searched, which keeps a huge file linear.
_REACH = 16
_NOT_USES = (Role.DEFINED, Role.COMMENT, Role.STRING)


class Neighbourhood:
    """A file's functions, indexed. Methods take a function by its position in the file."""

    def __init__(self, file: SourceFile) -> None:
        self.file, self.functions = file, file.functions
        self.by_name: dict[str, list[int]] = defaultdict(list)
        # For each function: the names that it mentions, with a bit for each of their roles ...
        self.mentions = [_mentions(function) for function in self.functions]
        # ... and for each word, how many of those names have it.
        self._words = [Counter(chain.from_iterable(map(_word_set, m))) for m in self.mentions]
        self._mentioned_by: dict[str, list[int]] = defaultdict(list)
        for index, function in enumerate(self.functions):
            self.by_name[function.key].append(index)
            for text in self.mentions[index]:
                self._mentioned_by[text].append(index)

        self._weights = {
            text: math.log(1 + len(self.functions) / len(users))
            for text, users in self._mentioned_by.items()
        }
        self._norms = [1 + sum(map(self._weights.__getitem__, texts)) for texts in self.mentions]
        self._in_bodies = Counter(chain.from_iterable(self._words))
        self._in_names = Counter(chain.from_iterable(map(_word_set, self.by_name)))
        self._in_both = Counter(
            word
            for function, words in zip(self.functions, self._words, strict=True)
            for word in _word_set(function.key)
            if word in words
        )
        self._shares: dict[str, tuple[Counter[str], Counter[str]]] = {}
        self._uses: dict[str, list[int]] = defaultdict(list)
        declared = {function.offset for function in self.functions}
        for position, (text, offset, role, _) in enumerate(file.tokens):
            if text in self.by_name and role not in _NOT_USES and offset not in declared:
                self._uses[text].append(position)
        self._offsets = [function.offset for function in self.functions]

    def adjacent(self, index: int, step: int) -> int | None:
        """The nearest function before (-1) or after (+1) that has another name."""
        for other in range(index + step, index + step * _REACH, step):
            if not 0 <= other < len(self.functions):
                break
            if self.functions[other].key != self.functions[index].key:
                return other
        return None

    def alike(self, index: int, count: int) -> list[tuple[int, float]]:
        """The most similar functions with distinct names, each with a similarity from 0 to 1."""
        shared: dict[int, float] = defaultdict(float)
        for text in self.mentions[index]:
            users, weight = self._mentioned_by[text], self._weights[text]
            middle = bisect_left(users, index)
            for other in users[max(0, middle - _REACH) : middle + _REACH]:
                shared[other] += weight
        own, norm = self.functions[index], self._norms[index]
        ranked = []
        for other, weight in shared.items():
            traits = self.functions[other].traits
            same_shape = (own.traits & traits).bit_count() / (own.traits | traits).bit_count()
            similarity = 0.75 * weight / math.sqrt(norm * self._norms[other]) + 0.25 * same_shape
            ranked.append((-similarity, abs(other - index), other))
        found: dict[str, tuple[int, float]] = {}
        for negated, _, other in sorted(ranked):
            if (name := self.functions[other].key) != own.key:
                found.setdefault(name, (other, -negated))
                if len(found) == count:
                    break
        return list(found.values())

    def enclosing(self, offset: int, but: int = -1) -> Definition | None:
        """The innermost function around `offset`."""
        last = bisect_left(self._offsets, offset) - 1
        for index in range(last, max(-1, last - _REACH), -1):
            if index != but and offset < self.functions[index].span[1]:
                return self.functions[index]
        return None

    def uses(self, index: int, count: int) -> list[int]:
        """Positions of the tokens that mention this function from outside it."""
        start, end = self.functions[index].span
        positions = self._uses.get(self.functions[index].key, [])
        first, last = (
            bisect_left(positions, at, key=self.file.offsets.__getitem__) for at in (start, end)
        )
        return (positions[: min(first, count)] + positions[last : last + count])[:count]

    def line_around(self, position: int, reach: int) -> Iterator[Token]:
        line = self.file.line_of(self.file.offsets[position])
        for token in self.file.tokens[max(0, position - reach) : position + reach + 1]:
            if self.file.line_of(token.offset) == line:
                yield token

    def in_body(self, other: int, words: Iterable[str], hidden: str) -> list[str]:
        """Those of the words that a function mentions, other than in the name `hidden`."""
        counts = self._words[other]
        through_hidden = split_words(hidden) if hidden in self.mentions[other] else ()
        return [
            word for word in words if word in counts and counts[word] > (word in through_hidden)
        ]

    def habits(self, index: int, count: int) -> list[str]:
        """The words that recur most in the names of the functions nearby."""
        nearby = self.functions[max(0, index - _REACH) : index + _REACH]
        names = dict.fromkeys(function.key for function in nearby)
        del names[self.functions[index].key]
        words = Counter(chain.from_iterable(map(split_words, names)))
        return [word for word, times in words.most_common(count) if times > 2]

    def spread(self, index: int, word: str) -> int:
        """Marks for how widely the other functions have `word` in their bodies and names."""
        name = self.functions[index].key
        bodies = self._in_bodies.get(word, 0) - (word in self._words[index])
        names, both = self._in_names.get(word, 0), self._in_both.get(word, 0)
        if word in split_words(name):
            from_bodies, from_both = self._share_of(name)
            bodies, names, both = bodies - from_bodies[word], names - 1, both - from_both[word]
        return _marks_for(bodies, names, both, len(self.functions), len(self.by_name) - 1)

    def _share_of(self, name: str) -> tuple[Counter[str], Counter[str]]:
        """What `name` adds to the counts of words in bodies, and in both body and name."""
        if name not in self._shares:
            bodies, both = self._shares[name] = Counter[str](), Counter[str]()
            for word in _word_set(name):
                both[word] = sum(word in self._words[index] for index in self.by_name[name])
                for user in self._mentioned_by.get(name, ()):
                    if self._words[user][word] == 1:
                        bodies[word] += 1
                        both[word] += word in split_words(self.functions[user].key)
        return self._shares[name]


@lru_cache(maxsize=1 << 10)
def _marks_for(bodies: int, names: int, both: int, functions: int, other_names: int) -> int:
    marks = 0
    if bodies <= 2:
        marks = Mark.IN_FEW_OTHER_BODIES if bodies else Mark.IN_NO_OTHER_BODY
    elif 2 * bodies > functions:
        marks = Mark.IN_MOST_OTHER_BODIES
    if names:
        marks |= Mark.IN_SEVERAL_NAMES if names > 2 else Mark.IN_ANOTHER_NAME
        if names > 1 and 3 * names >= other_names:
            most = 3 * names >= 2 * other_names
            marks |= Mark.IN_MOST_NAMES if most else Mark.IN_A_THIRD_OF_NAMES
    if both and 2 * both >= bodies:
        marks |= Mark.OFTEN_NAMED_WHEN_USED
    elif bodies > 2 and 8 * both < bodies:
        marks |= Mark.SELDOM_NAMED_WHEN_USED
    return marks


def _mentions(function: Definition) -> dict[str, int]:
    roles: dict[str, int] = {}
    for text, _, role, _ in function.tokens:
        roles[text] = roles.get(text, 0) | 1 << role
    roles.pop(function.key, None)
    return roles


@lru_cache(maxsize=1 << 13)
def _word_set(name: str) -> frozenset[str]:
    return frozenset(split_words(name))
