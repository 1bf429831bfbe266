"""New names for Java's methods, as the mapping that ProGuard would have left.

Each line reads `NEW -> PLACEHOLDER`, with the types of the class file.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, combinations
from typing import NamedTuple

from heedful.source.keywords import KEYWORDS
from heedful.source.renaming import jdk
from heedful.source.renaming.classes import JavaClass, JavaMethod
from heedful.source.renaming.hierarchy import PRIMITIVES, TypeHierarchy
from heedful.source.renaming.proposals import Written, numbered

_LINE = re.compile(r"(\S+) -> \1:|    \S+ (?P<new>[\w$]+)\(\S*\) -> \S+")


class _Signature(NamedTuple):
    owner: JavaClass
    method: JavaMethod
    returns: str | None
    parameters: tuple[str | None, ...]

    @property
    def is_known(self) -> bool:
        return not self.method.is_fixed and all((self.returns, *self.parameters))

    def line(self, name: str) -> str:
        parameters = ",".join(filter(None, self.parameters))
        return f"    {self.returns} {name}({parameters}) -> {self.method.name}\n"


def mapping_of(classes: Sequence[JavaClass]) -> Written:
    hierarchy = TypeHierarchy(classes)
    offers = []
    for family in _families(classes, hierarchy):
        listed = [one for one in family if one.owner.compiled_name]
        proposals = [one.method.proposal for one in family if one.method.proposal]
        if proposals and listed and all(one.is_known for one in listed):
            offers.append((max(proposals, key=lambda one: one.confidence), family))

    lines: dict[str, set[str]] = defaultdict(set)
    added = 0
    for proposal, family in sorted(offers, key=lambda offer: -offer[0].confidence):
        name = _fresh_name(proposal.new, [one.owner for one in family], hierarchy)
        for one in family:
            one.owner.unit.method_names.add(name)
            if one.owner.compiled_name:
                lines[one.owner.compiled_name].add(one.line(name))
            added += one.method.proposal is not None
    pieces = ([f"{owner} -> {owner}:\n", *sorted(lines[owner])] for owner in sorted(lines))
    proposed = sum(method.proposal is not None for owner in classes for method in owner.methods)
    return Written("".join(chain.from_iterable(pieces)).encode(), added, proposed)


def is_mapping(text: str, is_new: Callable[[str], bool]) -> bool:
    """Whether `mapping_of` could have written it, with only new names."""
    lines = [_LINE.fullmatch(line) for line in text.splitlines()]
    return bool(lines) and all(line and (not line["new"] or is_new(line["new"])) for line in lines)


def _families(classes: Sequence[JavaClass], hierarchy: TypeHierarchy) -> Iterator[list[_Signature]]:
    """The methods that must have one name, since some class has one override another."""
    signatures = {
        owner: [
            _Signature(
                owner,
                method,
                hierarchy.erased(method.returns, owner),
                tuple(hierarchy.erased(written, owner) for written in method.parameters),
            )
            for method in owner.methods
        ]
        for owner in classes
    }
    family_of = {one.method: [one] for one in chain.from_iterable(signatures.values())}
    # A class may implement an interface by a method that it inherits from elsewhere.
    for heir in classes:
        namesakes: dict[tuple[str, int], list[_Signature]] = defaultdict(list)
        for one in chain.from_iterable(map(signatures.__getitem__, hierarchy.ancestors(heir))):
            if one.method.is_virtual:
                namesakes[one.method.name, len(one.parameters)].append(one)
        for lower, upper in chain.from_iterable(combinations(n, 2) for n in namesakes.values()):
            ours, theirs = family_of[lower.method], family_of[upper.method]
            if ours is not theirs and _may_override(lower, upper):
                theirs += ours
                family_of |= {one.method: theirs for one in ours}
    return (family for method, family in family_of.items() if family[0].method is method)


def _may_override(lower: _Signature, upper: _Signature) -> bool:
    """In doubt it may: overloads can share a name, and overrides must."""
    returns = {lower.returns, upper.returns}
    if lower.owner is upper.owner or (len(returns) > 1 and returns.intersection(PRIMITIVES)):
        return False
    written = zip(lower.method.parameters, upper.method.parameters, strict=True)
    for (ours, theirs), *erased in zip(written, lower.parameters, upper.parameters, strict=True):
        is_open = ours.is_variable or theirs.is_variable or None in erased
        if erased[0] != erased[1] and not (is_open and set(erased).isdisjoint(PRIMITIVES)):
            return False
    return True


def _fresh_name(name: str, owners: Iterable[JavaClass], hierarchy: TypeHierarchy) -> str:
    """One that no method has, in any class that these inherit from or share an heir with."""
    heirs = {heir for owner in owners for heir in hierarchy.descendants[owner]}
    relatives = {one for heir in heirs for one in hierarchy.ancestors(heir)}
    supertypes = chain.from_iterable(map(hierarchy.supertypes, relatives))
    unseen = {"java.lang.Object", *(s or "" for s in supertypes if not isinstance(s, JavaClass))}
    taken = [
        KEYWORDS["java"] | {"yield"},
        *(unit.method_names for unit in {one.unit for one in relatives}),
        *(jdk.METHODS.get(supertype, frozenset()) for supertype in unseen),
    ]
    # A supertype that we cannot read may have any name, but hardly one with this ending.
    is_open = not unseen <= jdk.METHODS.keys()

    def is_taken(one: str) -> bool:
        return any(one in names for names in taken)

    if is_open and not is_taken(name + "_"):
        return name + "_"
    return numbered(name, lambda one: is_taken(one) or (is_open and one == name))
