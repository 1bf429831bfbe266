"""What vtables tell: a virtual function's class, and the constructors and destructors."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from heedful.binary.demangling import constructor_of, destructor_of
from heedful.binary.facts.fact import Fact
from heedful.binary.facts.vtables import Vtable, read_classes
from heedful.binary.formats.image import Image
from heedful.binary.labels import is_named
from heedful.binary.program import Routine

REASON = "vtable"
_VIRTUAL, _DESTRUCTOR, _CONSTRUCTOR, _MAY_CONSTRUCT = 0.9, 0.9, 0.85, 0.3
_MAX_ANCESTORS = 256
_NEW, _DELETE = re.compile(r"_Znw|\?\?2@"), re.compile(r"_Zdl|\?\?3@")


def facts(image: Image, routines: Sequence[Routine]) -> Iterator[tuple[int, Fact]]:
    return Hierarchy(image, routines).facts()


class Hierarchy:
    def __init__(self, image: Image, routines: Sequence[Routine]) -> None:
        self.image, self.routines = image, {routine.address: routine for routine in routines}
        mentioned = {address for routine in routines for address in routine.data}
        self.classes, self.tables = read_classes(image, self.routines, mentioned)
        self.ancestors = cache(self._ancestors)
        self.places: dict[int, list[tuple[Vtable, int]]] = defaultdict(list)
        for table in self.tables:
            for slot, function in enumerate(table.functions):
                if function is not None:
                    self.places[function].append((table, slot))
        # Code may load the address of Itanium's symbol, which is two words earlier, and add to it.
        symbols = (table for table in self.tables if table.is_primary and not table.is_msvc)
        self.starts = {table.address - 2 * image.word: table.owner for table in symbols}
        self.starts |= {table.address: table.owner for table in self.tables}

    def facts(self) -> Iterator[tuple[int, Fact]]:
        destructors = self._destructor_slots()
        for address, routine in self.routines.items():
            if places := self.places.get(address):
                found = self._virtual(places, destructors)
            else:
                found = self._constructor(routine)
            yield from ((address, fact) for fact in found if is_named(fact.name))

    def _virtual(
        self, places: list[tuple[Vtable, int]], destructors: set[tuple[int, int]]
    ) -> Iterator[Fact]:
        """It belongs to the class from which all the others that have it inherit it."""
        owners = {table.owner for table, _ in places}
        common = frozenset.intersection(*map(self.ancestors, owners))
        # A table has a function twice if the linker folded two, or it stands for a pure virtual.
        if not (found := common & owners) or len({t.address for t, _ in places}) < len(places):
            return
        table, slot = next(place for place in places if place[0].owner in found)
        name = self.classes[table.owner].name
        evidence = f"slot {slot} in the vtable of {name}"
        if table.is_primary and (table.owner, slot) in destructors:
            yield Fact(destructor_of(name), _DESTRUCTOR, REASON, evidence)
        else:
            yield Fact(f"{name}::slot_{slot}", _VIRTUAL, REASON, evidence, scope=name)

    def _destructor_slots(self) -> set[tuple[int, int]]:
        """By class. A destructor sets its object's vtable, and the deleting one frees the object.

        Itanium has both kinds side by side, and MSVC only the second.
        """
        found = set()
        for table in (table for table in self.tables if table.is_primary):
            routines = [self.routines.get(at or 0) for at in table.functions]
            for slot, routine in enumerate(routines):
                if not routine or _calls(routine, _NEW):
                    continue
                if not self._installed(routine) & self.ancestors(table.owner):
                    if (
                        len(routine.calls) in (1, 2)
                        and _calls(routine, _DELETE)
                        and routine.instructions < 24
                    ):
                        found |= {(table.owner, slot), (table.owner, slot - (not table.is_msvc))}
                        break
                    continue
                found |= {(table.owner, slot), (table.owner, slot + (not table.is_msvc))}
                break
        return found

    def _constructor(self, routine: Routine) -> Iterator[Fact]:
        """It sets the vtables of its class and of the bases. So does one that inlines it."""
        installed = self._installed(routine)
        for owner in installed:
            if installed <= self.ancestors(owner) and not routine.is_fragment:
                name = self.classes[owner].name
                confidence = _MAY_CONSTRUCT if _calls(routine, _NEW) else _CONSTRUCTOR
                yield Fact(constructor_of(name), confidence, REASON, f"sets the vtable of {name}")

    def _installed(self, routine: Routine) -> set[int]:
        loaded = (
            self.image.pointers.get(at) for at in routine.data if at in self.image.loader_slots
        )
        return {self.starts[at] for at in (*routine.data, *loaded) if at in self.starts}

    def _ancestors(self, one: int) -> frozenset[int]:
        """With itself."""
        found = [one]
        for known in found:
            if known in self.classes and len(found) < _MAX_ANCESTORS:
                found += (base for base in self.classes[known].bases if base not in found)
        return frozenset(found)


def _calls(routine: Routine, pattern: re.Pattern[str]) -> bool:
    return any(isinstance(s.callee, str) and pattern.match(s.callee) for s in routine.calls)
