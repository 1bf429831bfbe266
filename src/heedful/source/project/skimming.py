"""A file's definitions and calls, from patterns and indentation, at a fraction of a parse's cost.

A call is known by its name and its *qualifiers*: the types, modules and folders that the code says
it goes to. A name alone would give every `get` the callers of all the others, and so betray it.
"""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePath
from typing import NamedTuple

from heedful.source.project.patterns import patterns_of

GLOBAL = "::"  # the qualifier of C's functions

_LONGEST_LINE, _DOC_LINES, _CALLEES = 400, 12, 24
_WORD = re.compile(r"\w+")
_CALL = re.compile(r"(?:(?:\b(\w++)(?:\(\))?)?(\??\.|->|::))?\b(\w++)(?:<[\w ,]*+>)? ?\(")
_ARGUMENTS = re.compile(r"<[^<>]*+>|\[[^][]*+\]|\b\w++=[\w.]++|\bwhere\b.*|\b\w++(?:\.|::)")
_DOCSTRING = re.compile(r"""\s*+r?(?:\"\"\"|''')""")
_STATEMENTS = frozenset(
    """if elif for foreach while switch catch return sizeof typeof using lock and or not in func
    function super this void int defined assert""".split()  # noqa: SIM905
)
_NOT_BASES = frozenset(
    "extends implements public protected private virtual final for object".split()  # noqa: SIM905
)
_SELVES = frozenset({"this", "self", "Self", "cls", "super", "base"})


@dataclass(slots=True)
class Sketch:
    """A function, defined or only declared."""

    name: str
    line: int
    owner: str
    bases: list[str]
    is_local: bool  # no other file can call it
    doc: str = ""
    callees: list[str] = field(default_factory=list)


class CallLine(NamedTuple):
    caller: str
    line: str


class _Indented(NamedTuple):
    indent: int
    owner: str
    bases: list[str]
    function: Sketch | None = None


@lru_cache(maxsize=1 << 12)
def qualifier(name: str) -> str:
    """One spelling for a type and what usually holds one: `m_user_store`, `getUserStore()`."""
    plain = name.removeprefix("m_").lower().replace("_", "").replace("-", "")
    return plain.removeprefix("get").removeprefix("new") or plain


def modules_of(path: PurePath, family: str) -> list[str]:
    """The qualifiers by which other files call the free functions of this one."""
    names = [path.parent.name] if family == "go" else [path.stem, path.parent.name]
    return [*map(qualifier, names), *[GLOBAL] * (family == "c")]


class Skim:
    def __init__(self, text: str, path: PurePath, family: str) -> None:
        self.functions: list[Sketch] = []
        self.types: dict[str, list[str]] = {}  # each with its bases
        self.calls: dict[tuple[str, str], CallLine] = {}  # the first for each name and qualifier
        self.family, self._patterns, self._path = family, patterns_of(family), path
        code = self._patterns.prose.sub(_blank, text)
        self._lines, self._code = text.split("\n"), code.split("\n")
        # By name, receiver (None if there is none, empty if it has no name) and enclosing type.
        self._sites: dict[tuple[str, str | None, str], CallLine] = {}
        self._read_lines()
        self._resolve(text, code)

    def _read_lines(self) -> None:
        scopes, patterns = [_Indented(-1, "", [])], self._patterns
        for number, line in enumerate(self._code):
            if len(code := line.strip()) < 2 or code[0] in "#{)":
                continue
            # Its length is taken as if all names were equally long.
            if len(code) > _LONGEST_LINE and len(_WORD.sub("a", code)) > _LONGEST_LINE:
                continue
            found = patterns.type.match(code)
            if not found and "(" not in code and "=>" not in code:
                continue
            indent = len(line) - len(line.lstrip())
            while scopes[-1].indent >= indent:
                scopes.pop()
            scope, start = scopes[-1], 0
            if found and not (self.family == "c" and "(" in code):
                scopes.append(_Indented(indent, found["name"], self._bases(found, number)))
                continue
            if found := patterns.definition.match(code) or self._member(code, scope):
                scope, start = self._define(found, number, indent, scope), found.end("name")
                scopes.append(scope)
            self._note_calls(code, start, scope)

    def _member(self, code: str, scope: _Indented) -> re.Match[str] | None:
        if self._patterns.member is None:
            return None
        if self.family == "javascript":  # a method of a class, or of an object
            if not (scope.owner and not scope.function) and not code.endswith(") {"):
                return None
        elif scope.function:
            return None
        found = self._patterns.member.match(code)
        if found is None or found["name"] in _STATEMENTS:
            return None
        return None if self.family == "javascript" and "function" in _WORD.findall(code) else found

    def _bases(self, found: re.Match[str], number: int) -> list[str]:
        text = found["bases"] or ""
        if self.family not in ("python", "rust"):
            text = " ".join([text, *self._code[number + 1 : number + 4]]).partition("{")[0]
        text = _ARGUMENTS.sub(" ", _ARGUMENTS.sub(" ", text[: 4 * _LONGEST_LINE]))
        bases = [name for name in _WORD.findall(text) if name not in _NOT_BASES][:4]
        if self.family != "rust":  # where a trait belongs to one block, not to the type
            self.types.setdefault(found["name"], bases)
        return bases

    def _define(
        self, found: re.Match[str], number: int, indent: int, scope: _Indented
    ) -> _Indented:
        owner = found.groupdict().get("owner") or scope.owner
        is_static = self.family == "c" and not owner and self._is_static(number)
        is_local = is_static or scope.function is not None
        function = Sketch(found["name"], number + 1, owner, scope.bases, is_local)
        if function.name != owner:  # a constructor
            self.functions.append(function)
            if owner or self.family == "c":
                function.doc = self._doc(number)
        return _Indented(indent, owner, scope.bases, function)

    def _is_static(self, number: int) -> bool:
        above = self._code[number - 1] if number else ""
        return self._code[number].startswith("static ") or (
            above.startswith("static ") and above.rstrip()[-1] not in ";}"
        )

    def _doc(self, number: int) -> str:
        if self.family == "python":
            for end in range(number, min(number + _DOC_LINES, len(self._code) - 1)):
                if self._code[end].rstrip().endswith(":"):
                    if not _DOCSTRING.match(self._lines[end + 1]):
                        break
                    lines = "\n".join(self._lines[end + 1 : end + 4]).replace("'''", '"""')
                    return lines.split('"""')[1].strip()
            return ""
        comment: list[str] = []
        for line in map(str.strip, reversed(self._lines[max(0, number - 40) : number])):
            if line.startswith(("/*", "*", "//")):
                comment.append(line)
            elif comment or not line.startswith(("@", "[", "#[")):
                break
        return "\n".join(comment[::-1][:4])

    def _note_calls(self, code: str, start: int, scope: _Indented) -> None:
        function = scope.function
        for receiver, dot, name in _CALL.findall(code, start):
            if dot or name not in _STATEMENTS:
                if function and len(function.callees) < _CALLEES and name not in function.callees:
                    function.callees.append(name)
                if (key := (name, receiver if dot else None, scope.owner)) not in self._sites:
                    self._sites[key] = CallLine(function.name if function else "", code)

    def _resolve(self, text: str, code: str) -> None:
        types: dict[str, list[str]] = defaultdict(list)
        for pattern in self._patterns.variables:
            for found in pattern.finditer(code):
                if (kind := found["type"]) not in (known := types[found["variable"]]):
                    known += [kind][: 3 - len(known)]
        imported = {
            name: _module(found["module"], self.family)
            for pattern in self._patterns.imports
            for found in pattern.finditer(text)
            for name in _WORD.findall(found["names"])
        }
        own = {function.name for function in self.functions}
        for (name, receiver, owner), site in self._sites.items():
            inherited = [owner, *self.types.get(owner, ())] if owner else []
            if receiver is None:
                targets = [] if name in own else self._unqualified(imported.get(name), inherited)
            elif receiver in _SELVES:
                targets = [] if name in own else inherited
            else:
                targets = [receiver, *types.get(receiver, ())] if receiver else []
            for target in targets:
                self.calls.setdefault((name, qualifier(target)), site)

    def _unqualified(self, module: str | None, inherited: list[str]) -> list[str]:
        if module:
            return [module]
        if self.family == "go":
            return [self._path.parent.name]
        if self.family == "c":
            return [GLOBAL, *inherited]
        return inherited if self.family in ("java", "csharp") else []


def _blank(prose: re.Match[str]) -> str:
    """Lines keep their numbers."""
    text = prose[0]
    return ("" if text[0] in "/#" else '""') + "\n" * text.count("\n")


def _module(path: str, family: str) -> str:
    return PurePath(path).stem if family == "javascript" else path.rpartition(".")[2]
