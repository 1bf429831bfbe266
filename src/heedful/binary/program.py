"""What the analysis hands to the namers."""

from __future__ import annotations

import json
from typing import NamedTuple

from heedful.binary.analysis.prototypes import arguments_of, prototypes
from heedful.binary.analysis.values import NUMBER, ORIGIN_NAMES, STRING, CallSite, Value
from heedful.binary.facts.fact import Facts
from heedful.binary.labels import label


class Routine(NamedTuple):
    """A function of machine code. Nothing in it comes from a symbol table."""

    address: int
    size: int
    instructions: int
    blocks: int
    has_loop: bool
    calls: tuple[CallSite, ...]
    paths: tuple[tuple[CallSite, ...], ...]
    strings: tuple[str, ...]
    imported_data: tuple[str, ...]  # such as `stderr`, or an import whose address is taken
    references: tuple[int, ...]  # functions whose address it takes
    contents: tuple[int, ...]  # hashes of the read-only data that it mentions
    constants: tuple[int, ...]
    fields: tuple[int, ...]
    mnemonics: tuple[str, ...]
    idioms: tuple[int, ...]  # hashes of some runs of three mnemonics
    shape: int
    table_before: tuple[str, ...] = ()  # strings beside a pointer to it
    table_after: tuple[str, ...] = ()
    is_taken: bool = False
    is_fragment: bool = False
    data: tuple[int, ...] = ()  # the other addresses that it mentions, in order
    system_calls: tuple[tuple[Value, ...], ...] = ()  # each one's number, then its arguments
    installs_address: bool = False  # at the start of a parameter, as a constructor does a vtable
    operations: str = ""  # its first and last instructions, as tokens


class Program(NamedTuple):
    routines: list[Routine]
    language: str  # its format and processor, such as `pe-x86`
    written_in: str  # C, C++, Rust or Go
    library_name: str
    facts: Facts
    exports: dict[int, str]  # as labels, with Go's table; these survive stripping
    unstripped: dict[int, str]  # as labels; read only for the functions that have no name
    symbols: dict[int, str]  # all of those, in full; only shown
    # Only for training and scoring: the names in the unstripped original, the usual one first.
    labels: dict[int, tuple[str, ...]]
    other_slices: tuple[Program, ...] = ()  # of a universal file

    @property
    def slices(self) -> tuple[Program, ...]:
        """The program for each processor that its file has code for."""
        return (self._replace(other_slices=()), *self.other_slices)

    @property
    def main(self) -> int | None:
        return self.facts.main

    @property
    def processor(self) -> str:
        return self.language.partition("-")[2]

    @property
    def kind(self) -> str:
        return f"{self.language} {self.written_in}"


def call_text(site: CallSite, names: dict[int, str]) -> str:
    """Such as `getenv("TZ")` or `strlen(RET)`."""
    callee = site.callee or "(*indirect)"
    if isinstance(callee, int):
        callee = names.get(callee) or f"sub_{callee:x}"
    arguments = list(site.arguments)
    if isinstance(site.callee, int):  # it may have been given a name since the analysis
        kinds, values = prototypes().get(callee), site.arguments + site.others
        arguments = arguments_of(callee, kinds, values, len(arguments))
    name = label(callee) if isinstance(site.callee, str) else None
    return f"{name or callee}({', '.join(map(_value_text, arguments))})"


def texts_of(site: CallSite) -> list[str]:
    return [str(value.content) for value in site.arguments if value.origin == STRING]


def quoted(text: str) -> str:
    escaped = json.dumps(text[:60], ensure_ascii=False)[1:-1]
    return f'"{escaped}{"..." if len(text) > 60 else ""}"'


def _value_text(value: Value) -> str:
    if value.origin == STRING:
        return quoted(str(value.content))
    if value.origin == NUMBER and isinstance(value.content, int):
        return str(value.content) if abs(value.content) < 0x10000 else hex(value.content)
    return ORIGIN_NAMES[value.origin]
