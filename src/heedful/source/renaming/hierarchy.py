"""Which class each written type means, and what each class inherits from."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeAlias

from heedful.source.renaming import jdk
from heedful.source.renaming.classes import CompilationUnit, JavaClass, WrittenType

PRIMITIVES = ("void", "boolean", "byte", "char", "short", "int", "long", "float", "double")

# A class among the sources; or another's name, as class files have it; or None if we cannot tell.
Resolved: TypeAlias = JavaClass | str | None


class TypeHierarchy:
    def __init__(self, classes: Sequence[JavaClass]) -> None:
        self._top = {(*c.unit.package, c.name): c for c in classes if c.outer is None}
        self._packages = {name[:-1] for name in self._top}
        self._supertypes: dict[JavaClass, list[Resolved]] = {}
        self.descendants: dict[JavaClass, list[JavaClass]] = defaultdict(list)  # with itself
        for one in classes:
            for ancestor in self.ancestors(one):
                self.descendants[ancestor].append(one)

    def supertypes(self, of: JavaClass) -> list[Resolved]:
        if of not in self._supertypes:
            self._supertypes[of] = []  # damaged code may have a class extend itself
            self._supertypes[of] = [
                self._resolve(t.parts, of.outer, of.unit) for t in of.supertypes
            ]
        return self._supertypes[of]

    def ancestors(self, of: JavaClass) -> list[JavaClass]:
        """Those among the sources, after the class itself."""
        found = [of]
        for one in found:
            found += [
                s for s in self.supertypes(one) if isinstance(s, JavaClass) and s not in found
            ]
        return found

    def erased(self, written: WrittenType, inside: JavaClass) -> str | None:
        """As a mapping writes it: `java.util.Map$Entry[]`."""
        name = _compiled_name(self._resolve(written.parts, inside, inside.unit))
        return name and name + "[]" * written.dimensions

    def _resolve(
        self, parts: tuple[str, ...], inside: JavaClass | None, unit: CompilationUnit
    ) -> Resolved:
        """Decompilers print `b.a` even where a nearer `b`, with no `a`, hides the right one."""
        if parts[0] in PRIMITIVES:
            return parts[0]
        meanings = list(islice(self._meanings(parts, inside, unit), None if parts[1:] else 1))
        return next((one for one in meanings if isinstance(one, JavaClass)), meanings[0])

    def _meanings(
        self, parts: tuple[str, ...], inside: JavaClass | None, unit: CompilationUnit
    ) -> Iterator[Resolved]:
        """The nearest first. There is at least one."""
        first, *rest = parts
        if rest and parts in self._top:  # a class `a` and a package `a` often stand side by side
            yield self._top[parts]
        while inside:
            if member := self._member(inside, first):
                yield self._inner(member, rest)
            inside = inside.outer
        if first in unit.imports:
            yield self._inner(self._qualified(unit.imports[first]), rest)
        for home in (unit.package, *unit.wildcards, ("java", "lang")):
            known = self._qualified((*home, first))
            if isinstance(known, JavaClass) or first in jdk.CLASSES.get(".".join(home), ()):
                yield self._inner(known, rest)
        if rest and first.islower():
            yield self._qualified(parts)
        home, *others = [w for w in unit.wildcards if not self._knows_all_of(w)] or [unit.package]
        yield None if others else self._qualified((*home, *parts))

    def _knows_all_of(self, home: tuple[str, ...]) -> bool:
        is_ours = home in self._packages or isinstance(self._qualified(home), JavaClass)
        return is_ours or ".".join(home) in jdk.CLASSES

    def _qualified(self, parts: tuple[str, ...]) -> Resolved:
        """Its package ends at a class of the sources, or else at the first capital."""
        for size in range(len(parts), 0, -1):
            if (top := self._top.get(parts[:size])) and (size > 1 or len(parts) == 1):
                return self._inner(top, parts[size:])
        size = next((n for n, part in enumerate(parts, 1) if part[:1].isupper()), len(parts))
        return "$".join([".".join(parts[:size]), *parts[size:]]).removeprefix("defpackage.")

    def _inner(self, outer: Resolved, names: Iterable[str]) -> Resolved:
        for name in names:
            member = self._member(outer, name) if isinstance(outer, JavaClass) else None
            outer = member or ((compiled := _compiled_name(outer)) and f"{compiled}${name}")
        return outer

    def _member(self, of: JavaClass, name: str) -> JavaClass | None:
        return next((one.members[name] for one in self.ancestors(of) if name in one.members), None)


def _compiled_name(resolved: Resolved) -> str | None:
    return resolved.compiled_name if isinstance(resolved, JavaClass) else resolved
