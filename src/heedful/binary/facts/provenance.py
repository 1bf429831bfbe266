"""What a file says of its own making: its compiler, its libraries and its ways in."""

from __future__ import annotations

import re
from collections import Counter

from heedful.binary.facts import go, signatures
from heedful.binary.facts.fact import Provenance
from heedful.binary.formats.image import GO, RUST, Image

ENTRY, INIT_OR_FINI = "entry point", "init or fini"
CONSTRUCTOR, DESTRUCTOR = "constructor", "destructor"

_RUSTC = re.compile(rb"/rustc/([0-9a-f]{9})|rustc-(1\.\d+\.\d+)")
# The start-up objects bring their own compiler's note, which is GCC's unless all is clang's.
_COMPILERS = {
    "rustc": r"rustc version (\d[\w.-]+)",
    "clang": r"clang version (\d[\d.]+)",
    "GCC": r"GCC: \(.*\) (\d[\d.]*)",
}


def provenance_of(image: Image) -> Provenance:
    texts = signatures.texts_in(image)
    messages = signatures.messages_in(texts)
    versions = dict(signatures.versions_in(texts, set(messages.values())))
    release, modules = go.build_info(image) if image.written_in == GO else ("", {})
    return Provenance(
        compiler=f"Go {release}".strip() if image.written_in == GO else _compiler(image, texts),
        needed=tuple(dict.fromkeys(image.needed)),
        ways_in=_ways_in(image),
        messages=messages,
        versions=versions | ({"go": release} if release else {}),
        modules=modules,
    )


def _ways_in(image: Image) -> dict[int, str]:
    sections = (image.sections[name].start for name in (".init", ".fini") if name in image.sections)
    return {
        **dict.fromkeys(image.exports, "export"),
        **dict.fromkeys(sections if image.format == "elf" else (), INIT_OR_FINI),
        **dict.fromkeys(image.initialisers, "TLS callback" if image.is_windows else INIT_OR_FINI),
        **dict.fromkeys(image.destructors, DESTRUCTOR),
        **dict.fromkeys(image.constructors, CONSTRUCTOR),
        image.entry: ENTRY,
    }


def _compiler(image: Image, texts: bytes) -> str | None:
    notes = image.made_with
    if image.is_windows:  # MinGW leaves its notes among the data
        notes = [*(one.decode() for one in re.findall(rb"GCC: \([ -~]{,200}", texts)), *notes]
    noted = {}
    for compiler, pattern in _COMPILERS.items():
        found = Counter(match[1] for note in notes if (match := re.search(pattern, note)))
        if found:
            noted[compiler] = f"{compiler} {' and '.join(sorted(found)[:3])}"
    if image.written_in == RUST and "rustc" not in noted:
        commit, release = path.groups(b"") if (path := _RUSTC.search(texts)) else (b"", b"")
        return (
            f"rustc at commit {commit.decode()}" if commit else f"rustc {release.decode()}".strip()
        )
    return next(iter(noted.values()), notes[-1] if notes and image.format != "elf" else None)
