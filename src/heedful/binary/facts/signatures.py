"""What well-known libraries leave in a program: their messages, namespaces and versions."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from heedful.binary.formats.image import Image


class Hallmarks(NamedTuple):
    messages: tuple[str, ...]
    namespaces: tuple[str, ...]
    versions: tuple[re.Pattern[bytes], ...]


@cache
def signatures() -> dict[str, Hallmarks]:
    lines = files("heedful.binary.facts").joinpath("libraries.txt").read_text().splitlines()
    return {
        library: Hallmarks(
            tuple(one for one in marks if not one.startswith("=") and not one.endswith("::")),
            tuple(one for one in marks if one.endswith("::")),
            tuple(re.compile(one[1:].encode()) for one in marks if one.startswith("=")),
        )
        for library, *marks in (line.split(" | ") for line in lines if not line.startswith("#"))
    }


def texts_in(image: Image) -> bytes:
    """Its C strings, and what looks like them. Patterns are far quicker on these than on all."""
    found = (re.findall(rb"[\n -~]{6,}", region.data) for region in image.regions)
    return b"\0".join([b"", *(text for texts in found for text in texts), b""])


def messages_in(texts: bytes) -> dict[str, str]:
    """Each known message that is there, with its library."""
    return {
        message: library
        for library, signature in signatures().items()
        for message in signature.messages
        if message.encode() in texts
    }


def versions_in(texts: bytes, libraries: Iterable[str]) -> Iterator[tuple[str, str]]:
    """None for a library of which the file gives two."""
    for library in libraries:
        found = {
            one for pattern in signatures()[library].versions for one in pattern.findall(texts)
        }
        if len(found) == 1:
            yield library, found.pop().decode()
