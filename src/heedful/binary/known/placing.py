"""Give a program the names in a listing, wherever the tool that wrote it had loaded the file."""

from __future__ import annotations

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from heedful.binary.demangling import without_templates
from heedful.binary.known.listings import Listed, NameList
from heedful.binary.known.spelling import is_function, symbols_of
from heedful.binary.labels import is_named, labels, parts_of, shown, underscores
from heedful.binary.program import Program
from heedful.files.errors import HeedfulError

# Where Ghidra, Binary Ninja and gdb load a file that may lie anywhere; and offsets from a base.
_USUAL_SHIFTS = {
    "elf-x86": (0x10000, 0x400000, 0x56555000),
    "elf": (0x100000, 0x400000, 0x555555554000, 0xAAAAAAAA0000),
    "pe": (-0x400000, -0x10000000, -0x140000000, -0x180000000),
    "macho": (-0x100000000,),
}
_PAGE = 0x1000
_BEYOND_CHANCE, _SAMPLE = 8, 200  # addresses

_log = logging.getLogger("heedful")


class Placement(NamedTuple):
    """One way to read a listing's addresses."""

    shift: int = 0
    is_decimal: bool = False

    def of(self, address: int) -> int:
        return (int(f"{address:x}") if self.is_decimal else address) - self.shift

    def __str__(self) -> str:
        if self.is_decimal:
            return "as decimal numbers"
        return f"{'less' if self.shift > 0 else 'plus'} {abs(self.shift):#x}"


def with_known(program: Program, listings: Iterable[NameList]) -> Program:
    """A later listing overrules an earlier one. Each goes to the slice that it fits best."""
    slices = list(program.slices)
    for listing in listings:
        if not any(one.name for one in listing.functions):
            _log.warning("warning: %a has no function with a name", listing.path)
            continue
        stated = {one.language for one in listing.functions}
        chosen = [n for n, one in enumerate(slices) if one.language in stated]
        for n in chosen or [max(range(len(slices)), key=lambda n: _fit(slices[n], listing))]:
            own = [one for one in listing.functions if one.language == slices[n].language]
            part = listing._replace(functions=own or listing.functions)
            slices[n] = _named(slices[n], _names_in(part, slices[n]))
    return slices[0]._replace(other_slices=tuple(slices[1:]))


def _named(program: Program, names: dict[int, list[str]]) -> Program:
    unstripped, symbols = dict(program.unstripped), dict(program.symbols)
    for address, aliases in names.items():
        usual = labels(filter(is_named, map(without_templates, aliases)))
        own = unstripped.get(address) or program.exports.get(address, "")
        if address in symbols and (not usual or any(_is_garbled(one, own) for one in usual)):
            continue
        symbols[address] = shown(min(aliases, key=underscores))
        if usual:
            unstripped[address] = usual[0]
    return program._replace(unstripped=unstripped, symbols=symbols)


def _is_garbled(listed: str, own: str) -> bool:
    """Ghidra drops a name's scope, and radare2 turns its parameters' brackets into underscores."""
    last = parts_of(own)[-1].rpartition(" ")[2]  # Objective-C's scope ends at a space
    letters, whole, end = (re.sub(r"[\W_]", "", name) for name in (listed, own, last))
    lacks_scope = whole.endswith(letters) and letters.endswith(end)
    return lacks_scope or (listed.endswith("_") and last in listed)


def _names_in(listing: NameList, program: Program) -> dict[int, list[str]]:
    starts, listed = {one.address for one in program.routines}, _functions(listing, program)
    best, *rivals = _placements(listing._replace(functions=listed), program)
    stubs = _imports(program)  # which tools list as functions
    listed = [
        one for one in listed if best.of(one.address) in starts or one.name.strip("_") not in stubs
    ]
    fitting = [one for one in listed if best.of(one.address) in starts]
    if _BEYOND_CHANCE <= len(listed) > 3 * len(fitting):
        raise HeedfulError(
            f"only {len(fitting):,} of its {len(listed):,} addresses are the start of a function, "
            "so it seems to be of another program or build; `heedful diff` carries names across",
            listing.path,
        )
    if rivals:
        message = "warning: the addresses in %a also fit %s; list more functions to settle that"
        _log.warning(
            message, listing.path, rivals[0] if rivals[0] != Placement() else "as they are"
        )
    if best != Placement():
        _log.info("the addresses in %a are read %s", listing.path, best)
    if strays := [one for one in listed if one.name and best.of(one.address) not in starts]:
        some = ", ".join(
            f"{best._replace(shift=0).of(at):#x} {name[:60]!a} (line {line}"
            f"{_inside(program, best.of(at))})"
            for line, at, name, _ in strays[:5]
        )
        more = f", and {len(strays) - 5:,} more" * (len(strays) > 5)
        _log.warning("warning: in %a, no function starts at %s%s", listing.path, some, more)
    names = defaultdict(list)
    for one in fitting:
        if one.name:
            names[best.of(one.address)].append(one.name)
    return names


def _inside(program: Program, address: int) -> str:
    around = (one for one in program.routines if 0 < address - one.address < one.size)
    return next((f"; inside the one at {one.address:#x}" for one in around), "")


def _functions(listing: NameList, program: Program) -> list[Listed]:
    listed = [one for one in listing.functions if is_function(one.name)]
    symbols = symbols_of([one.name for one in listed], program.language)
    return [one._replace(name=name) for one, name in zip(listed, symbols, strict=True)]


def _imports(program: Program) -> set[str]:
    called = (site.callee for one in program.routines for site in one.calls)
    taken = (one.imported_data for one in program.routines)
    names = {name for name in chain(called, *taken) if isinstance(name, str)}
    spelled = (*names, *map(shown, names), *(parts_of(shown(name))[-1] for name in names))
    return {name.strip("_") for name in spelled}


def _fit(program: Program, listing: NameList) -> int:
    starts, best = {one.address for one in program.routines}, _placements(listing, program)[0]
    return sum(best.of(one.address) in starts for one in listing.functions)


def _placements(listing: NameList, program: Program) -> list[Placement]:
    """The best, and then those that fit as well. Among equals, addresses are taken as they are."""
    starts = {one.address for one in program.routines}
    addresses = sorted({one.address for one in listing.functions})
    shifts = _USUAL_SHIFTS.get(program.language) or _USUAL_SHIFTS[program.language.split("-")[0]]
    others = [*map(Placement, shifts), *[Placement(is_decimal=True)] * listing.may_be_decimal]
    others += map(Placement, _likeliest_shift(addresses, starts))
    fits = {one: sum(one.of(at) in starts for at in addresses) for one in (Placement(), *others)}
    enough = min(_BEYOND_CHANCE, len(addresses) // 2 + 1)
    most = max(fits.values())
    return [one for one, fit in fits.items() if fit == most >= enough] or [Placement()]


def _likeliest_shift(addresses: Sequence[int], starts: Collection[int]) -> list[int]:
    """A debugger may have loaded the file at any page."""
    in_page = defaultdict(list)
    for start in starts:
        in_page[start % _PAGE].append(start)
    sample = addresses[:: 1 + len(addresses) // _SAMPLE]
    votes = Counter(at - start for at in sample for start in in_page[at % _PAGE])
    return [shift for shift, count in votes.most_common(1) if count >= _BEYOND_CHANCE]
