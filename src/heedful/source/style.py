"""Write words as a name, the way that the file writes its names."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from heedful.naming.words import Words, word_spans
from heedful.source.keywords import KEYWORDS
from heedful.source.reading.functions import Definition, SourceFile
from heedful.source.reading.languages import Case
from heedful.source.reading.tokens import is_label

_OF_PROPERTIES = frozenset({"constructor", "#constructor"})


class NameStyle(NamedTuple):
    case: Case
    prefix: str = ""  # the underscores or `#` that make a name private
    acronyms: frozenset[str] = frozenset()  # words written in capitals, as in `parseURL`
    reserved: frozenset[str] = frozenset()

    def write(self, words: Words, digits: Mapping[str, str]) -> str:
        name = self._spelled(words, digits)
        return name + "_" * (name in self.reserved)

    def allows(self, words: Words, digits: Mapping[str, str]) -> bool:
        return self._spelled(words, digits) not in self.reserved

    def _spelled(self, words: Words, digits: Mapping[str, str]) -> str:
        parts = []
        for position, word in enumerate(words):
            if self.case == "pascal" or (self.case == "camel" and position):
                part = word.upper() if word in self.acronyms else word.capitalize()
            else:
                part = word
            parts.append(part + digits.get(word, ""))
        return self.prefix + ("_" if self.case == "snake" else "").join(parts)


def styles(file: SourceFile) -> list[NameStyle]:
    """A style for each function of the file."""
    names = [_telling(function, file.language.name) for function in file.functions]
    votes = Counter(filter(None, map(_case_of, names)))
    usual = max(votes, key=lambda case: (votes[case], case == file.language.case), default=None)
    usual = usual or file.language.case
    acronyms = _acronyms({token.text for token in file.tokens if token.text.isidentifier()})
    result = []
    for name, function in zip(names, file.functions, strict=True):
        reserved = _reserved(file, function)
        bare = name.lstrip("_#$")
        case = usual
        # In these languages the first letter has a meaning: it exports, or makes a component.
        if file.language.name in ("go", "javascript", "typescript"):
            case = "pascal" if bare[:1].isupper() else "camel" if usual == "pascal" else usual
        result.append(NameStyle(case, name.removesuffix(bare), acronyms, reserved))
    return result


def _telling(function: Definition, language: str) -> str:
    """Its name; or of a placeholder, only what makes it private or exports it."""
    if not is_label(function.key):
        return function.name
    return "#" * function.name.startswith("#") + "X" * (
        language == "go" and function.name[0].isupper()
    )


def _reserved(file: SourceFile, function: Definition) -> frozenset[str]:
    if file.language.name in ("javascript", "typescript") and function.is_property:
        return _OF_PROPERTIES  # it may be called `delete`
    return KEYWORDS[file.language.name]


def _case_of(name: str) -> Case | None:
    name = name.strip("_#$")
    if name.isupper():
        return None
    if "_" in name and name.islower():
        return "snake"
    if name[:1].isupper():
        return "pascal"
    return "camel" if re.search("[a-z][A-Z]", name) else None


def _acronyms(names: set[str]) -> frozenset[str]:
    spellings = Counter(
        name[start:end]
        for name in names
        if not name.isupper() and not name.islower()
        for start, end in word_spans(name)
    )
    return frozenset(
        word.lower()
        for word, count in spellings.items()
        if len(word) > 1 and word.isupper() and count > spellings[word.capitalize()]
    )
