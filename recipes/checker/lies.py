"""Write lies into a source file: one word of a name made false, or two names swapped."""

from __future__ import annotations

import random
import re
from collections.abc import Callable, Mapping, Sequence

from heedful.naming.words import split_words, word_spans
from heedful.source.checking.opposites import is_verb, sides_of
from heedful.source.checking.reader import Suspect

Opposites = Callable[[str], Sequence[str]]


# No lie with one of these words is learned from, so that they can show how far the weights carry.
_HELD_OUT = """open close lock unlock encode decode show hide push pop min max first last left right
    enable disable include exclude parent child"""


def is_held_out(word: str) -> bool:
    return word in _HELD_OUT.split()


def known_opposites(word: str) -> Sequence[str]:
    return sides.opposites if (sides := sides_of(word)) else ()


def with_one_word_lies(
    text: str, functions: Sequence[Suspect], opposites: Opposites, share: float, rng: random.Random
) -> tuple[str, dict[int, str]]:
    """The new text, and by line the word that now lies. Most doc comments lie along."""
    renamed, words, lines = {}, {}, text.split("\n")
    taken = {one.function.name for one in functions}
    for one in functions:
        name = one.function.name
        lies = [lie for lie in _lies_for(name, opposites, rng) if lie[0] not in taken]
        # A reversed direction is rare, so each chance of one is taken.
        if not lies or (rng.random() >= share and lies[-1][1] != "to"):
            continue
        lie, old, new = rng.choice(lies)
        taken.add(lie)
        renamed[one.function.line], words[one.function.line] = lie, new
        if rng.random() < 0.7:
            for index in _doc_lines(one, lines):
                lines[index] = re.sub(rf"(?i)\b{old}(?=(s|es)?\b)", new, lines[index])
    return _renamed(lines, functions, renamed), words


def with_swaps(
    text: str, functions: Sequence[Suspect], share: float, rng: random.Random
) -> tuple[str, set[int]]:
    """The new text, and the lines of the functions that have another's name."""
    names = list(dict.fromkeys(one.function.name for one in functions))
    rng.shuffle(names)
    partner: dict[str, str] = {}
    for first, second in zip(names[::2], names[1::2], strict=False):
        if rng.random() < share:
            partner |= {first: second, second: first}
    # Throughout the file, so that no caller or comment gives it away.
    swapped = re.sub(r"\w+", lambda word: partner.get(word[0], word[0]), text)
    return swapped, {one.function.line for one in functions if one.function.name in partner}


def _lies_for(name: str, opposites: Opposites, rng: random.Random) -> list[tuple[str, str, str]]:
    spans, words, lies = word_spans(name), split_words(name), []
    for (start, end), word in zip(spans, words, strict=False):
        if others := [other for other in opposites(word) if other not in words]:
            other = others[0] if rng.random() < 0.7 else rng.choice(others)
            lies.append((name[:start] + _cased(other, name[start:end]) + name[end:], word, other))
    if (
        words[-2:-1] == ("to",)
        and len(words) > 2
        and not is_verb(words[-3])
        and words[-3] != words[-1]
    ):
        (a, b), _, (c, d) = spans[-3:]
        one, other = name[a:b], name[c:d]
        return [
            (name[:a] + _cased(other, one) + name[b:c] + _cased(one, other) + name[d:], "to", "to")
        ]
    return lies


def _cased(word: str, like: str) -> str:
    if like.isupper() and len(like) > 1:
        return word.upper()
    return word.capitalize() if like[0].isupper() else word.lower()


def _doc_lines(one: Suspect, lines: Sequence[str]) -> range:
    """Above the name, or for Python below it."""
    line = one.function.line
    is_below = one.function.language == "python" and bool(one.doc)
    return range(line, min(line + 2, len(lines))) if is_below else range(one.lines[0] - 1, line - 1)


def _renamed(lines: list[str], functions: Sequence[Suspect], renamed: Mapping[int, str]) -> str:
    """Everywhere but in the function's own body: `add` that calls `list.add` must go on adding."""
    for one in functions:
        if new := renamed.get(line := one.function.line):
            old = re.compile(rf"(?<![\w$]){re.escape(one.function.name)}(?![\w$])")
            declarations = {other.function.line for other in functions} - {line}
            for index, text in enumerate(lines, start=1):
                if (
                    one.function.name in text
                    and index not in declarations
                    and not line < index <= one.lines[1]
                ):
                    lines[index - 1] = old.sub(new, text, count=int(index == line))
    return "\n".join(lines)
