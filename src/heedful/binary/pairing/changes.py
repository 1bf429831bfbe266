"""Which pairs are the same, what differs in the others, and which of those matter most."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from math import log1p
from zlib import crc32

import numpy as np

from heedful.binary.labels import shown, underscores
from heedful.binary.pairing.builds import Build, Procedure
from heedful.binary.pairing.footing import UNPAIRED
from heedful.binary.pairing.lines import Shift, shifted_lines
from heedful.binary.pairing.matching import Matching, match
from heedful.binary.pairing.traits import traits_of
from heedful.binary.recognition.fingerprints import plain_api
from heedful.records import Difference, FunctionPair

STATUSES = CHANGED, ADDED, REMOVED, SAME = "changed", "added", "removed", "same"
CONFIDENT = 0.8

# How much a difference of each kind tells. A compiler alone moves the last ones.
_WEIGHTS = {"string": 3.0, "call": 3.0, "branches": 1.0, "data": 1.0, "constant": 0.5}
_NUMBERED = re.compile(r"\.\d+$")
_GUARD = re.compile(r"_+stack_chk_")  # which comes and goes with any array on the stack
_BYTES_SHOWN, _LARGEST_DECIMAL = 8, 0xFFFF


def pairs_of(old_path: str, old: Build, new_path: str, new: Build) -> list[FunctionPair]:
    """By status, and within one, the most telling first."""
    found = match(traits_of(old), traits_of(new), _by_name(old, new))
    _pair_twins(old, new, found)
    couples: list[tuple[Procedure | None, Procedure | None, float]] = [
        (procedure, new.procedures[partner] if partner >= 0 else None, chance)
        for procedure, partner, chance in zip(
            old.procedures, found.partners, found.old_chances, strict=True
        )
    ]
    for number in np.setdiff1d(np.arange(len(new.procedures)), found.partners):
        couples.append((None, new.procedures[number], found.new_chances[number]))
    paired = [(one, other) for one, other, _ in couples if one and other]
    changes = _Reviewer(old, new, paired)
    pairs = []
    for before, after, chance in couples:
        status = changes.status(before, after)
        old_name, new_name = name_of(old, before), name_of(new, after)
        pairs.append(
            FunctionPair(
                old_path=old_path,
                new_path=new_path,
                old_language=old.language,
                new_language=new.language,
                old_address=before.address if before else None,
                new_address=after.address if after else None,
                old_size=before.parts[0].size if before else None,
                new_size=after.parts[0].size if after else None,
                name=old_name or new_name,
                new_name=new_name,
                status=status,
                confidence=(confidence := round(float(chance), 3)),
                confident=confidence >= CONFIDENT,
                differences=() if status == SAME else tuple(changes.between(before, after)),
            )
        )
    return _in_order(pairs, shifted_lines(paired))


def name_of(build: Build, procedure: Procedure | None) -> str | None:
    names = procedure and build.symbols.get(procedure.address)
    return shown(min(names, key=underscores)) if names else None


def _by_name(old: Build, new: Build) -> np.ndarray:
    """A symbol that one function of each build has. The number in `parse.2` tells nothing."""
    unique = []
    for build in old, new:
        holders = defaultdict(set)
        for number, procedure in enumerate(build.procedures):
            for symbol in build.symbols.get(procedure.address, ()):
                holders[_NUMBERED.sub("", symbol)].add(number)
        unique.append({name: min(found) for name, found in holders.items() if len(found) == 1})
    partners, taken = np.full(len(old.procedures), UNPAIRED), set()
    for name, number in unique[0].items():
        partner = unique[1].get(name)
        if partner is not None and partner not in taken and partners[number] == UNPAIRED:
            partners[number] = partner
            taken.add(partner)
    return partners


def _pair_twins(old: Build, new: Build, found: Matching) -> None:
    """Functions with the same code may each surely have a partner, and nothing tell which."""
    twins = defaultdict[bytes, tuple[list[int], list[int]]](lambda: ([], []))
    is_free = found.partners == UNPAIRED, ~np.isin(np.arange(len(new.procedures)), found.partners)
    for side, (build, chances) in enumerate([(old, found.old_chances), (new, found.new_chances)]):
        for number in np.flatnonzero(is_free[side] & (chances < CONFIDENT)).tolist():
            twins[build.procedures[number].digest][side].append(number)
    for olds, news in twins.values():
        for one, other in zip(olds, news, strict=False):
            found.partners[one] = other
            found.old_chances[one] = 1 / max(2, len(olds), len(news))


class _Reviewer:
    def __init__(self, old: Build, new: Build, pairs: list[tuple[Procedure, Procedure]]) -> None:
        self._builds = old, new
        self._procedures = [
            {procedure.address: procedure for procedure in build.procedures} for build in (old, new)
        ]
        self._partners = {before.address: after.address for before, after in pairs}
        self._origins = {after: before for before, after in self._partners.items()}
        # Where the same instructions mention a variable, they tell where it has gone.
        votes = Counter(
            link
            for before, after in pairs
            if before.digest == after.digest
            for link in set(zip(before.links, after.links, strict=True))
        )
        self._moves = _undisputed(votes, 0) & _undisputed(votes, 1)

    def status(self, before: Procedure | None, after: Procedure | None) -> str:
        if before is None or after is None:
            return REMOVED if before else ADDED
        is_same = before.digest == after.digest and all(
            map(self._is_one, before.links, after.links)
        )
        return SAME if is_same else CHANGED

    def between(self, before: Procedure | None, after: Procedure | None) -> Iterator[Difference]:
        differing = before.constants.keys() ^ after.constants.keys() if before and after else ()
        spell = hex if any(abs(number) > _LARGEST_DECIMAL for number in differing) else str
        old, new = self._contents(0, before, spell), self._contents(1, after, spell)
        for key in sorted(old | new, key=lambda key: list(_WEIGHTS).index(key[0])):
            kind, text, _ = key
            # A compiler repeats a string or a number as it likes, but seldom a call.
            is_counted = kind in ("call", "branches")
            differs = old[key] != new[key] if is_counted else not (old[key] and new[key])
            if differs and ((before and after) or kind in ("string", "call")):
                yield Difference(kind=kind, text=text, old=old[key], new=new[key])

    def _is_one(self, old: int, new: int) -> bool:
        before, after = self._procedures[0].get(old), self._procedures[1].get(new)
        if before is None or after is None:
            return before is after and (old, new) in self._moves
        are_twins = before.digest == after.digest and not before.links
        return are_twins or self._partners.get(old) == new

    def _contents(
        self, side: int, procedure: Procedure | None, spell: Callable[[int], str]
    ) -> Counter[tuple[str, str, object]]:
        """How often it has each thing: its kind, its text, and what tells it from a namesake."""
        found = Counter[tuple[str, str, object]]()
        if procedure:
            found.update(("string", text, None) for text in procedure.strings)
            imports = (name for name in procedure.imports if not _GUARD.match(name))
            found.update(("call", plain_api(name), None) for name in imports)
            callees = (at for at in procedure.links if at in self._procedures[side])
            found.update(("call", *self._callee(side, at)) for at in callees)
            found["branches", "", None] = procedure.branches
            found.update(
                ("data", _hexadecimal(data), data) for data in procedure.tables.values() if data
            )
            for number, times in procedure.constants.items():
                found["constant", spell(number), None] += times
        return +found

    def _callee(self, side: int, address: int) -> tuple[str, object]:
        old = self._origins.get(address) if side else address
        new = address if side else self._partners.get(address)
        names = (
            name_of(build, procedures.get(at or -1))
            for build, procedures, at in zip(
                self._builds, self._procedures, (old, new), strict=True
            )
        )
        return next(filter(None, names), f"sub_{new or old or 0:x}"), (old, new)


def _undisputed(votes: Mapping[tuple[int, int], int], side: int) -> set[tuple[int, int]]:
    """The moves that have more votes than any other of the same address."""
    rivals = defaultdict(list)
    for link, count in votes.items():
        rivals[link[side]].append((count, link))
    best = (sorted(found, reverse=True)[:2] for found in rivals.values())
    return {first[1] for first, *second in best if not second or first[0] > second[0][0]}


def _hexadecimal(data: bytes) -> str:
    rest = f" ... ({len(data)} bytes; CRC {crc32(data):08x})"
    return data[:_BYTES_SHOWN].hex(" ") + rest * (len(data) > _BYTES_SHOWN)


def _in_order(pairs: list[FunctionPair], shifts: Mapping[int | None, Shift]) -> list[FunctionPair]:
    """A difference that many functions share, such as a renamed call, tells less of each."""
    spread = Counter((one.kind, one.text) for pair in pairs for one in pair.differences)

    def weight(pair: FunctionPair) -> float:
        shift = shifts.get(pair.old_address, Shift())
        telling = [one for one in pair.differences if not shift.explains(one)]
        if pair.differences and not telling and shift.is_alike:
            return -1
        sums = dict.fromkeys(_WEIGHTS, 0.0)
        for one in telling:
            is_count = one.kind == "branches" or (one.old and one.new)
            share = 1 if one.kind == "branches" else 1 / spread[one.kind, one.text] ** 0.5
            sums[one.kind] += share * (0.5 if is_count else 1)
        return sum(_WEIGHTS[kind] * log1p(total) for kind, total in sums.items())

    return sorted(pairs, key=lambda pair: (STATUSES.index(pair.status), -weight(pair)))
