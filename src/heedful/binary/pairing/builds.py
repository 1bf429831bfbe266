"""An executable as pairing reads it: whole functions, and what each one mentions."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from hashlib import blake2b
from typing import NamedTuple

from heedful.binary.analysis.linking import Linker
from heedful.binary.analysis.routines import analyse
from heedful.binary.analysis.slicing import Slicer
from heedful.binary.analysis.strings import MAX_STRING, initial_text, is_no_number
from heedful.binary.facts import toolchain
from heedful.binary.facts.fact import number_at
from heedful.binary.facts.go import go_functions
from heedful.binary.formats.image import GO, Image, Names
from heedful.binary.pairing.transcripts import (
    CODE,
    COPIED_TEXT,
    DATA,
    IMPORT,
    JUMPED_TO,
    TEXT,
    Transcript,
    transcript_of,
)
from heedful.binary.processors.instructions import Step
from heedful.binary.program import Routine

_MAX_TABLE = 1 << 14  # bytes that are compared
_SHORTEST_TEXT = 3


class Procedure(NamedTuple):
    """A function, with the cold fragments that the compiler moved out of it."""

    parts: list[Routine]
    digest: bytes  # of all but its links
    links: list[int]  # the addresses of the functions and variables that it mentions, in order
    imports: list[str]
    strings: list[str]
    tables: dict[int, bytes]  # the read-only data that it mentions, by address
    constants: Counter[int]
    fields: Counter[int]
    mnemonics: list[str]

    @property
    def address(self) -> int:
        return self.parts[0].address

    def holds(self, address: int) -> bool:
        return any(_holds(part, address) for part in self.parts)

    @property
    def branches(self) -> int:
        return sum(name[0] == "j" and name != "jmp" for name in self.mnemonics)


class Build(NamedTuple):
    language: str
    procedures: list[Procedure]  # in address order
    symbols: Names  # with exports, and Go's table
    slots: dict[int, int]  # the words of its data that point at a function
    word: int
    entry: int


def build_of(image: Image) -> Build:
    """Symbols play no part in finding the functions, so a stripped copy has the same ones."""
    transcripts: dict[int, Transcript] = {}

    def note(
        linker: Linker, slicer: Slicer, addresses: list[int], steps: list[Step], end: int
    ) -> None:
        transcripts[addresses[0]] = transcript_of(linker, slicer, addresses, steps, end)

    symbols, image = image.symbols, replace(image, symbols={})
    go = go_functions(image)
    image.unwind = image.unwind | {start: end for start, end, _ in go}
    image.written_in = GO if go else toolchain.written_in(image)
    routines = analyse(image, onlooker=note)
    mentioned = (one.address for transcript in transcripts.values() for one in transcript.mentions)
    edges = sorted({*mentioned, *image.pointers, *image.pointers.values()})
    procedures = [
        _procedure(image, parts, transcripts, edges) for parts in _wholes(routines, transcripts)
    ]
    starts = {procedure.address for procedure in procedures}
    return Build(
        language=image.language,
        procedures=procedures,
        symbols=image.exports | symbols | {start: [name] for start, _, name in go},
        slots={
            slot: target
            for slot, target in sorted(image.pointers.items())
            if target in starts and slot not in image.loader_slots and not image.is_code(slot)
        },
        word=image.word,
        entry=image.entry,
    )


def _wholes(
    routines: list[Routine], transcripts: Mapping[int, Transcript]
) -> Iterator[list[Routine]]:
    """A fragment belongs to the one function that it jumps to, or that jumps to it."""
    starts = [routine.address for routine in routines]
    owners = defaultdict(set)
    for routine in routines:
        for kind, address, _ in transcripts[routine.address].mentions:
            other = routines[bisect_right(starts, address) - 1]
            if kind == JUMPED_TO and 0 <= address - other.address < other.size:
                if other.is_fragment and not routine.is_fragment:
                    owners[other.address].add(routine.address)
                elif routine.is_fragment and not other.is_fragment and address != other.address:
                    owners[routine.address].add(other.address)
    parts = defaultdict(list)
    for routine in sorted(routines, key=lambda routine: routine.is_fragment):
        found = owners[routine.address]
        parts[min(found) if len(found) == 1 else routine.address].append(routine)
    return (parts[address] for address in sorted(parts))


def _procedure(
    image: Image, parts: list[Routine], transcripts: Mapping[int, Transcript], edges: list[int]
) -> Procedure:
    own = [transcripts[part.address] for part in parts]
    links, imports, strings, tables = [], [], [], {}
    held: list[object] = [transcript.digest for transcript in own]
    mentions = [mention for transcript in own for mention in transcript.mentions]
    copied = {address for kind, address, _ in mentions if kind == COPIED_TEXT}
    for kind, address, text in mentions:
        inside = [(n, address - p.address) for n, p in enumerate(parts) if _holds(p, address)]
        if kind == IMPORT:
            imports.append(text)
            held.append(text)
        elif kind == COPIED_TEXT:  # which need have no NUL, and so runs into whatever follows
            near = edges[bisect_right(edges, address) : bisect_right(edges, address + len(text))]
            end = next((at for at in near if at not in copied), address + len(text))
            strings.append(text[: end - address])
            held.append(_data(image, address, edges))
        elif kind == TEXT:
            strings.append(text)
            # A long one was cut, and a short one may be the start of a table of numbers.
            is_whole = _SHORTEST_TEXT <= len(text) < MAX_STRING
            held.append(text if is_whole else (text, _data(image, address, edges)[len(text) :]))
        elif inside:
            held.append(inside if kind in (CODE, JUMPED_TO) else None)
        elif kind == DATA and _is_cases(image, address):
            held.append(None)
        elif kind == DATA and _is_table(image, address):
            tables[address] = _data(image, address, edges)
            held.append(tables[address])
        else:
            links.append(address)
            text = (
                initial_text(image, address) if kind == DATA and not image.is_code(address) else ""
            )
            strings += [text[:MAX_STRING]] * is_no_number(text)
            held.append((..., text))
    return Procedure(
        parts=parts,
        digest=blake2b(repr(held).encode(), digest_size=16).digest(),
        links=links,
        imports=imports,
        strings=strings,
        tables=tables,
        constants=sum((transcript.constants for transcript in own[1:]), own[0].constants),
        fields=sum((transcript.fields for transcript in own[1:]), own[0].fields),
        mnemonics=[name for transcript in own for name in transcript.mnemonics],
    )


def _holds(part: Routine, address: int) -> bool:
    return 0 <= address - part.address < part.size


def _is_cases(image: Image, address: int) -> bool:
    """A jump table, which the transcript has accounted for."""
    if address in image.pointers or not image.is_constant(address):
        return False
    offset = number_at(image, address, 4, signed=True)
    origins = (address, image.global_table) if image.word == 4 else (address,)
    return any(image.is_code(origin + offset) for origin in origins)


def _is_table(image: Image, address: int) -> bool:
    is_plain = address not in image.pointers and address != image.base
    return is_plain and image.is_constant(address) and not image.is_code(address)


def _data(image: Image, address: int, edges: list[int]) -> bytes:
    """It is taken to end where the next thing that is mentioned begins, or its section ends."""
    following = bisect_right(edges, address)
    ends = [*edges[following : following + 1], address + _MAX_TABLE]
    ends += [span.stop for span in image.sections.values() if address in span]
    return image.read(address, min(ends) - address).rstrip(b"\0")
