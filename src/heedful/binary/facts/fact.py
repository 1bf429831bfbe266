"""What the readers of facts find, and their ways into a program's data."""

from __future__ import annotations

from typing import NamedTuple

from heedful.binary.formats.image import Image

_MAX_NAME = 2048


class Fact(NamedTuple):
    """A name that the file gives a function, other than in a table of symbols."""

    name: str
    confidence: float  # the share of such names' words that were right in real programs
    reason: str
    evidence: str
    scope: str = ""  # if only its class is known, and the rest of the name stands in


class Provenance(NamedTuple):
    compiler: str | None
    needed: tuple[str, ...]  # the libraries that it imports from
    ways_in: dict[int, str]  # such as `export`, by address
    messages: dict[str, str]  # those of well-known libraries that it holds, each with its library
    versions: dict[str, str]  # by library
    modules: dict[str, str | None]  # Go's, each with its version; the author's have none


class Facts(NamedTuple):
    """Functions go by their address."""

    main: int | None
    names: dict[int, list[Fact]]  # the likeliest first
    asserted: dict[str, str]  # each assertion's text, and the name in it unless it was inlined
    wrappers: dict[int, frozenset[str]]  # the only ones that its system calls allow it to be
    files: dict[int, str]  # such as `src/main.rs:12`
    system_calls: dict[int, tuple[str, ...]]  # each by the name of its usual wrapper
    provenance: Provenance


def number_at(image: Image, address: int, size: int, signed: bool = False) -> int:
    return int.from_bytes(image.read(address, size), "little", signed=signed)


def pointer_at(image: Image, address: int) -> int:
    """As the loader leaves it."""
    return image.pointers.get(address) or number_at(image, address, image.word)


def name_at(image: Image, address: int | None) -> str:
    """The C string there, writable or not. Empty if it is no text."""
    text, end, _ = image.read(address, _MAX_NAME).partition(b"\0") if address else (b"", b"", b"")
    name = text.decode(errors="replace")
    return name if end and name.isprintable() and "\ufffd" not in name else ""
