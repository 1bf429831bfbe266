"""From an image to its functions, each with all that the namers read."""

from __future__ import annotations

import struct
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from itertools import compress, islice, starmap
from typing import TypeAlias
from zlib import crc32

from heedful.binary.analysis.flow import Block, basic_blocks
from heedful.binary.analysis.functions import listed_functions, other_functions
from heedful.binary.analysis.linking import Linker
from heedful.binary.analysis.operations import operations
from heedful.binary.analysis.returns import Returns
from heedful.binary.analysis.slicing import Slicer
from heedful.binary.analysis.strings import Strings
from heedful.binary.analysis.survey import Survey, numbers_near
from heedful.binary.analysis.values import FUNCTION, STRING, CallSite
from heedful.binary.formats.image import GO, RUST, Image
from heedful.binary.processors import instructions as ir
from heedful.binary.processors.choice import processor_of
from heedful.binary.processors.instructions import Step
from heedful.binary.program import Routine

# From a function's blocks, and a way to read the calls along some, to sequences of calls.
PathSampler: TypeAlias = Callable[
    [list[Block], Callable[[list[Block]], list[CallSite]]], tuple[tuple[CallSite, ...], ...]
]
# Is shown each function's addresses, steps and end, since a `Routine` keeps only a summary.
Onlooker: TypeAlias = Callable[[Linker, Slicer, list[int], list[Step], int], None]

_MAX_LISTED = 64
_IDIOMS, _IDIOM_REACH = 8, 200
# Compilers differ most in how they move values about.
_SHUFFLING = frozenset({"", "mov", "push", "pop", ir.LANDING})
# The first instructions of a longer function are analysed, and the rest passed over.
MAX_FUNCTION_BYTES = 1 << 20


def analyse(
    image: Image, paths: PathSampler | None = None, onlooker: Onlooker | None = None
) -> list[Routine]:
    """The functions in address order. Without a sampler, they have no `paths`."""
    linker = Linker(processor_of(image))
    _skip_thunks(image, linker.thunks)
    survey, returns = Survey(linker), Returns(linker)
    linker.functions = ends = listed_functions(linker)
    if has_lengths := image.written_in in (RUST, GO):
        for start, end in image.code:
            survey.sweep([start, *(at for at in ends if start < at < end), end])
    strings = Strings(image, survey.taken if has_lengths else None, survey.emptied)
    slicer = Slicer(linker, returns, strings)

    def describe(start: int, end: int) -> Routine | None:
        addresses, steps = linker.disassembly.decode(start, min(end, start + MAX_FUNCTION_BYTES))
        if addresses[:1] != [start]:
            return None  # a damaged table lists it
        if start in image.unwind and not has_lengths:
            survey.note(addresses, steps)
        for address, lengths in _lengths(steps).items() if strings.have_lengths else ():
            slicer.measure(address, lengths)
        if onlooker:
            onlooker(linker, slicer, addresses, steps, end)
        return _routine(linker, slicer, addresses, steps, end, paths)

    routines = list(filter(None, starmap(describe, ends.items())))
    others = other_functions(linker, returns, ends, survey)
    ends |= others
    routines += filter(None, starmap(describe, others.items()))
    ends = {routine.address: ends[routine.address] for routine in routines}

    # A compiler moves unlikely code to a fragment, which is jumped to but never called or taken.
    branched_to = {
        site.callee for routine in routines for site in routine.calls if site.kind == ir.BRANCH
    }
    cold = {at for at, names in image.symbols.items() if ".cold" in names[0]}
    entered = survey.called - cold | survey.taken
    fragments = branched_to - entered
    framed = image.framed - entered  # reached by a table or an exception
    in_tables = _table_entries(image, slicer, ends)

    def real_calls(sites: tuple[CallSite, ...]) -> tuple[CallSite, ...]:
        return tuple(site for site in sites if _is_call(site, ends, fragments))

    return [
        routine._replace(
            calls=real_calls(routine.calls),
            paths=tuple(dict.fromkeys(filter(None, map(real_calls, routine.paths)))),
            references=tuple(address for address in routine.references if address in ends),
            table_before=in_tables.get((routine.address, -1), ()),
            table_after=in_tables.get((routine.address, +1), ()),
            is_taken=routine.address in survey.taken,
            is_fragment=routine.address in fragments or routine.address in framed,
        )
        for routine in sorted(routines, key=lambda routine: routine.address)
    ]


def _skip_thunks(image: Image, thunks: dict[int, int]) -> None:
    """Whatever points at a thunk is about the function behind it."""
    if thunks:
        image.entry = thunks.get(image.entry, image.entry)
        image.exports = {thunks.get(at, at): names for at, names in image.exports.items()}
        image.pointers = {slot: thunks.get(at, at) for slot, at in image.pointers.items()}
        image.initialisers = [thunks.get(at, at) for at in image.initialisers]
        image.starts = {thunks.get(at, at) for at in image.starts}


def _lengths(steps: list[Step]) -> dict[int, list[int]]:
    """For each address that they mention, the numbers that may be its length."""
    found: dict[int, list[int]] = defaultdict(list)
    for index, step in enumerate(steps):
        if step.reference:
            found[step.reference] += numbers_near(steps, index)
    return found


def _is_call(site: CallSite, ends: dict[int, int], fragments: set[int | str | None]) -> bool:
    """Jumps between a function and its fragments are not."""
    if site.kind != ir.CALL and isinstance(site.callee, int):
        return site.callee in ends and site.callee not in fragments
    return True


def _routine(
    linker: Linker,
    slicer: Slicer,
    addresses: list[int],
    steps: list[Step],
    end: int,
    paths: PathSampler | None,
) -> Routine:
    image, blocks = linker.image, basic_blocks(linker, addresses, steps)
    calls = slicer.calls(addresses, steps, blocks)
    *_, mnemonics, shapes, constants, fields, references = zip(*steps, strict=True)
    strings: dict[str, None] = {}
    imported: dict[str, None] = {}
    functions: dict[int, None] = {}
    contents: dict[int, None] = {}
    for step in {step.reference: step for step in compress(steps, references)}.values():
        if step.kind >= ir.CALL or step.reference is None:
            continue
        value = slicer.at(step.reference)
        if value.origin not in (STRING, FUNCTION):
            value = slicer.stored_at(step.reference)
        if value.origin == STRING:
            strings[str(value.content)] = None
        elif isinstance(value.content, str):
            imported[value.content] = None
        elif value.content is not None:
            functions[value.content] = None
        elif (region := image.region_of(step.reference)) and not region.writable:
            data = image.read(step.reference, 8)
            if len(data) == 8 and not _is_jump_table(image, step.reference, data):
                contents[crc32(data)] = None

    return Routine(
        address=addresses[0],
        size=end - addresses[0],
        instructions=len(steps) - mnemonics.count(""),
        blocks=len(blocks),
        has_loop=any(s <= number for number, b in enumerate(blocks) for s in b.successors),
        calls=tuple(calls.sites),
        paths=paths(blocks, partial(slicer.along, addresses, steps)) if paths else (),
        strings=tuple(islice(strings, _MAX_LISTED)),
        imported_data=tuple(imported),
        references=tuple(functions),
        contents=tuple(islice(contents, _MAX_LISTED)),
        constants=_commonest(constants),
        fields=_commonest(fields),
        mnemonics=tuple(dict.fromkeys(filter(None, mnemonics))),
        idioms=_idioms(mnemonics),
        shape=crc32(array("I", filter(None, shapes))),
        data=tuple(at for at in dict.fromkeys(references) if at and at not in functions),
        operations=operations(steps),
        installs_address=bool(calls.installs),
        system_calls=tuple(dict.fromkeys(calls.system)),
    )


def _idioms(mnemonics: tuple[str, ...]) -> tuple[int, ...]:
    """The smallest hashes, so that two similar functions keep the same ones."""
    telling = [name for name in mnemonics[:_IDIOM_REACH] if name not in _SHUFFLING]
    runs = set(map(" ".join, zip(telling, telling[1:], telling[2:], strict=False)))
    return tuple(sorted(crc32(run.encode()) for run in runs or {" ".join(telling)})[:_IDIOMS])


def _is_jump_table(image: Image, address: int, data: bytes) -> bool:
    return address in image.pointers or image.is_code(address + struct.unpack_from("<i", data)[0])


def _commonest(numbers: tuple[int | None, ...]) -> tuple[int, ...]:
    counts = Counter(numbers).most_common(_MAX_LISTED)
    return tuple(number for number, _ in counts if number is not None)


def _table_entries(
    image: Image, slicer: Slicer, functions: dict[int, int]
) -> dict[tuple[int, int], tuple[str, ...]]:
    """The nearest string before (-1) and after (+1) each pointer to a function in the data."""
    found: dict[tuple[int, int], tuple[str, ...]] = {}
    for slot, function in image.pointers.items():
        for side, reach in (
            ((-1, 8), (+1, 3)) if function in functions and not image.is_code(slot) else ()
        ):
            if len(known := found.get((function, side), ())) < 2:
                values = (
                    slicer.stored_at(slot + image.word * side * n) for n in range(1, reach + 1)
                )
                texts = [str(value.content) for value in values if value.origin == STRING]
                # A row may hold a name and then a help text. The name is the one without spaces.
                text = min(texts[:2], key=lambda text: " " in text, default=None)
                found[function, side] = (*known, text) if text and text not in known else known
    return found
