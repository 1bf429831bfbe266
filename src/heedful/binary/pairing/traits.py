"""What two builds of a function may have in common, as arrays."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeAlias
from zlib import crc32

import numpy as np

from heedful.binary.analysis.values import NUMBER, STRING
from heedful.binary.pairing.builds import Build, Procedure
from heedful.binary.recognition.fingerprints import plain_api

# The first kinds are about a function's body, so that inlining hands them to its caller.
(
    STRINGS,
    IMPORTS,
    CONSTANTS,
    FIELDS,
    OPERATIONS,
    TABLES,
    CALLEES,
    VARIABLES,
    CALLERS,
    GIVEN,  # the numbers and strings that it is passed
    TURNS,  # what is called just before it and after it
    SLOTS,  # what lies beside a pointer to it
    IDIOMS,
    CODE,
) = range(KINDS := 14)
NO_NODE = -1

_EVERYWHERE = frozenset("mov lea push pop call ret jmp leave endbr64".split())  # noqa: SIM905
_FAMILIES = {"j": "branch", "set": "set", "cmov": "branch"}
_MOST_IDIOMS, _MOST_OF_A_KIND, _MOST_SLOTS = 24, 96, 64

_Trait: TypeAlias = tuple[int, object, int]  # its kind, its label, and the node that it is about


class Traits(NamedTuple):
    """Nodes are the functions, in address order, and then the variables.

    A trait that is about a node, such as calling it, can be compared only once that is paired.
    """

    owners: np.ndarray
    kinds: np.ndarray
    labels: np.ndarray  # hashes
    nodes: np.ndarray
    calls: np.ndarray  # [calls, 2]: a caller and its callee
    sizes: np.ndarray  # in instructions
    uses: np.ndarray  # how often each is called, or has its address taken
    node_count: int

    @property
    def functions(self) -> int:
        return len(self.sizes)


def traits_of(build: Build) -> Traits:
    procedures, count = build.procedures, len(build.procedures)
    nodes = {procedure.address: number for number, procedure in enumerate(procedures)}
    for procedure in procedures:
        for address in (*procedure.links, *procedure.tables):
            nodes.setdefault(address, len(nodes))
    found: list[set[_Trait]] = [set(_own(procedure, nodes, count)) for procedure in procedures]
    for owner, trait in (*_from_callers(procedures, nodes), *_from_slots(build, nodes)):
        found[owner].add(trait)
    rows = [(owner, k, _hash(label), n) for owner, own in enumerate(found) for k, label, n in own]
    table = np.array(rows, np.int64).reshape(-1, 4)
    table = table[np.lexsort(table.T[::-1])]
    group = table[:, 0] * KINDS + table[:, 1]
    place = np.arange(len(group)) - np.searchsorted(group, group)
    table = table[(place < _MOST_OF_A_KIND) | (table[:, 1] == CALLEES)]
    calls = np.array(
        [(nodes[b.address], nodes[at]) for b in procedures for at in b.links if nodes[at] < count],
        int,
    ).reshape(-1, 2)
    owners, kinds, labels, subjects = np.ascontiguousarray(table.T)
    return Traits(
        owners=owners,
        kinds=kinds,
        labels=labels,
        nodes=subjects,
        calls=np.unique(calls, axis=0),
        sizes=np.array([len(one.mnemonics) for one in procedures], int),
        uses=np.bincount(calls[:, 1], minlength=count),
        node_count=len(nodes),
    )


@lru_cache(maxsize=1 << 16)
def _hash(label: object) -> int:
    return crc32(repr(label).encode())


def _own(procedure: Procedure, nodes: dict[int, int], functions: int) -> Iterator[_Trait]:
    operations = [_operation(name) for name in procedure.mnemonics if name not in _EVERYWHERE]
    runs = set(
        zip(procedure.mnemonics, procedure.mnemonics[1:], procedure.mnemonics[2:], strict=False)
    )
    plain = {
        STRINGS: [text.removesuffix("\n") for text in procedure.strings],  # `printf` becomes `puts`
        IMPORTS: map(plain_api, procedure.imports),
        CONSTANTS: map(_plain, procedure.constants),
        FIELDS: procedure.fields,
        OPERATIONS: operations,
        TABLES: [data[:8] for data in procedure.tables.values()],
        SLOTS: [
            *procedure.parts[0].table_before,
            *((text,) for text in procedure.parts[0].table_after),
        ],
        IDIOMS: sorted(map(_hash, runs))[:_MOST_IDIOMS],
        CODE: [procedure.digest],
    }
    for kind, labels in plain.items():
        yield from ((kind, label, NO_NODE) for label in labels)
    for node in map(nodes.__getitem__, (*procedure.links, *procedure.tables)):
        yield CALLEES if node < functions else VARIABLES, None, node


def _from_callers(
    procedures: list[Procedure], nodes: dict[int, int]
) -> Iterator[tuple[int, _Trait]]:
    for caller, procedure in enumerate(procedures):
        for callee in {nodes[address] for address in procedure.links}:
            if callee < len(procedures):
                yield callee, (CALLERS, None, caller)
        sites = procedure.parts[0].calls
        callees = [_callee(site.callee, nodes) for site in sites]
        for site, (_, callee) in zip(sites, callees, strict=True):
            for place, (origin, content) in enumerate(site.arguments):
                if 0 <= callee < len(procedures) and origin in (NUMBER, STRING):
                    given = _plain(content) if isinstance(content, int) else content
                    yield callee, (GIVEN, (place, given), NO_NODE)
        for one, following in pairwise([("", caller), *callees]):
            for side, ((_, owner), (name, node)) in enumerate([(following, one), (one, following)]):
                if 0 <= owner < len(procedures) and owner not in (node, caller):
                    yield owner, (TURNS, (side, name), node)


def _from_slots(build: Build, nodes: dict[int, int]) -> Iterator[tuple[int, _Trait]]:
    variables = sorted(address for address, node in nodes.items() if node >= len(build.procedures))
    for slot, target in build.slots.items():
        if before := bisect_right(variables, slot):
            table = variables[before - 1]
            if (place := (slot - table) // build.word) < _MOST_SLOTS:
                yield nodes[target], (SLOTS, place, nodes[table])
    for (slot, one), (following, other) in pairwise(build.slots.items()):
        if (gap := (following - slot) // build.word) < _MOST_SLOTS and one != other:
            yield nodes[one], (SLOTS, "before" * min(gap, 2), nodes[other])
            yield nodes[other], (SLOTS, "after" * min(gap, 2), nodes[one])
    if nodes.get(build.entry, len(nodes)) < len(build.procedures):
        yield nodes[build.entry], (SLOTS, "entry", NO_NODE)


def _callee(callee: str | int | None, nodes: dict[int, int]) -> tuple[str | None, int]:
    if isinstance(callee, int):
        return None, nodes.get(callee, NO_NODE)
    return plain_api(callee or "*"), NO_NODE


def _plain(number: int) -> int:
    """One compiler adds what another subtracts, and in another width."""
    return abs(number - (1 << 32) if number >> 31 == 1 else number)


@lru_cache(maxsize=1 << 12)
def _operation(mnemonic: str) -> str:
    return next((to for start, to in _FAMILIES.items() if mnemonic.startswith(start)), mnemonic)
