"""Tell a file's kind from its habits, and so which of its names are placeholders.

One function's name never decides the kind of an ordinary file, or the kind would give it away.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection
from functools import cached_property
from itertools import chain

from heedful.source.placeholders import shapes
from heedful.source.placeholders.decompilers import SIGNATURE
from heedful.source.placeholders.kinds import SourceKind
from heedful.source.reading.functions import SourceFile
from heedful.source.reading.repair import code_only
from heedful.source.reading.tags import Role
from heedful.source.reading.tokens import Token

PROSE = (Role.STRING, Role.COMMENT)
DECLARED = (Role.PARAMETER, Role.LOCAL)
_FROM_DECOMPILERS = (SourceKind.DECOMPILED, SourceKind.OBFUSCATED)
_TYPES = (Role.TYPE, Role.PARAMETER_TYPE, Role.RETURN_TYPE, Role.CONSTRUCTED, Role.SCOPE)
_SCRIPTS = ("javascript", "typescript")
_MINIFIER_IDIOM = re.compile(rb"[=(,:?n] ?(?:![01]\b|void 0\b)")
_SHORT_EXPORT = re.compile(rb"[;}]export\{[\w$]{1,2} as [\w$ ,]+\};?\s*$")
_SHORT_PACKAGE = re.compile(rb"(?m)^package (?:\w+\.)*[a-z]{1,2};")
_CAPITAL_PAIR = re.compile(r"[A-Z][a-z]")
_HASH = re.compile(r"[-.](?=\w*\d|\w*[A-Z]\w*[A-Z])[\w-]{8,}(?=\.|$)")  # index-BePA97H0
# Minifiers take the shortest names first, so longer ones mean that these have nearly run out.
_MOST_SHORT_NAMES = 2500
_MOST_IN_A_MODULE = 40
_LOGGING = frozenset("vdiwe")  # Android's `Log.d(…)`


class Census:
    """The names by which a file's habits are judged. It can be taken a piece at a time."""

    def __init__(self) -> None:
        self.functions: set[str] = set()
        # Only of scripts.
        self.declared: Counter[str] = Counter()
        self._short: set[str] = set()
        self._members: set[str] = set()

    def add(self, file: SourceFile, offsets: range) -> None:
        self.functions.update(one.key for one in file.functions if one.offset in offsets)
        if file.language.name not in _SCRIPTS:
            return
        first, last = (bisect_left(file.offsets, at) for at in (offsets.start, offsets.stop))
        tokens, defined = file.tokens[first:last], {one.offset for one in file.functions}
        self.declared.update(
            t for t, at, role, _ in tokens if role in DECLARED and at not in defined
        )
        self._short.update(t.text for t in tokens if len(t.text) == 2)
        self._members.update(t.text for t in tokens if file.source.startswith(b".", t.offset - 1))

    @cached_property
    def longest_minified(self) -> int:
        return 3 if len(self._short) > _MOST_SHORT_NAMES else 2

    @cached_property
    def mangles_properties(self) -> bool:
        """As Closure Compiler does."""
        if sum(bool(_CAPITAL_PAIR.fullmatch(name)) for name in self._members) >= 12:
            return True
        return len(self._members) >= 50 and _share(self._members, _is_short) >= 0.4

    def share_declared(self, holds: Callable[[str], object]) -> float:
        count = sum(times for name, times in self.declared.items() if holds(name))
        return count / max(self.declared.total(), 1)


class Placeholders:
    """Which of a file's tokens are placeholders. A piece is given the `census` of its whole."""

    def __init__(self, file: SourceFile, census: Census | None = None) -> None:
        if census is None:
            (census := Census()).add(file, range(len(file.source)))
        self._file, self._census, self.kind = file, census, _kind_of(file, census)
        names = (function.key for function in file.functions)
        self._functions = {name for name in names if shapes.looks_made_up(name, self.kind)}

    def __bool__(self) -> bool:
        return bool(self.kind or self._functions)

    def __contains__(self, token: Token) -> bool:
        text, offset, role, _ = token
        if not self.kind:
            return text in self._functions
        if role is Role.COMMENT and self.kind in _FROM_DECOMPILERS:
            return len(text) > 1 and not text.isalpha() and shapes.is_made_up_in(self.kind, text)
        if role in PROSE:
            return bool(shapes.MADE_UP.fullmatch(text)) or (
                self.kind is SourceKind.NUMBERED and text in self._functions
            )
        if self.kind is SourceKind.MINIFIED and len(text) <= self._census.longest_minified:
            is_private = self._file.source.startswith(b"#", offset)
            return is_private or self._census.mangles_properties or not self.is_property(offset)
        return shapes.is_made_up_in(self.kind, text) or text in self._classes

    @cached_property
    def _classes(self) -> set[str]:
        """Those that only their place tells from a variable or a package."""
        if self.kind is not SourceKind.OBFUSCATED:
            return set()
        file = self._file
        return {
            text
            for text, at, role, _ in chain(file.tokens, *(one.scope for one in file.functions))
            if role in _TYPES and shapes.LONGER_CLASS.fullmatch(text)
            if not file.source.startswith(b".", at + len(text))
        }

    def meant_in(self, stem: str) -> str:
        """What the file's name says of its functions."""
        if self.kind is SourceKind.DECOMPILED:  # it is the whole program's, or an address
            return ""
        if self.kind is SourceKind.MINIFIED and len(self._census.functions) > _MOST_IN_A_MODULE:
            return "bundle"  # as in training: a module may be named after a function, a bundle not
        if self and (shapes.is_made_up_in(self.kind, stem) or stem in self._classes):
            return ""
        return _HASH.sub("", stem) if self.kind is SourceKind.MINIFIED else stem

    def is_property(self, offset: int) -> bool:
        node = self._file.root.descendant_for_byte_range(offset, offset + 1)
        return node is not None and node.type.endswith("property_identifier")


def _kind_of(file: SourceFile, census: Census) -> SourceKind:
    names = census.functions
    match file.language.name:
        case "javascript" | "typescript" if _is_minified(file.source, census):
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


def _is_minified(source: bytes, census: Census) -> bool:
    if _SHORT_EXPORT.search(source, max(0, len(source) - 2000)):
        return True
    names, declared = census.functions, census.declared.total()
    short = census.share_declared(lambda n: len(n) <= census.longest_minified or "_0x" in n)
    if short < 0.6:
        return False
    if census.share_declared(shapes.MADE_UP.fullmatch) > 0.5:
        return True
    is_dense = source.count(b";") + source.count(b"{") > 3 * source.count(b"\n") + 1
    if is_dense and source.count(b"){") + source.count(b"=>") > 4 * source.count(b") {"):
        return declared >= 2
    # It has been through a formatter, so only its names and idioms tell it from terse arithmetic.
    signs = len(_MINIFIER_IDIOM.findall(source)) + max(0, sum(map(_is_short, names)) - 1)
    return declared >= 8 and short >= 0.85 and signs >= 2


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
    code = {text for text, _, role, _ in file.tokens if role not in PROSE}
    if sum(text[:1] == "m" and bool(shapes.MADE_UP.fullmatch(text)) for text in code) >= 2:
        return True
    if sum(text[:2] == "zz" and bool(shapes.GOOGLES.fullmatch(text)) for text in code) >= 2:
        return True
    # Where a decompiler has signed the file, a few short names are no accident.
    members = short | {name for name in called - _LOGGING if shapes.SHORT_MEMBER.fullmatch(name)}
    return len(members) >= 2 and bool(SIGNATURE.search(file.source))


def _is_decompiled(file: SourceFile, names: set[str]) -> bool:
    others = {text for text, _, role, _ in file.tokens if role not in PROSE}
    signs = set(filter(shapes.DECOMPILER_DATA.fullmatch, others - names))
    if shapes.DECOMPILER_TYPE.search(file.source):  # its tokens may have been respelled
        found = shapes.DECOMPILER_TYPE.findall(code_only(file.source, "c"))
        signs.update(sign.decode() for sign in found)
    # Each function counts for itself, since `uVar1` is in most, and what the user has named in one.
    declared = [
        text for function in file.functions for text in _declared(function.tokens) - names
    ] or list(_declared(file.tokens) - names - signs)
    if signs - {"__fastcall"}:  # which people write too
        declared = [text for text in declared if not shapes.USUAL_VARIABLE.fullmatch(text)]
    certain = _share(declared, shapes.DECOMPILER_VARIABLE.fullmatch)
    likely = certain + _share(declared, shapes.PLAIN_VARIABLE.fullmatch)
    if declared and likely < 0.4:
        return False
    return (
        certain >= 0.4
        or bool(signs)
        or (likely >= 0.6 and any(map(shapes.MADE_UP.fullmatch, others)))
    )


def _declared(tokens: list[Token]) -> set[str]:
    return {text for text, _, role, _ in tokens if role in DECLARED}


def _is_short(name: str) -> bool:
    return len(name) <= 2


def _share(names: Collection[str], holds: Callable[[str], object]) -> float:
    return sum(map(bool, map(holds, names))) / max(len(names), 1)
