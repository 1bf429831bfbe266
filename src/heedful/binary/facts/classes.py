"""What vtables tell: a virtual function's class, and the constructors and destructors."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from heedful.binary.analysis.values import ARG, RET, CallSite
from heedful.binary.demangling import constructor_of, destructor_of
from heedful.binary.facts.fact import Fact
from heedful.binary.facts.vtables import Vtable, read_classes
from heedful.binary.formats.image import Image
from heedful.binary.labels import is_named
from heedful.binary.processors import instructions as ir
from heedful.binary.program import Routine

REASON = "vtable"
_VIRTUAL, _DESTRUCTOR, _EITHER, _CONSTRUCTOR, _MAY_CONSTRUCT = 0.95, 0.95, 0.6, 0.85, 0.3
_SMALL = 24  # instructions, of a deleting destructor that only calls the other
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
        self.uses: dict[object, list[tuple[Routine, CallSite]]] = defaultdict(list)
        for routine in routines:
            for site in (site for site in routine.calls if site.kind == ir.CALL):
                self.uses[site.callee].append((routine, site))
        self.places: dict[int, list[tuple[Vtable, int]]] = defaultdict(list)
        self._further: dict[int, list[int]] = defaultdict(list)  # a class's tables after the first
        for table in self.tables:
            self._further[table.owner] += [table.address] * (not table.is_primary)
            for slot, function in enumerate(table.functions):
                if function is not None:
                    self.places[function].append((table, slot))
        # Code may load the address of Itanium's symbol, which is two words earlier, and add to it.
        symbols = (table for table in self.tables if table.is_primary and not table.is_msvc)
        self.starts = {table.address - 2 * image.word: table.owner for table in symbols}
        self.starts |= {table.address: table.owner for table in self.tables}

    def facts(self) -> Iterator[tuple[int, Fact]]:
        slots = self._destructor_slots()
        tables = {table.address: table for table in self.tables}
        destructors = (tables[at].functions[slot] for at, slot in slots)
        torn_down = {s.callee for at in destructors if at for s in self.routines[at].calls}
        for address, routine in self.routines.items():
            if places := self.places.get(address):
                found = self._virtual(places, slots)
            else:
                found = self._installer(routine, address in torn_down)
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
        own = (place for place in places if place[0].owner in found)
        table, slot = max(own, key=lambda place: place[0].is_primary)
        name = self.classes[table.owner].name
        evidence = f"slot {slot} in the vtable of {name}"
        if (table.address, slot) in destructors:
            yield Fact(destructor_of(name), _DESTRUCTOR, REASON, evidence)
        else:
            further = self._further[table.owner]
            place = slot if table.is_primary else f"{further.index(table.address) + 2}_{slot}"
            yield Fact(f"{name}::slot_{place}", _VIRTUAL, REASON, evidence, scope=name)

    def _destructor_slots(self) -> set[tuple[int, int]]:
        """By vtable. A destructor sets its object's vtable, and the deleting one frees the object.

        Itanium has both kinds side by side, and MSVC only the second.
        """
        found = set()
        for table in (table for table in self.tables if table.is_primary):
            for slot, address in enumerate(table.functions):
                if address is None or _calls(routine := self.routines[address], _NEW):
                    continue
                if routine.installs_address and self._installed(routine) & self.ancestors(
                    table.owner
                ):
                    twin = slot + 1
                elif self._only_deletes(routine, table):
                    twin = slot - 1
                else:
                    continue
                has_twin = not table.is_msvc and 0 <= twin < len(table.functions)
                found |= {(table.address, slot), (table.address, twin if has_twin else slot)}
                break
        return found

    def _only_deletes(self, routine: Routine, table: Vtable) -> bool:
        if routine.instructions < _SMALL and _calls(routine, _DELETE):
            return True
        # Where `delete` is linked in, MSVC's is known by its test of the flag that asks for it.
        is_flagged = 1 in routine.constants and "test" in routine.mnemonics
        is_small = routine.instructions < _SMALL and len(routine.calls) == 2
        callee = routine.calls[0].callee if is_small else None
        first = self.routines.get(callee) if isinstance(callee, int) else None
        return (
            table.is_msvc and is_flagged and bool(first and table.owner in self._installed(first))
        )

    def _installer(self, routine: Routine, is_torn_down: bool) -> Iterator[Fact]:
        """A constructor sets the vtables of its class and of the bases. So does a destructor."""
        installed = self._installed(routine)
        for owner in (one for one in installed if installed <= self.ancestors(one)):
            name = self.classes[owner].name
            evidence = f"sets the vtable of {name}"
            if is_torn_down and routine.installs_address:
                yield Fact(destructor_of(name), _EITHER, REASON, evidence)
            else:
                in_place = routine.installs_address or self._starts_with_base(routine, owner)
                is_own = in_place and not _calls(routine, _NEW)
                confidence = _CONSTRUCTOR if is_own else _MAY_CONSTRUCT
                # MSVC's plain destructors are in no vtable, and look just the same.
                if is_own and self.tables[0].is_msvc and not self._is_used_to_build(routine):
                    confidence = _EITHER
                yield Fact(constructor_of(name), confidence, REASON, evidence)

    def _is_used_to_build(self, routine: Routine, depth: int = 3) -> bool:
        """On what `new` gave, with more than `this`, or as another constructor's first step."""
        uses = self.uses[routine.address]
        if uses and all(len(site.arguments) > 1 for _, site in uses):
            return True
        return any(
            (site.arguments[:1] and site.arguments[0].origin == RET and not self._installed(caller))
            or (
                depth
                and site is caller.calls[0]
                and self._installed(caller)
                and self._is_used_to_build(caller, depth - 1)
            )
            for caller, site in uses
        )

    def _starts_with_base(self, routine: Routine, owner: int) -> bool:
        """Where a constructor returns `this`, the next one may go on with that result."""
        for site in routine.calls[:1]:
            if isinstance(site.callee, int) and site.callee in self.routines:
                given = (site.arguments + site.others)[0].origin
                return given == ARG and bool(
                    self._installed(self.routines[site.callee]) & self.ancestors(owner)
                )
        return False

    def _installed(self, routine: Routine) -> set[int]:
        """The classes whose vtables it mentions: itself, by a loader's slot, or by a VTT."""
        slots = (at for at in routine.data if self.image.is_constant(at) and at not in self.classes)
        loaded = map(self.image.pointers.get, slots)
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
