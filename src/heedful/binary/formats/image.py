"""A program as the loader would lay it out, whatever its file format."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

Names: TypeAlias = dict[int, list[str]]

C, CPP, RUST, GO = "C", "C++", "Rust", "Go"


class Region(NamedTuple):
    start: int
    end: int  # may lie past the data, where memory starts as zeros
    data: bytes
    writable: bool


@dataclass
class Image:
    """Addresses are at the file's preferred base. The analysis knows a format by this alone."""

    format: str  # elf, pe or macho
    processor: str  # x86-64, x86 or aarch64
    regions: list[Region]
    code: list[tuple[int, int]]  # ranges of instructions, less the import stubs if those are known
    entry: int
    is_relocatable: bool  # if not, a plain number may be an address
    library_name: str = ""
    needed: list[str] = field(default_factory=list)  # the libraries that it imports from
    made_with: list[str] = field(default_factory=list)  # what its compilers and linker noted
    written_in: str = C
    base: int = 0  # from which PE's and Mach-O's tables count
    main: int | None = None  # if the file says
    sections: dict[str, range] = field(default_factory=dict)
    unwind: dict[int, int] = field(default_factory=dict)  # function start to end
    starts: set[int] = field(default_factory=set)  # functions that a table lists without an end
    # Code that the tables give to a function that starts elsewhere, or that is really data.
    interior: dict[int, int] = field(default_factory=dict)
    framed: set[int] = field(default_factory=set)  # starts that already have a stack frame
    exports: Names = field(default_factory=dict)
    # What stripping would remove, and so the labels of training: symbols, and debug data.
    symbols: Names = field(default_factory=dict)
    initialisers: list[int] = field(default_factory=list)
    constructors: list[int] = field(default_factory=list)  # those in ELF's arrays
    destructors: list[int] = field(default_factory=list)
    imports: dict[int, str] = field(default_factory=dict)  # by the slot that the loader fills
    pointers: dict[int, int] = field(default_factory=dict)  # words of data that hold an address
    # Writable in the file, but written only by the loader.
    loader_slots: set[int] = field(default_factory=set)
    protected: range = range(0)
    global_table: int = 0  # ELF's GOT, from which 32-bit position-independent code counts

    @property
    def language(self) -> str:
        return f"{self.format}-{self.processor}"

    @property
    def is_windows(self) -> bool:
        """Its linkers leave stubs, tables and strings among the code."""
        return self.format == "pe"

    @property
    def lists_every_start(self) -> bool:
        return self.format == "macho" and bool(self.starts)

    @property
    def word(self) -> int:
        """The size of a pointer."""
        return 4 if self.processor == "x86" else 8

    def is_constant(self, address: int) -> bool:
        """Whether the program itself never writes there."""
        if address in self.loader_slots or address in self.protected:
            return True
        return (region := self.region_of(address)) is not None and not region.writable

    def region_of(self, address: int) -> Region | None:
        for region in self.regions:
            if region.start <= address < region.end:
                return region
        return None

    def is_code(self, address: int) -> bool:
        for start, end in self.code:  # noqa: SIM110 (this is three times as fast)
            if start <= address < end:
                return True
        return False

    def read(self, address: int, size: int) -> bytes:
        """Up to `size` bytes."""
        if (region := self.region_of(address)) is None:
            return b""
        return region.data[address - region.start : address - region.start + size]
