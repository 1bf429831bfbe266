"""Tell a file's kind from its habits, and so which of its names are placeholders.

One function's name never decides the kind of an ordinary file, or the kind would give it away.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from functools import cached_property

from heedful.source.placeholders import shapes
from heedful.source.placeholders.kinds import SourceKind
from heedful.source.reading.functions import SourceFile
from heedful.source.reading.tags import Role
from heedful.source.reading.tokens import Token

PROSE = (Role.STRING, Role.COMMENT)
DECLARED = (Role.PARAMETER, Role.LOCAL)
_MINIFIER_IDIOM = re.compile(rb"[=(,:?n] ?(?:![01]\b|void 0\b)")
_SHORT_EXPORT = re.compile(rb"[;}]export\{[\w$]{1,2} as [\w$ ,]+\};?\s*$")
_SHORT_PACKAGE = re.compile(rb"(?m)^package (?:\w+\.)*[a-z]{1,2};")
# Minifiers take the shortest names first, so longer ones mean that these have nearly run out.
_MOST_SHORT_NAMES = 2500


class Placeholders:
    """Which of a file's tokens are placeholders."""

    def __init__(self, file: SourceFile) -> None:
        self._file, self.kind = file, _kind_of(file)
        names = (function.key for function in file.functions)
        self._functions = {name for name in names if shapes.looks_made_up(name, self.kind)}

    def __bool__(self) -> bool:
        return bool(self.kind or self._functions)

    def __contains__(self, token: Token) -> bool:
        text, offset, role, _ = token
        if not self.kind:
            return text in self._functions
        if role in PROSE:
            return bool(shapes.MADE_UP.fullmatch(text)) or (
                self.kind is SourceKind.NUMBERED and text in self._functions
            )
        if self.kind is SourceKind.MINIFIED and len(text) <= self._longest:
            is_private = self._file.source.startswith(b"#", offset)
            return is_private or self._mangles_properties or not self.is_property(offset)
        return shapes.looks_made_up(text, self.kind)

    def is_property(self, offset: int) -> bool:
        node = self._file.root.descendant_for_byte_range(offset, offset + 1)
        return node is not None and node.type.endswith("property_identifier")

    @cached_property
    def _longest(self) -> int:
        return _longest_minified(self._file)

    @cached_property
    def _mangles_properties(self) -> bool:
        """As Closure Compiler does."""
        source = self._file.source
        members = {t.text for t in self._file.tokens if source.startswith(b".", t.offset - 1)}
        return len(members) >= 50 and _share(members, _is_short) >= 0.4


def _kind_of(file: SourceFile) -> SourceKind:
    names = {function.key for function in file.functions}
    match file.language.name:
        case "javascript" | "typescript" if _is_minified(file, names):
            return SourceKind.MINIFIED
        case "java" if _is_obfuscated(file, names):
            return SourceKind.OBFUSCATED
        case "c" | "cpp" if _is_decompiled(file, names):
            return SourceKind.DECOMPILED
    made_up = sum(bool(shapes.MADE_UP.fullmatch(name)) for name in names)
    if made_up >= max(2, len(names) / 5):
        return SourceKind.NUMBERED
    is_habit = len(names) >= 3 and _share(names, shapes.NUMBERED.fullmatch) > 0.6
    return SourceKind.NUMBERED if is_habit else SourceKind.ORDINARY


def _is_minified(file: SourceFile, names: set[str]) -> bool:
    if _SHORT_EXPORT.search(file.source, max(0, len(file.source) - 2000)):
        return True
    defined = {function.offset for function in file.functions}
    declared = [text for text, at, role, _ in file.tokens if role in DECLARED and at not in defined]
    longest = _longest_minified(file)
    short = _share(declared, lambda name: len(name) <= longest or "_0x" in name)
    if short < 0.6:
        return False
    if _share(declared, shapes.MADE_UP.fullmatch) > 0.5:
        return True
    source = file.source
    is_dense = source.count(b";") + source.count(b"{") > 3 * source.count(b"\n") + 1
    if is_dense and source.count(b"){") + source.count(b"=>") > 4 * source.count(b") {"):
        return len(declared) >= 2
    # It has been through a formatter, so only its names and idioms tell it from terse arithmetic.
    signs = len(_MINIFIER_IDIOM.findall(source)) + max(0, sum(map(_is_short, names)) - 1)
    return len(declared) >= 8 and short >= 0.85 and signs >= 2


def _longest_minified(file: SourceFile) -> int:
    short = {token.text for token in file.tokens if len(token.text) == 2}
    return 3 if len(short) > _MOST_SHORT_NAMES else 2


def _is_obfuscated(file: SourceFile, names: set[str]) -> bool:
    owners = {t.text for function in file.functions for t in function.scope if t.role == Role.SCOPE}
    if _share(owners, shapes.SHORT_CLASS.fullmatch) >= 0.5:
        return True
    if _share(owners, _is_short) >= 0.5 and _SHORT_PACKAGE.search(file.source):
        return True
    # ProGuard starts again from `a` in each class, and for each list of parameters.
    short = {name for name in names if shapes.SHORT_MEMBER.fullmatch(name)}
    called = {text for text, _, role, _ in file.tokens if role == Role.CALLEE}
    if {"a", "b"} <= short | called and 4 * len(short) >= len(names):
        return True
    renamed = {
        t.text for t in file.tokens if t.text[:1] == "m" and shapes.MADE_UP.fullmatch(t.text)
    }
    return len(renamed) >= 2


def _is_decompiled(file: SourceFile, names: set[str]) -> bool:
    declared = {text for text, _, role, _ in file.tokens if role in DECLARED} - names
    certain = _share(declared, shapes.DECOMPILER_VARIABLE.fullmatch)
    likely = certain + _share(declared, shapes.PLAIN_VARIABLE.fullmatch)
    if declared and likely < 0.4:
        return False
    others = {text for text, _, role, _ in file.tokens if role not in PROSE}
    telling = (shapes.DECOMPILER_DATA, shapes.DECOMPILER_TYPE)
    return (
        certain >= 0.4
        or any(shape.fullmatch(text) for text in others - names for shape in telling)
        or (likely >= 0.6 and any(map(shapes.MADE_UP.fullmatch, others)))
    )


def _is_short(name: str) -> bool:
    return len(name) <= 2


def _share(names: Collection[str], holds: Callable[[str], object]) -> float:
    return sum(map(bool, map(holds, names))) / max(len(names), 1)
